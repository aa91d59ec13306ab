#pragma once

#include <string>
#include <string_view>

/// Keeps users' text as text in each kind of output. Every result is valid UTF-8 on one line.
namespace gluesim {

/// Line breaks and tabs become spaces. Other control characters, and broken UTF-8, become U+FFFD.
std::string escape_terminal(std::string_view text);
/// One field, quoted where needed. What a spreadsheet would take for a formula gets a leading apostrophe.
std::string escape_csv(std::string_view text);
/// For a paragraph or a table's cell, on GitHub too.
std::string escape_markdown(std::string_view text);
/// For XML or HTML: an element's content, or an attribute in quotes.
std::string escape_xml(std::string_view text);
/// One word of a POSIX shell command, quoted where needed.
std::string escape_shell(std::string_view text);

}  // namespace gluesim
