#include <fmt/format.h>

#include <algorithm>

#include "models/base/text.h"
#include "tools/config_options.h"
#include "tools/console.h"

namespace gluesim::cli {
namespace {

std::size_t parse_change_format(const std::string& text) {
  const std::vector<std::string> names = answers::change_formats();
  const auto found = std::find(names.begin(), names.end(), lowercase(trim(text)));
  if (found == names.end())
    throw InputError(fmt::format("{} is not {}", in_quotes(text), list_of(names, "or")));
  return found - names.begin();
}

void check_usage(const Arguments& arguments) {
  if (!arguments.has("merge") && arguments.inputs.size() != 1) {
    throw InputError("fleet takes one folder or s3:// prefix or, with ‹merge›, the files of its shards");
  }
  if (arguments.has("changes") && (arguments.format != Format::text || arguments.has("details")))
    Arguments::fail(
        "changes",
        "it writes the changes in place of the answer, so it takes neither ‹format› nor ‹details›");
  if (!arguments.has("shard")) return;
  for (const char* option : {"merge", "region", "price-per-dpu-hour", "max-slowdown", "deadline",
                             "glue-version", "execution-class", "policy", "changes", "details"}) {
    if (arguments.has(option))
      Arguments::fail(option, "it does not go with ‹shard›; give it when you merge the shards");
  }
  if (arguments.format != Format::text && arguments.format != Format::json) {
    Arguments::fail("format", "a shard is always JSON; choose the format when you merge the shards");
  }
}

Status run(const Arguments& arguments) {
  check_usage(arguments);
  const auto& request =
      keep(answers::FleetRequest{arguments.inputs, arguments.has("merge"), read_config(arguments),

                                 read_goal(arguments), arguments.value("policy"),
                                 arguments.has("details") || arguments.format == Format::html});
  const std::optional<inputs::Shard> shard = arguments.parsed("shard", inputs::parse_shard);
  const std::string output = arguments.value("output").value_or("-");
  if (shard) return save(answers::fleet_shard(request, *shard), output);
  if (const auto format = arguments.parsed("changes", parse_change_format))
    return save(answers::fleet_changes(request, *format, read_catalogue(arguments)), output);
  return show(answers::fleet(request, read_catalogue(arguments)), arguments, output);
}

}  // namespace

Command fleet_command() {
  return {
      .name = "fleet",
      .summary = "Where does our Glue bill go, and what do we do first?",
      .description =
          "Reads every run record, definition, metrics file and log in a folder or s3:// prefix. It explains "
          "the bill, "
          "and finds hangs, failures, idle workers, short runs, lower prices and growth, each with a fix and "
          "its "
          "dollars a month. A file that cannot be read is listed, and stops nothing.\n\n"
          "To spread the reading, run each shard on its own and then merge their files. The merge reads "
          "each job's records and newest log again, so it needs the same paths.",
      .inputs = "DIR...",
      .formats = {Format::text, Format::json, Format::csv, Format::markdown, Format::html},
      .options = {{"output", "FILE", "Where to write it. The default is standard output.", 'o'},
                  {"details", "",
                   "Every job and finding, the bill, loads and pipelines. HTML always has them."},
                  {.name = "changes",
                   .value = "FORM",
                   .help = "Write the changes for review, in place of the answer: terraform, cloudformation "
                           "or update-job.",
                   .suggestions = answers::change_formats()},
                  {"policy", "FILE", "Deadlines, slowdowns, worker types and jobs to leave alone, by name."},
                  {"deadline", "DURATION", "What every job's runs must end within."},
                  {"glue-version", "VERSION", "What every job would cost on it, and whose defaults change."},
                  {.name = "execution-class",
                   .value = "CLASS",
                   .help = "flex for every job that can wait, or standard for all.",
                   .suggestions = {"standard", "flex"}},
                  {"shard", "I/N", "Read only part I of N, from 1, and write a file for --merge."},
                  {"merge", "", "The inputs are the files of every shard."},
                  {"region", "REGION", "The region whose prices apply."},
                  {"price-per-dpu-hour", "USD", "One price for every job."},
                  max_slowdown_option(),
                  catalogue_option()},
      .examples = {{"gluesim fleet runs --format html -o fleet.html",
                    "Audit the jobs that `fetch --all` brought."},
                   {"gluesim fleet runs --glue-version 6.0", "What an upgrade would change."},
                   {"gluesim fleet runs --changes terraform -o changes.tf", "The safe changes, for review."},
                   {"gluesim fleet s3://bucket/sparkHistoryLogs/ --shard 1/2 -o 1.json",
                    "Read half of a prefix."},
                   {"gluesim fleet --merge 1.json 2.json", "Audit the jobs of both halves."}},
      .run = run};
}

}  // namespace gluesim::cli
