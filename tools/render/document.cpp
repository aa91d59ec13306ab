#include "tools/render/document.h"

#include <fmt/core.h>

#include <utf8.h>
#include <algorithm>

#include "models/base/escape.h"
#include "models/base/note.h"
#include "models/base/text.h"
#include "tools/render/chart.h"
#include "tools/render/html.h"

namespace gluesim::cli {
namespace {

using namespace answers;

constexpr std::size_t page_width = 100;
/// A longer cell runs over its column, and does not widen every other row.
constexpr std::size_t widest_column = 64;

std::size_t width(std::string_view text) { return utf8::unchecked::distance(text.begin(), text.end()); }

std::string escaped(const std::string& text, Format format) {
  const auto escape = format == Format::markdown ? escape_markdown : escape_terminal;
  return escape(spell_options(text, as_flag));
}

const Cell& cell_at(const std::vector<Cell>& row, std::size_t column) {
  static const Cell empty;
  return column < row.size() ? row[column] : empty;
}

/// Adds one column to each line. The first line has the headings, and in Markdown the second is the rule.
void add_column(const Table& table, std::size_t column, bool markdown, std::vector<std::string>& lines) {
  const std::size_t most = markdown ? 0 : table.columns[column].most_in_text;
  const auto escape = [&](const std::string& text) {
    return escaped(most > 0 ? shorten(text, most) : text, markdown ? Format::markdown : Format::text);
  };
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

/// How each kind of block looks in text and in Markdown.
struct Pen {
  bool markdown;
  Format format = markdown ? Format::markdown : Format::text;

  std::string operator()(const Paragraph& part) const {
    return markdown ? escaped(part.text, format) + '\n'
                    : paragraph(spell_options(part.text, as_flag), part.indent);
  }

  std::string operator()(const Line& part) const { return escaped(part.text, format) + '\n'; }
  std::string operator()(const Gap& /*part*/) const { return "\n"; }

  std::string operator()(const Heading& part) const {
    return markdown ? "\n### " + escaped(part.text, format) + "\n\n" : '\n' + (*this)(Paragraph{part.text});
  }

  std::string operator()(const Listing& part) const {
    if (markdown) return "```\n" + part.text + "\n```\n\n";
    std::string block(part.indent, ' ');
    for (const char letter : part.text) block.append(1, letter).append(letter == '\n' ? part.indent : 0, ' ');
    return block + '\n';
  }

  std::string operator()(List part) const {
    if (part.items.empty()) return "";

    if (const std::size_t count = part.items.size(); part.most_shown > 0 && count > part.most_shown) {
      part.items.resize(part.most_shown);
      part.items.push_back(
          fmt::format("and {} more, which --format json and html list", count - part.most_shown));
    }
    std::string text =
        (markdown ? "\n**" : "\n") + escaped(part.title, format) + (markdown ? "**\n\n" : ":\n");
    for (const std::string& item : part.items)
      text += markdown ? "- " + (*this)(Paragraph{item}) : (*this)(Paragraph{item, 4}).replace(2, 1, "-");
    return text;
  }

  std::string operator()(const Table& table) const {
    std::vector<std::string> lines;
    for (std::size_t c = 0; c < table.columns.size(); ++c) {
      if (!table.columns[c].heading.empty()) add_column(table, c, markdown, lines);
    }
    std::string text;
    for (const std::string& line : lines) text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
    if (!markdown || table.folded_as.empty()) return text;
    return fmt::format("<details><summary>{}</summary>\n\n{}\n</details>\n", table.folded_as, text);
  }

  std::string operator()(const Chart& chart) const {
    const std::string drawn = cost_time_chart(chart.marks);
    return drawn.empty() ? ""
                         : '\n' + (*this)(Listing{fmt::format("{}{:10}{}   (logarithmic scales)", drawn, "",
                                                              chart.legend)});
  }
};

}  // namespace

std::string as_flag(std::string_view name, std::string_view value) {
  std::string flag(name);
  std::replace(flag.begin(), flag.end(), '_', '-');
  if (value == "false") return "--no-" + flag;
  return "--" + flag + (value.empty() ? "" : " ") + std::string(value);
}

std::string draw(const Document& document, Format format) {
  if (format == Format::html) return document_page(document);
  std::string text;
  const Pen pen{format == Format::markdown};
  for (const Block& block : document.blocks) {
    if (!block.markdown_only || pen.markdown) text += std::visit(pen, block.content);
  }
  return text.substr(text.starts_with('\n') ? 1 : 0);
}

std::string draw_fragment(const Document& document) { return blocks_html(document.blocks).markup(); }

std::string draw_csv(const Table& table) {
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
      return cell.figure.empty() ? escape_csv(spell_field(table.columns[c].key, cell.shown, as_flag))
                                 : cell.figure;
    });
  }
  return text;
}

std::string paragraph(std::string_view text, std::size_t indent) {
  const std::string safe = escape_terminal(text);
  std::string result(indent, ' ');
  std::size_t used = 0;
  for (const std::string_view word : split(safe, ' ')) {
    if (used > 0 && indent + used + 1 + width(word) > page_width) {
      result.append("\n").append(indent, ' ');
      used = 0;
    }
    result.append(used > 0 ? " " : "").append(word);
    used += width(word) + (used > 0 ? 1 : 0);
  }
  return result + '\n';
}

}  // namespace gluesim::cli
