#include "tools/config_options.h"
#include "tools/console.h"

namespace gluesim::cli {
namespace {

Status run(const Arguments& arguments) {
  answers::SweepRequest request = read_sweep_request(arguments);
  request.details = arguments.has("details");
  const glue::Catalogue& catalogue = read_catalogue(arguments);
  const answers::Subject& subject = load_subject(arguments, catalogue);
  return show(answers::sweep(subject, keep(std::move(request)), catalogue), arguments);
}

}  // namespace

Command sweep_command() {
  return {
      .name = "sweep",
      .summary = "Which configuration should I pick?",
      .description =
          "Recommends the cheapest configuration that is at most 10% slower than today's, or that meets "
          "--deadline. It keeps today's unless a change saves 5%, prefers a plain resize, and takes away no "
          "memory or disk without evidence. Give it the job's run records too, and it sizes for the heavy "
          "runs.\n\n"
          "With no --worker-type or --workers it tries every type and size, with and without Auto Scaling. A "
          "value may be a list (G.1X,G.2X), a range (2..50) or, for the worker type, all. Give a switch and "
          "its --no- form to try both. Flex is a separate offer, unless --execution-class allows it.",
      .inputs = "INPUT...",
      .formats = {Format::text, Format::json, Format::csv, Format::markdown},
      .options = sweep_options() +
                 std::vector<Option>{
                     sample_option(),
                     {"details", "", "Also show the frontier, what was ruled out, and the assumptions."}},
      .examples = {{"gluesim sweep run.log", "The cheapest that is at most 10% slower than today."},
                   {"gluesim sweep run.log --deadline 30m --data-scale 2",
                    "The cheapest that does twice the data in time."},
                   {"gluesim sweep run.log --worker-type G.1X,G.2X --workers 2..50 --format csv",
                    "A table to plot."},
                   {"gluesim sweep run.log --candidates G.1Xx20,G.2Xx10,G.4Xx5",
                    "Three clusters of one size, compared in pairs."}},
      .run = run};
}

}  // namespace gluesim::cli
