#include "tools/config_options.h"
#include "tools/console.h"

namespace gluesim::cli {
namespace {

Status run(const Arguments& arguments) {
  const workload::Config& config = keep(read_config(arguments));
  const glue::Catalogue& catalogue = read_catalogue(arguments);
  const answers::Subject& subject = load_subject(arguments, catalogue);
  return show(answers::predict(subject, config, catalogue), arguments);
}

}  // namespace

Command predict_command() {
  return {
      .name = "predict",
      .summary = "How long, and how much, on this configuration?",
      .description =
          "Plans the job again as Spark would on that configuration, and simulates it. What is not given "
          "stays as it was recorded. Several inputs describe one job, and all inform its model. "
          "A pipeline file gives its end-to-end time, critical path and cost.\n\n"
          "The range runs from the 10th to the 90th percentile for one future run. A predicted failure is "
          "an answer too, so the exit status is 0; use `gluesim check` to act on it.",
      .inputs = "INPUT...",
      .formats = {Format::text, Format::json, Format::csv, Format::markdown},
      .options = std::vector{sample_option()} + config_options(),
      .examples = {{"gluesim predict run.log --workers 5", "The same job on five workers."},
                   {"gluesim predict run.log --worker-type G.2X --workers 10 --data-scale 3",
                    "Three times the data, on larger workers."},
                   {"gluesim predict sample.log --source sales=110GB,900 --worker-type G.1X --workers 10",
                    "Production, from a run on a sample."},
                   {"gluesim predict mon.log tue.log --conf spark.sql.shuffle.partitions=64 --format json",
                    "Another setting, from two runs of the job."}},
      .run = run};
}

}  // namespace gluesim::cli
