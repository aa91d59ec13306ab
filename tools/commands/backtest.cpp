#include "tools/config_options.h"
#include "tools/console.h"

namespace gluesim::cli {
namespace {

Status run(const Arguments& arguments) {
  const glue::Catalogue& catalogue = read_catalogue(arguments);
  const whatif::LoadedJob& job = load_inputs(arguments, catalogue);
  return show(answers::backtest(job, catalogue), arguments);
}

}  // namespace

Command backtest_command() {
  return {.name = "backtest",
          .summary = "How well does each run of my job predict the others?",
          .description =
              "Leaves out each run in turn, and predicts its Spark time from the rest, on its own "
              "cluster, settings and amount of input. A positive error is a prediction that was too long.",
          .inputs = "LOG [LOG...]",
          .formats = {Format::text, Format::json, Format::csv, Format::markdown},
          .options = {catalogue_option()},
          .examples = {{"gluesim backtest five-workers.log ten-workers.log",
                        "Predict each size from the other."}},
          .run = run};
}

}  // namespace gluesim::cli
