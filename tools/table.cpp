#include "tools/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/escape.h"
#include "models/base/quantities.h"
#include "models/base/text.h"

namespace gluesim::cli {
namespace {

constexpr std::size_t page_width = 100;
/// A longer cell runs over its column, and does not widen every other row.
constexpr std::size_t widest_column = 64;

std::size_t width(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; });
}

const Cell& cell_at(const std::vector<Cell>& row, std::size_t column) {
  static const Cell empty;
  return column < row.size() ? row[column] : empty;
}

std::string render_csv(const Table& table) {
  std::string text;
  const auto add_line = [&](const auto& field) {
    std::vector<std::string> fields;
    for (std::size_t c = 0; c < table.columns.size(); ++c) {
      if (!table.columns[c].key.empty()) fields.push_back(field(c));
    }
    text += join(fields, ",") + '\n';
  };
  add_line([&](std::size_t c) { return escape_csv(table.columns[c].key); });
  for (const std::vector<Cell>& row : table.rows) {
    add_line([&](std::size_t c) {
      const Cell& cell = cell_at(row, c);
      return cell.figure.empty() ? escape_csv(cell.shown) : cell.figure;
    });
  }
  return text;
}

std::string render_html(const Table& table) {
  std::string text = "<div tabindex=\"0\"><table>\n";
  const auto add_row = [&](const auto& cell) {
    text += "<tr>";
    for (std::size_t c = 0; c < table.columns.size(); ++c) {
      if (!table.columns[c].heading.empty()) text += cell(c);
    }
    text += "</tr>\n";
  };
  add_row(
      [&](std::size_t c) { return "<th scope=\"col\">" + escape_xml(table.columns[c].heading) + "</th>"; });
  for (const std::vector<Cell>& row : table.rows) {
    add_row([&](std::size_t c) { return "<td>" + escape_xml(cell_at(row, c).shown) + "</td>"; });
  }
  return text + "</table></div>\n";
}

/// Adds one column to each line. The first line has the headings, and in Markdown the second is the rule.
void add_column(const Table& table, std::size_t column, bool markdown, std::vector<std::string>& lines) {
  const auto escape = markdown ? escape_markdown : escape_terminal;
  std::vector<std::string> cells = {escape(table.columns[column].heading)};
  bool figures = false;
  for (const std::vector<Cell>& row : table.rows) {
    cells.push_back(escape(cell_at(row, column).shown));
    figures = figures || !cell_at(row, column).figure.empty();
  }
  if (markdown) cells.insert(cells.begin() + 1, figures ? "---:" : "---");
  std::size_t widest = 0;
  for (const std::string& cell : cells) widest = std::max(widest, std::min(width(cell), widest_column));
  lines.resize(cells.size(), markdown ? "| " : "");
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string padding(markdown ? 0 : widest - std::min(widest, width(cells[i])), ' ');
    lines[i] += (figures ? padding + cells[i] : cells[i] + padding) + (markdown ? " | " : "  ");
  }
}

}  // namespace

Cell::Cell(std::string text) : shown(std::move(text)) {}
Cell::Cell(const char* text) : shown(text) {}
Cell::Cell(Duration duration)
    : shown(format_duration(duration)), figure(fmt::format("{:.3f}", to_seconds(duration))) {}
Cell::Cell(Usd amount) : shown(format_usd(amount)), figure(fmt::format("{:.6f}", amount.dollars)) {}
Cell::Cell(Bytes size) : shown(format_size(size)), figure(std::to_string(size.count())) {}

Cell Cell::count(std::int64_t count) { return number(static_cast<double>(count), format_count(count)); }
Cell Cell::percent(double share) { return number(share, format_percent(share)); }

Cell Cell::number(double value, std::string shown) {
  if (!std::isfinite(value)) throw std::logic_error("a result is not a finite number");
  Cell cell(std::move(shown));
  cell.figure = fmt::format("{}", std::round(value * 1e6) / 1e6 + 0.0);
  return cell;
}

std::string render(const Table& table, Format format) {
  if (format == Format::csv) return render_csv(table);
  if (format == Format::html) return render_html(table);
  std::vector<std::string> lines;
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    if (!table.columns[c].heading.empty()) add_column(table, c, format == Format::markdown, lines);
  }
  std::string text;
  for (const std::string& line : lines) text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  return text;
}

std::string paragraph(std::string_view text, Format format, std::string_view indent) {
  if (format == Format::markdown) return escape_markdown(text) + '\n';
  if (format == Format::html) return "<p>" + escape_xml(text) + "</p>\n";
  const std::string safe = escape_terminal(text);
  std::string result(indent);
  std::size_t used = 0;
  for (const std::string_view word : split(safe, ' ')) {
    if (used > 0 && indent.size() + used + 1 + width(word) > page_width) {
      result.append("\n").append(indent);
      used = 0;
    }
    result.append(used > 0 ? " " : "").append(word);
    used += width(word) + (used > 0 ? 1 : 0);
  }
  return result + '\n';
}

std::string heading(std::string_view text, Format format) {
  if (format == Format::html) return "<h2>" + escape_xml(text) + "</h2>\n";
  return format == Format::markdown ? fmt::format("\n### {}\n\n", escape_markdown(text))
                                    : '\n' + paragraph(text);
}

std::string verbatim(std::string_view text, Format format, std::string_view indent) {
  if (format == Format::html) return "<pre>" + escape_xml(text) + "</pre>\n";
  if (format == Format::markdown) return fmt::format("```\n{}\n```\n\n", text);
  std::string block(indent);
  for (const char letter : text) {
    block += letter;
    if (letter == '\n') block += indent;
  }
  return block + '\n';
}

std::string bullet_list(std::string_view title, const std::vector<std::string>& items, Format format) {
  if (items.empty()) return "";
  if (format == Format::html) {
    std::string list = heading(title, format) + "<ul>\n";
    for (const std::string& item : items) list += "<li>" + escape_xml(item) + "</li>\n";
    return list + "</ul>\n";
  }
  const bool markdown = format == Format::markdown;
  std::string text = markdown ? fmt::format("\n**{}**\n\n", escape_markdown(title))
                              : fmt::format("\n{}:\n", escape_terminal(title));
  for (const std::string& item : items) {
    text += markdown ? "- " + paragraph(item, format) : paragraph(item, format, "    ").replace(2, 1, "-");
  }
  return text;
}

}  // namespace gluesim::cli
