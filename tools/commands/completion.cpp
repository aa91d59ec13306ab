#include <fmt/core.h>

#include "models/base/escape.h"
#include "models/base/text.h"
#include "tools/arguments.h"
#include "tools/console.h"

namespace gluesim::cli {
namespace {

bool takes_path(const Option& option) {
  return option.value == "FILE" || option.value == "DIR" || option.value == "INPUT";
}

/// Where this offers no word, the shell offers files.
std::string for_bash(const std::vector<Command>& commands) {
  std::string names, values, flags;
  for (const Command& command : commands) {
    names += command.name + ' ';
    flags += fmt::format("    {}:*:-*) words='", command.name);
    for (const Option& option : all_options(command)) {
      flags += fmt::format("--{} ", option.name);
      if (option.suggestions.empty()) continue;
      values += fmt::format("    {}:--{}:*) words={} ;;\n", command.name, option.name,
                            escape_shell(join(option.suggestions, " ")));
    }
    flags += "' ;;\n";
  }
  return fmt::format(R"(_gluesim() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}}:$word in
{}{}  esac
  if ((COMP_CWORD == 1)); then words='{}--help --version'; fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _gluesim gluesim
)",
                     values, flags, names);
}

std::string for_zsh(const std::vector<Command>& commands) {
  std::string names, cases;
  for (const Command& command : commands) {
    names += fmt::format("    {}\n", escape_shell(command.name + ':' + command.summary));
    cases += fmt::format("  {}) _arguments", command.name);
    for (const Option& option : all_options(command)) {
      std::string spec = fmt::format("{}--{}", option.repeats ? "*" : "", option.name);
      if (!option.value.empty()) {
        spec +=
            takes_path(option) ? ":path:_files" : fmt::format(":value:({})", join(option.suggestions, " "));
      }
      cases += ' ' + escape_shell(spec);
    }
    cases += " '*:input:_files' ;;\n";
  }
  return fmt::format(R"(#compdef gluesim
if ((CURRENT == 2)); then
  local -a names=(
{}  )
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

Status run(const Arguments& arguments) {
  const std::string& shell = arguments.inputs.front();
  if (shell != "bash" && shell != "zsh")
    throw InputError("completion is for bash or zsh, and not " + in_quotes(shell));
  print(shell == "bash" ? for_bash(all_commands()) : for_zsh(all_commands()));
  return Status::done;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print a script that completes commands and options in bash or zsh.",
          .inputs = "SHELL",
          .examples = {{"source <(gluesim completion bash)", "Turn it on in this shell."},
                       {"gluesim completion zsh > ~/.zfunc/_gluesim", "Save it in a folder on zsh's fpath."}},
          .run = run};
}

}  // namespace gluesim::cli
