#include "tools/config_options.h"
#include "tools/console.h"
#include "tools/report/page.h"

namespace gluesim::cli {
namespace {

Status run(const Arguments& arguments) {
  const std::string path = arguments.required("output");
  const glue::Catalogue& catalogue = read_catalogue(arguments);
  const answers::SweepRequest request = read_sweep_request(arguments);
  const answers::Report report = answers::report(load_subject(arguments, catalogue), request, catalogue);
  save({report_page(report), report.notes}, path);
  if (path != "-") note("Wrote " + path + ", a page for a browser.");
  return Status::done;
}

}  // namespace

Command report_command() {
  return {.name = "report",
          .summary = "The recommendation, the choices and the findings as one page.",
          .description =
              "Writes one HTML file that works offline: the answer of `sweep`, the choices with the snippets "
              "that apply "
              "each, what `explain` finds in the job, and its longest stages. A pipeline's page has its "
              "critical path, slack and "
              "each job's pick. It takes the same inputs and flags as `sweep`.",
          .inputs = "INPUT...",
          .options = std::vector<Option>{{.name = "output",
                                          .value = "FILE",
                                          .help = "The page to write, or - for standard output.",
                                          .letter = 'o'}} +
                     sweep_options() + std::vector<Option>{sample_option()},
          .examples = {{"gluesim report run.log -o report.html", "A page to send on"},
                       {"gluesim report run.log --deadline 30m -o report.html", "The same, for a deadline"},
                       {"gluesim report pipeline.json -o report.html", "A page for a whole pipeline"}},
          .run = run};
}

}  // namespace gluesim::cli
