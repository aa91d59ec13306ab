#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/inputs/scenario/scenario_file.h"
#include "models/platform/memory_files.h"
#include "tools/config_options.h"
#include "tools/console.h"
#include "tools/session.h"

namespace gluesim::cli {
namespace {

double parse_runs(std::string_view text) {
  const double runs = parse_number(text);
  if (runs > inputs::most_runs_per_month) throw InputError("that is more runs than Glue can start");
  return runs;
}

std::optional<inputs::InfrastructurePlan> read_plan(const Arguments& arguments,
                                                    const workload::Config& config) {
  const std::optional<std::string> path = arguments.value("plan");
  if (!path) {
    for (const char* name : {"deployed", "parameter", "ignore-job", "allow-unknown"}) {
      if (arguments.has(name)) Arguments::fail(name, "it applies only with ‹plan›");
    }
    return std::nullopt;
  }
  inputs::TemplateInputs inputs{.deployed = arguments.value("deployed"), .region = config.region};
  for (const std::string& pair : arguments.values("parameter")) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) Arguments::fail("parameter", "write it as NAME=VALUE");
    inputs.parameters[std::string(trim(pair.substr(0, equals)))] = pair.substr(equals + 1);
  }
  return inputs::read_plan(*path, inputs);
}

whatif::CheckRequest read_request(const Arguments& arguments, const glue::Catalogue& catalogue) {
  const workload::Config config = read_config(arguments);
  for (const std::string& input : arguments.inputs) {
    if (arguments.has("update-baseline") && memory_file(input))
      Arguments::fail("update-baseline", "a baseline knows each job by its path, so give the job as a file");
  }
  // A job that Python has loaded is one subject, however many inputs it has.
  std::optional<workload::Pipeline> loaded;
  if (session().loaded) loaded = answers::pipeline_of(recorded_subject(arguments, catalogue));
  return {.inputs = loaded ? std::vector{arguments.inputs.front()} : arguments.inputs,
          .limits = {.max_runtime = arguments.parsed("max-runtime", parse_duration),
                     .max_cost = arguments.parsed("max-cost", parse_usd),
                     .max_monthly_cost = arguments.parsed("max-monthly-cost", parse_usd),
                     .max_drift = arguments.parsed("max-drift", inputs::parse_drift)},
          .percentile = arguments.parsed("percentile", inputs::parse_percentile),
          .config = config,
          .runs_per_month = arguments.parsed("runs-per-month", parse_runs),
          .loaded = std::move(loaded),
          .sample = arguments.value("sample"),
          .baseline = arguments.value("baseline"),
          .update_baseline = arguments.has("update-baseline"),
          .plan = read_plan(arguments, config),
          .ignored_jobs = arguments.values("ignore-job"),
          .allow_unknown = arguments.has("allow-unknown")};
}

Status run(const Arguments& arguments) {
  const glue::Catalogue& catalogue = read_catalogue(arguments);
  return show(answers::check(keep(read_request(arguments, catalogue)), catalogue), arguments);
}

std::vector<Option> check_options() {
  return {
      {"max-runtime", "DURATION", "Fail when the wall time passes this, at the 90th percentile."},
      {"max-cost", "USD", "Fail when the predicted cost of a run passes this."},
      {"max-monthly-cost", "USD", "Fail when the predicted cost of a month passes this."},
      {"max-drift", "PERCENT", "Fail when runtime or cost moves this far from the baseline: 10%."},
      {.name = "percentile",
       .value = "N",
       .help = "Judge runtime at 90, the default, or at 50, the predicted run.",
       .suggestions = {"50", "90"}},
      {"runs-per-month", "N", "How often every input runs, in place of its own figure."},
      sample_option(),
      {"update-baseline", "", "Save the predictions as the baseline that drift is measured from."},
      {"baseline", "FILE", "One baseline for all inputs, in place of gluesim-baseline.json beside each."},
      {"plan", "FILE",
       "Check the jobs as `terraform show -json` or a CloudFormation template proposes them."},
      {"deployed", "FILE", "The template that is deployed now, to compare the proposed one with."},
      {.name = "parameter", .value = "NAME=VALUE", .help = "A template parameter's value.", .repeats = true},
      {.name = "ignore-job",
       .value = "NAME",
       .help = "A planned job that needs no scenario. * stands for any text.",
       .repeats = true},
      {"allow-unknown", "", "Where the plan does not know a value, warn and use the scenario's."}};
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Does every scenario still meet its budget?",
          .description =
              "Holds each scenario or pipeline against its \"expect\", and every input against the limits "
              "given here. An input is a file, a log, or a folder of them; each is a job of its own.\n\n"
              "The exit status is 0 when all pass, 1 when a check fails, and 2 when an input cannot be used "
              "or there is nothing to check. A run that was cut off, a value that the plan does not know, "
              "and a changed job with no scenario all fail.",
          .inputs = "INPUT...",
          .formats = {Format::text, Format::json, Format::markdown, Format::junit},
          .options = check_options() + config_options(),
          .examples = {{"gluesim check scenarios/", "Every scenario against its own expectations."},
                       {"gluesim check run.log --data-scale 2 --max-runtime 30m --max-cost 2.50",
                        "Will twice the data still fit?"},
                       {"gluesim check scenarios/ --update-baseline", "Accept today's predictions."},
                       {"gluesim check scenarios/ --plan plan.json --format markdown",
                        "What a pull request does to the bill."}},
          .run = run};
}

}  // namespace gluesim::cli
