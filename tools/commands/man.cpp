#include <fmt/core.h>

#include "tools/arguments.h"
#include "tools/console.h"
#include "tools/help.h"

namespace gluesim::cli {
namespace {

/// One line of text for roff.
std::string line(std::string_view text) {
  std::string result = "\\&";
  for (const char c : text) {
    result += c == '-'    ? "\\-"
              : c == '\\' ? "\\e"
              : c == '\'' ? "\\(aq"
              : c == '`'  ? "\\(ga"
                          : std::string(1, c);
  }
  return result + '\n';
}

std::string term(const std::string& name, const std::string& meaning) {
  return fmt::format(".TP\n.B\n{}{}", line(name), line(meaning));
}

std::string section(const Command& command) {
  std::string text = fmt::format(".SS\n{}{}", line(usage(command)), line(command.summary));
  for (const std::string& part : paragraphs(command.description)) text += ".PP\n" + line(part);
  for (const Option& option : all_options(command)) {
    if (option.name != "help") text += term(spelling(option), option.help);
  }
  for (const Example& example : command.examples) text += term(example.command, example.meaning);
  return text;
}

Status run(const Arguments& /*arguments*/) {
  std::string text = fmt::format(
      ".TH GLUESIM 1 \"\" \"{}\"\n.nh\n.ad l\n.SH NAME\ngluesim \\- {}\n"
      ".SH SYNOPSIS\n.B gluesim\nCOMMAND [INPUT...] [OPTIONS]\n.SH DESCRIPTION\n{}.SH COMMANDS\n",
      version(), program_summary, line(about_inputs));
  for (const Command& command : all_commands()) text += section(command);
  print(text + ".SH EXIT STATUS\n" + line(about_status));
  return Status::done;
}

}  // namespace

Command man_command() {
  return {.name = "man",
          .summary = "Print the manual page.",
          .examples = {{"gluesim man | man -l -", "Read it without installing it."}},
          .run = run};
}

}  // namespace gluesim::cli
