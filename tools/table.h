#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/units.h"
#include "tools/command.h"

namespace gluesim::cli {

/// Text, or a figure. People see "26m 10s" and "$1.34" where CSV has 1570.2 and 1.3412.
struct Cell {
  Cell() = default;
  Cell(std::string text);
  Cell(const char* text);
  Cell(Duration duration);
  Cell(Usd amount);
  Cell(Bytes size);
  static Cell count(std::int64_t count);
  static Cell percent(double share);
  static Cell number(double value, std::string shown);

  std::string shown;
  std::string figure;  ///< Empty for text.
};

struct Column {
  std::string heading;  ///< Empty for a column that only CSV has.
  std::string key;      ///< Its heading in CSV, with the unit: wall_seconds. Empty to leave it out of CSV.
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
};

/// As text, CSV, Markdown or HTML, with every cell escaped for that format. Figures align to the right.
std::string render(const Table& table, Format format);

/// A paragraph, escaped and ending in a line break: wrapped for text, with `indent` before each line.
std::string paragraph(std::string_view text, Format format = Format::text, std::string_view indent = "");

/// After a blank line.
std::string heading(std::string_view text, Format format);

/// Code or a drawing, which is never wrapped. It must hold none of the user's text, so no fence is in it.
std::string verbatim(std::string_view text, Format format, std::string_view indent = "");

/// A heading and a list under it, after a blank line. Nothing for an empty list.
std::string bullet_list(std::string_view title, const std::vector<std::string>& items,
                        Format format = Format::text);

}  // namespace gluesim::cli
