#include <fmt/core.h>

#include "models/base/quantities.h"
#include "tools/config_options.h"
#include "tools/console.h"

namespace gluesim::cli {
namespace {

inputs::RunChoice read_choice(const Arguments& arguments) {
  if (arguments.has("job") == arguments.has("all")) throw InputError("give either ‹job=NAME› or ‹all›");
  if (arguments.has("run-id") && (arguments.has("last") || arguments.has("all"))) {
    Arguments::fail("run-id", "it names one run of one job, so it goes with neither ‹last› nor ‹all›");
  }
  inputs::RunChoice choice{.id = arguments.value("run-id")};
  if (const auto last = arguments.parsed("last", parse_count)) {
    if (*last < 1 || *last > 10'000) Arguments::fail("last", "give a number of runs from 1 to 10,000");
    choice.last = static_cast<int>(*last);
  }
  return choice;
}

Status run(const Arguments& arguments) {
  const auto on_throttled = [](Duration wait) {
    note(fmt::format("AWS is throttling; asking again in {}.", format_duration(wait)));
  };
  answers::FetchRequest request;
  request.aws.profile = arguments.value("profile").value_or("");
  request.aws.region = arguments.value("region").value_or("");
  request.aws.on_throttled = on_throttled;
  request.job = arguments.value("job");
  request.runs = read_choice(arguments);
  request.folder = arguments.required("output");
  return show(answers::fetch(keep(std::move(request))), arguments);
}

}  // namespace

Command fetch_command() {
  return {
      .name = "fetch",
      .summary = "Bring runs' logs, records and metrics from AWS.",
      .description =
          "Runs your own AWS CLI, so its profiles and SSO sessions apply, and only reads. Each job gets a "
          "folder that every command takes as its input: the definition, all run records, and for each "
          "chosen run its metrics and its event log or else its driver log.\n\n"
          "Without --run-id or --last, it takes the newest run that succeeded.\n\n"
          "--all also brings workflows and state machines. It waits when AWS throttles it, and after an "
          "interruption the same command goes on from where it stopped.",
      .formats = {Format::text, Format::json},
      .options = {{"job", "NAME", "The Glue job."},
                  {"all", "", "Every job in the account and region."},
                  {"run-id", "ID", "This run of the job."},
                  {"last", "N", "The newest N runs that have ended."},
                  {"output", "DIR", "Where to put each job's folder.", 'o'},
                  {"profile", "NAME", "The AWS CLI's profile."},
                  {"region", "REGION", "The region to read from."}},
      .examples = {{"gluesim fetch --job nightly -o runs && gluesim sweep runs/nightly",
                    "Size a job from its name."},
                   {"gluesim fetch --all -o runs && gluesim fleet runs", "Audit the whole account."}},
      .run = run};
}

}  // namespace gluesim::cli
