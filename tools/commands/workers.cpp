#include "tools/config_options.h"
#include "tools/console.h"

namespace gluesim::cli {
namespace {

Status run(const Arguments& arguments) {
  const glue::Catalogue& catalogue = read_catalogue(arguments);
  return show(answers::workers(keep(read_config(arguments)), catalogue), arguments);
}

}  // namespace

Command workers_command() {
  return {
      .name = "workers",
      .summary = "The catalogue and its prices.",
      .description =
          "Lists Glue's worker types and versions, and the figures that gluesim assumes. "
          "The JSON also gives each assumption's source.",
      .formats = {Format::text, Format::json, Format::csv, Format::markdown},
      .options = config_options({"region", "glue-version", "price-per-dpu-hour", "catalogue"}),
      .examples = {{"gluesim workers --region sa-east-1 --glue-version 6.0", "Prices there, on Glue 6.0."}},
      .run = run};
}

}  // namespace gluesim::cli
