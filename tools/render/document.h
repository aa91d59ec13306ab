#pragma once

#include "models/answers/document.h"
#include "tools/command.h"

namespace gluesim::cli {

/// An option that the library names, as a flag.
std::string as_flag(std::string_view name, std::string_view value);

/// As text, Markdown or HTML, escaped for that format.
std::string draw(const answers::Document& document, Format format);
/// As HTML for the inside of another page: no head, no style and no title.
std::string draw_fragment(const answers::Document& document);
std::string draw_csv(const answers::Table& table);

/// Escaped for a terminal and wrapped, with `indent` spaces before each line.
std::string paragraph(std::string_view text, std::size_t indent = 0);

}  // namespace gluesim::cli
