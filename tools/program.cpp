#include "tools/program.h"

#include <fmt/core.h>

#include "models/base/text.h"
#include "tools/arguments.h"
#include "tools/console.h"
#include "tools/help.h"

namespace gluesim::cli {
namespace {

const Command& find_command(const std::vector<Command>& commands, const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  const std::string hint = did_you_mean(name, names);
  throw InputError(fmt::format("no command is named {}{}", in_quotes(name),
                               hint.empty() ? "; start with one of " + list_of(names, "or") : hint));
}

Status dispatch(const std::vector<std::string>& words) {
  const std::vector<Command> commands = all_commands();
  if (words.empty())
    throw InputError("a command is needed, such as `gluesim sweep LOG`; see `gluesim --help`");
  const std::string& first = words.front();
  if (first == "--version") {
    print(version() + '\n');
    return Status::done;
  }
  if (first == "--help" || first == "-h" || first == "help") {
    print(words.size() > 1 ? help(find_command(commands, words[1])) : overview(commands));
    return Status::done;
  }
  const Command& command = find_command(commands, first);
  const Arguments arguments = parse_arguments(command, {words.begin() + 1, words.end()});
  if (!arguments.has("help")) return command.run(arguments);
  print(help(command));
  return Status::done;
}

}  // namespace

int run_program(const std::vector<std::string>& words) {
  handle_signals();
  // Freeing a large log piece by piece would take a tenth of a command's time.
  static Session* volatile only = new Session();
  Status status = Status::bad_input;
  try {
    const ProgressLine progress;
    run_in(*only, [&] { status = dispatch(words); });
  } catch (const InputError& error) {
    note(fmt::format("gluesim: {}", error.what()));
  } catch (const std::exception& error) {
    note(fmt::format("gluesim: internal error, please report it: {}", error.what()));
    status = Status::internal_error;
  }
  return static_cast<int>(status);
}

}  // namespace gluesim::cli
