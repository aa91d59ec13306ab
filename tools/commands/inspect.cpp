#include "tools/config_options.h"
#include "tools/console.h"

namespace gluesim::cli {
namespace {

Status run(const Arguments& arguments) {
  const bool may_give_json = arguments.format == Format::json || !session().draws;
  const auto& request =
      keep(answers::InspectRequest{arguments.inputs.front(), arguments.has("all"), may_give_json});
  return show(answers::inspect(request, read_catalogue(arguments)), arguments);
}

}  // namespace

Command inspect_command() {
  const Option all{.name = "all", .help = "List every stage, not just the 20 longest. JSON always does."};
  return {
      .name = "inspect",
      .summary = "What did this run do, and can its log be trusted?",
      .description =
          "Shows a run's time, executors and stages, what is missing from its log, and the rule that gives "
          "each stage its number of tasks. Predictions plan the stages again by those rules.\n\n"
          "INPUT is a Spark event log (a file, rolling folder, archive, s3:// URL or - for standard input), "
          "a "
          "driver log, a scenario, or the JSON of aws glue get-job-runs.",
      .inputs = "INPUT",
      .formats = {Format::text, Format::json},
      .options = std::vector{all} + config_options({"catalogue"}),
      .examples = {{"gluesim inspect bench/accuracy/logs/star_join/G.1Xx10.zstd", "One run, stage by stage."},
                   {"gluesim inspect bench/accuracy/logs/star_join/G.1Xx10.zstd --format json",
                    "The same for a script: complete is false when events are missing."}},
      .run = run};
}

}  // namespace gluesim::cli
