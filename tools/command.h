#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/error.h"

/// A command is the file tools/commands/NAME.cpp, which defines `Command NAME_command()`.
/// Help, the man page, shell completion and Python's keywords all come from what it declares.
namespace gluesim::cli {

enum class Format : std::uint8_t { text, json, csv, markdown, junit, html };

/// As --format spells them, in the same order.
inline constexpr std::array format_names = {"text", "json", "csv", "markdown", "junit", "html"};

/// The program's exit status. To end with `bad_input`, throw InputError.
enum class Status : std::uint8_t { done = 0, not_met = 1, bad_input = 2, internal_error = 3 };

struct Option {
  std::string name;   ///< Without the dashes.
  std::string value;  ///< What help calls its value: FILE, DIR, DURATION. Empty for a switch.
  std::string help;
  char letter = 0;
  bool repeats = false;
  std::vector<std::string> suggestions;  ///< Values for shell completion.
  bool takes_list = false;               ///< A comma in its value separates things to try.
};

struct Example {
  std::string command;
  std::string meaning;
};

/// What the user typed after the command's name. It holds only options that the command declares.
struct Arguments {
  std::vector<std::string> inputs;
  Format format = Format::text;
  std::map<std::string, std::vector<std::string>, std::less<>> options;

  bool has(std::string_view name) const;
  std::optional<std::string> value(std::string_view name) const;
  std::vector<std::string> values(std::string_view name) const;
  /// Throws InputError when the option is missing.
  std::string required(std::string_view name) const;

  /// The value through a parser such as parse_duration, whose errors then name the option.
  template <class Parser>
  auto parsed(std::string_view name, Parser parse) const -> std::optional<decltype(parse(std::string()))> {
    const std::optional<std::string> text = value(name);
    if (!text) return std::nullopt;
    try {
      return parse(*text);
    } catch (const InputError& error) {
      fail(name, error.what());
    }
  }

  /// Throws InputError with the option's name before the cause.
  [[noreturn]] static void fail(std::string_view name, std::string_view cause);
};

struct Command {
  std::string name;
  std::string summary;      ///< The question that it answers, on one line.
  std::string description;  ///< Paragraphs, with a blank line between them. Help wraps them.
  /// "INPUT" takes one, "INPUT..." one or more, "LOG LOG..." two or more, "[INPUT...]" any, and "" none.
  std::string inputs;
  /// What --format takes, the default first. With none, there is no --format.
  std::vector<Format> formats;
  std::vector<Option> options;
  std::vector<Example> examples;
  Status (*run)(const Arguments&) = nullptr;
};

/// An option in a message, which each front end spells its own way.
std::string option_named(std::string_view name);

/// The options of both lists.
std::vector<Option> operator+(std::vector<Option> first, const std::vector<Option>& second);

/// Every command, by name. CMake writes this function from the files in tools/commands.
std::vector<Command> all_commands();

}  // namespace gluesim::cli
