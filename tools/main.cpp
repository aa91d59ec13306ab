#include <fmt/core.h>
#include <malloc.h>

#include <filesystem>
#include <new>

#include "models/base/text.h"
#include "sim/simulate.h"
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

/// A sweep builds and drops a plan for each configuration. Handing that memory back to the kernel each time
/// took two thirds of a large sweep.
void keep_freed_memory() {
  constexpr int mebibyte = 1 << 20;
  mallopt(M_MMAP_THRESHOLD, 32 * mebibyte);  // The most that glibc allows.
  mallopt(M_TRIM_THRESHOLD, 512 * mebibyte);
  mallopt(M_TOP_PAD, 64 * mebibyte);
}

Status run(const std::vector<std::string>& words) {
  const auto refuse = [](std::string_view cause) {
    note(fmt::format("gluesim: {}", cause));
    return Status::bad_input;
  };
  try {
    return dispatch(words);
  } catch (const InputError& error) {
    return refuse(error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return refuse(fmt::format("{}: {}", error.path1().string(), error.code().message()));
  } catch (const sim::Stalled& error) {
    return refuse(fmt::format("the job cannot finish on this configuration: {}", error.what()));
  } catch (const std::bad_alloc&) {
    return refuse("out of memory; use a machine with more, or a smaller input or --data-scale");
  } catch (const std::exception& error) {
    note(fmt::format("gluesim: internal error, please report it: {}", error.what()));
    return Status::internal_error;
  }
}

}  // namespace
}  // namespace gluesim::cli

int main(int argc, char** argv) {
  gluesim::cli::keep_freed_memory();
  gluesim::cli::handle_signals();
  return static_cast<int>(gluesim::cli::run({argv + 1, argv + argc}));
}
