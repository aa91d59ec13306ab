#include "tools/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <filesystem>
#include <utility>

#include "models/base/text.h"

namespace gluesim::cli {
namespace {

namespace po = boost::program_options;

std::vector<std::string> formats_of(const Command& command) {
  std::vector<std::string> result;
  result.reserve(command.formats.size());
  for (const Format format : command.formats)
    result.emplace_back(format_names.at(static_cast<std::size_t>(format)));
  return result;
}

std::vector<po::option> split_words(const std::vector<Option>& options,
                                    const std::vector<std::string>& words) {
  po::options_description known;
  for (const Option& option : options) {
    const std::string name = option.letter ? option.name + ',' + option.letter : option.name;
    known.add_options()(name.c_str(), new po::untyped_value(/*zero_tokens=*/option.value.empty()));
  }
  // Guessing at abbreviations would let a new option change what an old script means.
  constexpr int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser(words).options(known).style(style).allow_unregistered().run().options;
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
}

[[noreturn]] void refuse_option(const Command& command, const std::vector<Option>& options,
                                const std::string& word) {
  const std::string flag = word.substr(0, word.find('='));
  std::vector<std::string> flags;
  flags.reserve(options.size());
  for (const Option& option : options) flags.push_back("--" + option.name);
  const std::string hint = did_you_mean(flag, flags);
  throw InputError(fmt::format("{} has no option {}{}", command.name, shorten(flag, 100),
                               hint.empty() ? fmt::format("; see `gluesim {} --help`", command.name) : hint));
}

void check_inputs(const Command& command, const std::vector<std::string>& inputs) {
  const std::size_t named = command.inputs.empty() ? 0 : split(command.inputs, ' ').size();
  if (inputs.size() < named - std::count(command.inputs.begin(), command.inputs.end(), '[')) {
    throw InputError(fmt::format("{0} needs {1}; see `gluesim {0} --help`", command.name, command.inputs));
  }
  if (inputs.size() > named && !contains(command.inputs, "...")) {
    throw InputError(fmt::format("{} takes {}, so {} is one too many", command.name,
                                 named == 0 ? "no input" : "only " + command.inputs,
                                 in_quotes(inputs[named])));
  }
}

void protect_inputs(const Arguments& arguments) {
  const std::optional<std::string> output = arguments.value("output");
  for (const std::string& input : arguments.inputs) {
    std::error_code missing;
    if (output && std::filesystem::equivalent(input, *output, missing)) {
      Arguments::fail("output", *output + " is an input too; name a new file");
    }
  }
}

Format choose_format(const Command& command, const std::optional<std::string>& asked) {
  if (!asked) return command.formats.empty() ? Format::text : command.formats.front();
  const std::vector<std::string> names = formats_of(command);
  const auto found = std::find(names.begin(), names.end(), lowercase(*asked));
  if (found == names.end()) {
    Arguments::fail("format", fmt::format("{} writes {}, and not {}", command.name, list_of(names, "or"),
                                          in_quotes(*asked)));
  }
  return command.formats[found - names.begin()];
}

}  // namespace

std::vector<Option> all_options(const Command& command) {
  std::vector<Option> options = command.options;
  if (const std::vector<std::string> names = formats_of(command); !names.empty()) {
    options.push_back(
        {.name = "format",
         .value = "FORMAT",
         .help = fmt::format("One of {}. The default is {}.", list_of(names, "or"), names.front()),
         .suggestions = names});
  }
  options.push_back({.name = "help", .help = "Show this help.", .letter = 'h'});
  return options;
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  const std::vector<Option> options = all_options(command);
  Arguments arguments;
  std::string switch_before;
  for (const po::option& given : split_words(options, words)) {
    const std::string last_switch = std::exchange(switch_before, given.value.empty() ? given.string_key : "");
    if (given.position_key >= 0) {
      const std::string word = lowercase(given.value.front());
      if (!last_switch.empty() && (word == "true" || word == "false")) {
        Arguments::fail(last_switch, fmt::format("it takes no value; see `gluesim {} --help`", command.name));
      }
      arguments.inputs.push_back(given.value.front());
      continue;
    }
    const auto declared = std::find_if(options.begin(), options.end(),
                                       [&](const Option& option) { return option.name == given.string_key; });
    if (declared == options.end()) refuse_option(command, options, given.original_tokens.front());
    const std::string value = given.value.empty() ? "" : given.value.front();
    // The next flag is no value.
    add_option(*declared, value.starts_with("--") && !declared->repeats ? "" : value, arguments);
  }
  if (!arguments.has("help")) complete_arguments(command, arguments);
  return arguments;
}

void add_option(const Option& option, std::string value, Arguments& arguments) {
  if (!option.value.empty() && value.empty()) Arguments::fail(option.name, "its value is missing");
  std::vector<std::string>& values = arguments.options[option.name];
  if (!option.repeats && !values.empty() && values.front() != value)
    Arguments::fail(option.name, "it is given twice; keep one");
  values.push_back(std::move(value));
}

void complete_arguments(const Command& command, Arguments& arguments) {
  check_inputs(command, arguments.inputs);
  protect_inputs(arguments);
  arguments.format = choose_format(command, arguments.value("format"));
}

bool Arguments::has(std::string_view name) const { return options.contains(name); }

std::optional<std::string> Arguments::value(std::string_view name) const {
  return has(name) ? std::optional(values(name).back()) : std::nullopt;
}

std::vector<std::string> Arguments::values(std::string_view name) const {
  return has(name) ? options.find(name)->second : std::vector<std::string>();
}

std::string Arguments::required(std::string_view name) const {
  if (!has(name)) fail(name, "this option is required");
  return values(name).back();
}

void Arguments::fail(std::string_view name, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", option_named(name), cause));
}

std::string option_named(std::string_view name) {
  std::string text = fmt::format("‹{}›", name);
  std::replace(text.begin(), text.end(), '-', '_');
  return text;
}

std::vector<Option> operator+(std::vector<Option> first, const std::vector<Option>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace gluesim::cli
