#include <fmt/format.h>

#include "models/base/quantities.h"
#include "tools/config_options.h"
#include "tools/console.h"
#include "tools/render/document.h"

namespace gluesim::cli {
namespace {

Status run(const Arguments& arguments) {
  const std::string output = arguments.value("output").value_or("-");
  const glue::Catalogue& catalogue = read_catalogue(arguments);
  const std::optional<answers::File> pipeline = answers::import_pipeline(arguments.inputs, output, catalogue);
  if (pipeline && arguments.has("anonymize"))
    Arguments::fail("anonymize",
                    "a pipeline names its jobs and their files; anonymize each job's own scenario");
  const answers::File scenario = pipeline ? *pipeline
                                          : answers::import_scenario(load_inputs(arguments, catalogue),
                                                                     arguments.has("anonymize"), as_flag);
  save(scenario, output);
  if (output != "-")
    note(fmt::format("Wrote {} ({}).", output, format_size(Bytes(std::ssize(scenario.content)))));
  return Status::done;
}

}  // namespace

Command import_command() {
  return {
      .name = "import",
      .summary = "Turn logs into a small scenario to edit and commit.",
      .description =
          "Saves the model that the inputs give. Every command takes the scenario in place of the logs, "
          "and predicts the same from it. One made from a failed or cut-off run stays marked as partial.\n\n"
          "Of a Glue workflow or a Step Functions definition it makes a pipeline file. Each job's logs or "
          "records "
          "are looked for under its name, beside the definition or in the folders given after it.",
      .inputs = "INPUT...",
      .options = {{"output", "FILE", "Where to write it. The default is standard output.", 'o'},
                  {"anonymize", "", "Leave out names, paths and SQL, so that the scenario can be shared."},
                  catalogue_option()},
      .examples = {{"gluesim import run.log -o nightly.json", "Save one run's model."},
                   {"gluesim import mon.log tue.log job.json -o nightly.json",
                    "One model from two runs and the job's definition."},
                   {"gluesim import workflow.json runs -o nightly.json",
                    "A pipeline of the jobs that `fetch` brought."}},
      .run = run};
}

}  // namespace gluesim::cli
