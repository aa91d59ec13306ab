#include "python/keywords.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "models/base/note.h"
#include "tools/arguments.h"
#include "tools/render/document.h"

namespace gluesim::python {

namespace {

bool is_switch(std::string_view keyword) {
  const std::string flag = cli::as_flag(keyword, "");
  return std::any_of(commands().begin(), commands().end(), [&](const cli::Command& command) {
    return std::any_of(command.options.begin(), command.options.end(), [&](const cli::Option& option) {
      return option.value.empty() && "--" + option.name == flag;
    });
  });
}

}  // namespace

const std::vector<cli::Command>& commands() {
  static const std::vector<cli::Command> all = [] {
    std::vector<cli::Command> list = cli::all_commands();
    for (cli::Command& command : list) command.options = cli::all_options(command);
    return list;
  }();
  return all;
}

std::string as_keyword(std::string_view name, std::string_view value) {
  if (value.empty()) return std::string(name) + (is_switch(name) ? "=True" : "");
  if (name == "format") return value == "json" ? "to_dict()" : fmt::format("to_{}()", value);
  if (value == "false") return fmt::format("{}=False", name);
  const bool is_number = value.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_number ? fmt::format("{}={}", name, value) : fmt::format(R"({}="{}")", name, value);
}

answers::Document with_keywords(answers::Document document) {
  const auto spell = [](std::string& text) { text = spell_options(std::move(text), as_keyword); };
  const auto spell_part = [&](auto& part) {
    if constexpr (requires { part.text; }) spell(part.text);
    if constexpr (requires { part.items; }) {
      spell(part.title);
      for (std::string& item : part.items) spell(item);
    }
    if constexpr (requires { part.rows; }) {
      for (answers::Column& column : part.columns) spell(column.heading);
      for (std::vector<answers::Cell>& row : part.rows) {
        for (answers::Cell& cell : row) spell(cell.shown);
      }
    }
  };
  for (answers::Block& block : document.blocks) std::visit(spell_part, block.content);
  return document;
}

}  // namespace gluesim::python
