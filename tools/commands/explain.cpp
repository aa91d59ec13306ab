#include "tools/config_options.h"
#include "tools/console.h"

namespace gluesim::cli {
namespace {

Status run(const Arguments& arguments) {
  const glue::Catalogue& catalogue = read_catalogue(arguments);
  const workload::Config& config = keep(read_config(arguments));
  const whatif::LoadedJob& job = load_inputs(arguments, catalogue);
  const whatif::LoadedJob* old_run =
      arguments.has("baseline") ? &keep(whatif::load_job(arguments.values("baseline"), catalogue)) : nullptr;
  return show(answers::explain(job, old_run, config, catalogue), arguments);
}

}  // namespace

Command explain_command() {
  return {
      .name = "explain",
      .summary = "Why is it slow, and what would each fix save?",
      .description =
          "Finds what holds a job back, such as skew, small files or a Python UDF. Each fix is made to the "
          "job's model and simulated, so each finding says what it would save on the same cluster. It also "
          "shows where a run's time and money go.\n\n"
          "With --baseline it first splits the difference between two runs among more data, a changed "
          "plan, a changed cluster, skew and failures.",
      .inputs = "INPUT...",
      .formats = {Format::text, Format::json, Format::markdown},
      .options =
          std::vector<Option>{{.name = "baseline",
                               .value = "INPUT",
                               .help = "An earlier run to compare with. Repeat it to add that run's record.",
                               .repeats = true},
                              sample_option()} +
          config_options(),
      .examples = {{"gluesim explain run.log", "What to fix first"},
                   {"gluesim explain today.log --baseline last-week.log", "Why today's run was slower"},
                   {"gluesim explain run.log --data-scale 10", "What will hurt at ten times the data"}},
      .run = run};
}

}  // namespace gluesim::cli
