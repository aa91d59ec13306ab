#include "tools/config_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/glue/used_settings.h"
#include "models/inputs/aws/source_size.h"
#include "models/inputs/scenario/expectation.h"
#include "models/spark/settings.h"

namespace gluesim::cli {
namespace {

using workload::Config;

int parse_small_count(std::string_view text) {
  const std::int64_t count = parse_count(text);
  if (count > glue::max_workers) {
    throw InputError(
        fmt::format("{} is past the limit of {}", in_quotes(text), format_count(glue::max_workers)));
  }
  return static_cast<int>(count);
}

double parse_scale(std::string_view text) {
  const double scale = parse_number(text);
  if (scale < 1e-6 || scale > 1e6)
    throw InputError(in_quotes(text) + " is out of range; use 0.000001 to 1000000");
  return scale;
}

std::uint64_t parse_seed(std::string_view text) {
  std::uint64_t seed = 0;
  const std::from_chars_result read = std::from_chars(text.begin(), text.end(), seed);
  if (read.ec != std::errc() || read.ptr != text.end()) {
    throw InputError(in_quotes(text) + " is not a whole number from 0 to 2^64 - 1");
  }
  return seed;
}

/// Glue's own Timeout is in minutes.
Duration parse_timeout(const std::string& text) {
  return parse_duration(text.find_first_not_of("0123456789") == std::string::npos ? text + 'm' : text);
}

std::optional<bool> read_switch(const Arguments& arguments, const std::string& name) {
  const bool on = arguments.has(name), off = arguments.has("no-" + name);
  if (on && off)
    Arguments::fail(name, fmt::format("it contradicts {}; keep one", option_named("no-" + name)));
  return on || off ? std::optional(on) : std::nullopt;
}

template <class Reader>
void for_each_value(const Arguments& arguments, std::string_view name, Reader read) {
  try {
    for (const std::string& value : arguments.values(name)) read(value);
  } catch (const InputError& error) {
    Arguments::fail(name, error.what());
  }
}

/// "2,4,10..12" gives 2, 4, 10, 11 and 12.
std::vector<std::string> expand_list(std::string_view text) {
  std::vector<std::string> values;
  for (const std::string_view item : split(text, ',')) {
    if (item.empty()) throw InputError(in_quotes(text) + " has an empty item");
    const std::size_t dots = item.find("..");
    if (dots == std::string_view::npos) {
      values.emplace_back(item);
      continue;
    }
    const int first = parse_small_count(item.substr(0, dots)),
              last = parse_small_count(item.substr(dots + 2));
    if (first > last)
      throw InputError(fmt::format("{} runs backwards; write {}..{}", in_quotes(item), last, first));
    for (int value = first; value <= last; ++value) values.push_back(std::to_string(value));
    if (values.size() > whatif::max_sweep_size) throw InputError("the list is too long");
  }
  return values;
}

/// Every variant with every change.
void multiply(std::vector<Config>& variants, const std::vector<Config>& changes) {
  if (changes.empty()) return;
  if (variants.size() * changes.size() > whatif::max_sweep_size) {
    throw InputError(fmt::format("the lists make over {} configurations; shorten them",
                                 format_count(whatif::max_sweep_size)));
  }
  std::vector<Config> product;
  for (const Config& variant : variants) {
    for (const Config& change : changes) product.push_back(workload::overlay(variant, change));
  }
  variants = std::move(product);
}

/// Removes an option from the arguments, and returns the items of its list.
std::vector<std::string> take_list(Arguments& arguments, const std::string& name) {
  std::vector<std::string> values = arguments.parsed(name, expand_list).value_or(std::vector<std::string>());
  arguments.options.erase(name);
  return values;
}

Config config_with(const std::string& name, const std::string& value) {
  return read_config({.options = {{name, {value}}}});
}

void multiply_by_settings(std::vector<Config>& variants, const workload::Properties& settings) {
  for (const auto& [key, list] : settings) {
    // A comma may belong to the value of some other setting, but to none that the model uses.
    if (!glue::is_used_setting(key)) continue;
    std::vector<Config> changes;
    try {
      for (const std::string& value : expand_list(list)) changes.push_back({.conf = {{key, value}}});
    } catch (const InputError& error) {
      Arguments::fail("conf", fmt::format("{}: {}", key, error.what()));
    }
    multiply(variants, changes);
  }
}

/// "G.1Xx20", or "20 x G.1X" as the answers spell it.
Config parse_candidate(std::string_view text) {
  if (const std::size_t at = text.find_first_not_of("0123456789 ");
      at > 0 && at < text.size() && contains("xX", text.substr(at, 1))) {
    return {.worker_type = std::string(trim(text.substr(at + 1))),
            .workers = parse_small_count(text.substr(0, at))};
  }
  const std::size_t times = text.find_last_of("xX");
  if (times == std::string_view::npos || times == 0 || times + 1 == text.size()) {
    throw InputError(in_quotes(text) + " is not a worker type, an x and a count, as in G.1Xx20");
  }
  return {.worker_type = std::string(trim(text.substr(0, times))),
          .workers = parse_small_count(text.substr(times + 1))};
}

/// Those whose lists make a sweep's variants.
constexpr std::array varied_options = {"data-scale", "execution-class",    "glue-version",
                                       "region",     "price-per-dpu-hour", "executor-cores",
                                       "timeout",    "max-retries"};

whatif::SweepSpace read_sweep_space(const Arguments& arguments) {
  whatif::SweepSpace space;
  for_each_value(arguments, "candidates", [&](const std::string& list) {
    if (arguments.has("worker-type") || arguments.has("workers")) {
      throw InputError("it names the types and counts itself; leave out ‹worker_type› and ‹workers›");
    }
    for (const std::string_view item : split(list, ',')) space.candidates.push_back(parse_candidate(item));
  });
  if (const auto price = arguments.value("price-per-dpu-hour"); price && trim(*price).starts_with("0,")) {
    Arguments::fail("price-per-dpu-hour", "a comma here separates prices; write a fraction as 0.44");
  }
  Arguments rest = arguments;
  space.worker_types = take_list(rest, "worker-type");
  for (const std::string& count : take_list(rest, "workers")) {
    space.workers.push_back(config_with("workers", count).workers.value_or(0));
  }

  std::vector<Config> variants(1);
  for (const std::string name : varied_options) {
    std::vector<Config> changes;
    for (const std::string& value : take_list(rest, name)) changes.push_back(config_with(name, value));
    multiply(variants, changes);
  }
  for (const std::string name : {"auto-scaling", "s3-shuffle"}) {
    if (!rest.has(name) || !rest.has("no-" + name)) continue;
    multiply(variants, {config_with("no-" + name, ""), config_with(name, "")});
    rest.options.erase(name);
    rest.options.erase("no-" + name);
  }
  if (arguments.has("data-scale")) rest.options["data-scale"] = {"1"};  // Each variant has its own.
  space.variants = {read_config(rest)};
  const workload::Properties settings = space.variants.front().conf;
  multiply(space.variants, variants);
  multiply_by_settings(space.variants, settings);
  return space;
}

int parse_threads(std::string_view text) {
  const std::int64_t threads = parse_count(text);
  if (threads < 1 || threads > 256) throw InputError("use 1 to 256");
  return static_cast<int>(threads);
}

}  // namespace

Option catalogue_option() {
  return {"catalogue", "FILE", "Worker types, prices or assumptions to merge over the built-in ones."};
}

std::vector<Option> config_options() {
  const glue::Catalogue& catalogue = glue::built_in_catalogue();
  std::vector<std::string> types, versions, regions;
  for (const glue::WorkerType& type : catalogue.worker_types) types.emplace_back() = type.name;
  for (const glue::GlueVersion& version : catalogue.versions) versions.emplace_back() = version.name;
  for (const auto& region : catalogue.regions) regions.emplace_back() = region.first;
  return {
      {.name = "worker-type",
       .value = "TYPE",
       .help = "Such as G.2X. Without it the recorded cores and heap are kept.",
       .suggestions = types},
      {"workers", "N", "NumberOfWorkers: the driver included, and the ceiling under Auto Scaling."},
      {.name = "conf",
       .value = "KEY=VALUE",
       .help = "A Spark setting, which wins over the script's. Repeat it, or chain it as Glue does: "
               "'a=b --conf c=d'.",
       .repeats = true},
      {"data-scale", "FACTOR", "The same job on this much input. Lookup tables stay as they are."},
      {.name = "grow",
       .value = "SOURCE",
       .help = "Apply --data-scale only to this table or path. Repeat it for several.",
       .repeats = true},
      {.name = "source",
       .value = "NAME=SIZE",
       .help = "One table's size and, after a comma, its files: lineitem=110GB,900. The size may also be a "
               "JSON file of "
               "`aws glue get-table` or `aws s3api list-objects-v2`. Repeat it. It wins over --data-scale.",
       .repeats = true},
      {"auto-scaling", "", "Turn Auto Scaling on."},
      {"no-auto-scaling", "", "Turn it off."},
      {.name = "execution-class",
       .value = "CLASS",
       .help = "standard or flex.",
       .suggestions = {"standard", "flex"}},
      {.name = "glue-version",
       .value = "VERSION",
       .help = "Changes the defaults, slots and price, but not the engine's speed.",
       .suggestions = versions},
      {.name = "region",
       .value = "REGION",
       .help = fmt::format("For its prices and worker types. The default is {}.", catalogue.default_region),
       .suggestions = regions},
      {"price-per-dpu-hour", "USD", "Your own price, for every type and class."},
      {"executor-cores", "N", "Task slots on each executor, up to twice its vCPUs."},
      {"timeout", "DURATION", "The job's Timeout, such as 2h. A bare number is minutes, as on Glue."},
      {"max-retries", "N", "The job's MaxRetries."},
      {"s3-shuffle", "", "Write shuffle files to S3, and not to the workers' disks."},
      {"no-s3-shuffle", "", "Write them to the workers' disks."},
      {.name = "assume",
       .value = "NAME=VALUE",
       .help = "Set one of the assumptions that `gluesim workers` lists. Repeat it for several.",
       .repeats = true},
      {"seed", "N", "For the random draws behind a range."},
      catalogue_option()};
}

std::vector<Option> config_options(const std::vector<std::string>& names) {
  std::vector<Option> options = config_options();
  std::erase_if(options, [&](const Option& option) {
    return std::count(names.begin(), names.end(), option.name) == 0;
  });
  return options;
}

Config read_config(const Arguments& arguments) {
  Config config;
  config.worker_type = arguments.value("worker-type");
  config.workers = arguments.parsed("workers", parse_small_count);
  config.data_scale = arguments.parsed("data-scale", parse_scale);
  config.grow = arguments.values("grow");
  config.auto_scaling = read_switch(arguments, "auto-scaling");
  config.execution_class = arguments.parsed("execution-class", workload::parse_execution_class);
  config.glue_version = arguments.value("glue-version");
  config.region = arguments.value("region");
  config.price_per_dpu_hour = arguments.parsed("price-per-dpu-hour", parse_usd);
  config.executor_cores = arguments.parsed("executor-cores", parse_small_count);
  config.timeout = arguments.parsed("timeout", parse_timeout);
  config.max_retries = arguments.parsed("max-retries", parse_small_count);
  config.s3_shuffle = read_switch(arguments, "s3-shuffle");
  config.seed = arguments.parsed("seed", parse_seed);
  for_each_value(arguments, "conf", [&](const std::string& text) {
    for (const auto& [key, value] : spark::parse_conf(text)) config.conf[key] = value;
  });
  for_each_value(arguments, "assume", [&](const std::string& text) {
    const std::vector<std::string_view> sides = split(text, '=');
    if (sides.size() != 2) throw InputError(in_quotes(text) + " is not NAME=VALUE");
    config.assume[lowercase(sides[0])] = parse_number(sides[1]);
  });
  for_each_value(arguments, "source", [&](const std::string& text) {
    const auto [name, size] = inputs::read_source_size(text);
    if (!config.source_sizes.emplace(name, size).second)
      throw InputError(in_quotes(name) + " is given twice; keep one");
  });
  if (!config.grow.empty() && !config.data_scale)
    Arguments::fail("grow", "say by how much, with ‹data_scale›");
  return config;
}

Option sample_option() {
  return {"sample", "LOG",
          "The script is now the one that wrote this log, on a small sample. The inputs give production's "
          "data, cluster and rates."};
}

Option max_slowdown_option() {
  return {"max-slowdown", "PERCENT",
          "With no deadline or budget: how much slower than today a pick may be. The default is 10%."};
}

whatif::Goal read_goal(const Arguments& arguments) {
  return {.deadline = arguments.parsed("deadline", parse_duration),
          .budget = arguments.parsed("budget", parse_usd),
          .max_slowdown = arguments.parsed("max-slowdown", inputs::parse_slowdown)};
}

std::vector<Option> sweep_options() {
  std::vector<Option> options =
      std::vector<Option>{
          {"deadline", "DURATION", "Recommend the cheapest that ends within this in nine runs of ten."},
          {"budget", "USD", "The most that a run may cost. Alone, it recommends the fastest within it."},
          max_slowdown_option(),
          {"candidates", "LIST", "Compare just these, as in G.1Xx20,G.2Xx10."},
          {"exhaustive", "", "Simulate every configuration, and draw every range."},
          {"threads", "N", "The default is one for each core. The answer is the same."}} +
      config_options();
  std::vector<std::string> listed = {"candidates", "worker-type", "workers", "conf"};
  listed.insert(listed.end(), varied_options.begin(), varied_options.end());
  for (Option& option : options)
    option.takes_list = std::count(listed.begin(), listed.end(), option.name) > 0;
  return options;
}

answers::SweepRequest read_sweep_request(const Arguments& arguments) {
  return {read_sweep_space(arguments),
          read_goal(arguments),
          {.exhaustive = arguments.has("exhaustive"),
           .threads = arguments.parsed("threads", parse_threads).value_or(0)}};
}

}  // namespace gluesim::cli
