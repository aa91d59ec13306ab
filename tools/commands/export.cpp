#include <algorithm>

#include "models/base/text.h"
#include "tools/config_options.h"
#include "tools/console.h"

namespace gluesim::cli {
namespace {

Status run(const Arguments& arguments) {
  const std::vector<std::string> names = answers::export_targets();
  const std::string name = arguments.required("to");
  const std::size_t target = std::find(names.begin(), names.end(), lowercase(name)) - names.begin();
  if (target == names.size())
    Arguments::fail("to", in_quotes(name) + " is not one of " + list_of(names, "or"));
  const glue::Catalogue& catalogue = read_catalogue(arguments);
  const workload::Config config = read_config(arguments);
  return save(answers::export_run(load_inputs(arguments, catalogue), target, config, catalogue),
              arguments.value("output").value_or("-"));
}

}  // namespace

Command export_command() {
  return {
      .name = "export",
      .summary = "Open a simulated run in Perfetto, Spark's History Server or a spreadsheet.",
      .description =
          "Simulates the job on one configuration and writes the run: as a trace for Perfetto, as a Spark "
          "event log, or as the series that Glue sends to CloudWatch, in CSV.",
      .inputs = "INPUT...",
      .options = std::vector<Option>{{.name = "to",
                                      .value = "KIND",
                                      .help = list_of(answers::export_targets(), "or") + ".",
                                      .suggestions = answers::export_targets()},
                                     {.name = "output",
                                      .value = "FILE",
                                      .help = "Where to write it. The default is standard output.",
                                      .letter = 'o'}} +
                 config_options(),
      .examples = {{"gluesim export run.log --workers 20 --to perfetto -o trace.json",
                    "Every task on 20 workers"},
                   {"gluesim export run.log --auto-scaling --to cloudwatch", "The metrics to expect"}},
      .run = run};
}

}  // namespace gluesim::cli
