#include "tools/render/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "embedded/page_css.h"
#include "models/base/escape.h"
#include "models/base/note.h"
#include "tools/render/document.h"

namespace gluesim::cli {
namespace {

using namespace answers;

/// With more columns, a phone shows each row as a card.
constexpr std::size_t most_narrow_columns = 3;

Html table_html(const Table& table) {
  std::vector<std::size_t> shown;
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    if (!table.columns[c].heading.empty()) shown.push_back(c);
  }
  const bool is_wide = shown.size() > most_narrow_columns;
  Html headings, body;
  std::vector<Html> rows(table.rows.size());
  for (const std::size_t c : shown) {
    const std::string& heading = table.columns[c].heading;
    const bool has_figures = std::any_of(table.rows.begin(), table.rows.end(), [&](const auto& row) {
      return c < row.size() && !row[c].figure.empty();
    });
    Html attributes = has_figures ? html(R"( class="figure")") : Html();
    headings += html(R"(<th scope="col"{}>{}</th>)", attributes, heading);
    if (is_wide && c != shown.front()) attributes += html(R"( data-label="{}")", heading);
    for (std::size_t r = 0; r < rows.size(); ++r)
      rows[r] += html("<td{}>{}</td>", attributes, c < table.rows[r].size() ? table.rows[r][c].shown : "");
  }
  for (const Html& row : rows) body += tagged("tr", "", row);
  return html("{}<table class=\"{}\"><thead><tr>{}</tr></thead>\n<tbody>{}</tbody></table>\n",
              tagged("h2", "", table.title), is_wide ? "wide" : "narrow", headings, body);
}

Html list_html(const List& list) {
  if (list.items.empty()) return {};
  Html items;
  for (const std::string& item : list.items) {
    const std::size_t colon = list.is_keyed ? item.find(": ") : std::string::npos;
    items +=
        tagged("li", "",
               colon == std::string::npos ? Html(item)
                                          : html("<b>{}</b>{}", item.substr(0, colon), item.substr(colon)));
  }
  return tagged("h2", "", list.title) += tagged("ul", "", items);
}

struct BlockPen {
  Html operator()(const Paragraph& part) const { return tagged("p", "", part.text); }
  Html operator()(const Line& part) const { return tagged("p", "", part.text); }
  Html operator()(const Heading& part) const { return tagged("h2", "", part.text); }
  Html operator()(const Listing& part) const { return code_html(part.text); }
  Html operator()(const List& part) const { return list_html(part); }
  Html operator()(const Table& part) const { return table_html(part); }
  Html operator()(const Gap& /*part*/) const { return {}; }
  /// It is drawn in characters, for a terminal. A report has its own.
  Html operator()(const Chart& /*part*/) const { return {}; }
};

Html block_html(const Block& block) {
  return block.markdown_only ? Html() : std::visit(BlockPen(), block.content);
}

bool opens_section(const Block& block) {
  const auto* list = std::get_if<List>(&block.content);
  const auto* table = std::get_if<Table>(&block.content);
  return std::holds_alternative<Heading>(block.content) || (list != nullptr && !list->items.empty()) ||
         (table != nullptr && !table->title.empty());
}

Html key_figures_html(const std::vector<KeyFigure>& figures) {
  Html tiles;
  for (const KeyFigure& figure : figures) {
    tiles +=
        html("<div{}><dt>{}</dt><dd>{}</dd><dd>{}</dd></div>\n",
             figure.is_gain ? html(R"( class="gain")") : Html(), figure.label, figure.value, figure.remark);
  }
  return tagged("dl", "tiles", tiles);
}

/// The warnings follow the opening sentences.
Html head_of(const Document& document, std::span<const Block> blocks) {
  Html warnings;
  for (const std::string& warning : document.warnings) warnings += tagged("li", "", warning);
  Html head = tagged("p", "kicker", document.title);
  head += tagged("h1", "", document.headline);
  if (const auto* lead = blocks.empty() ? nullptr : std::get_if<Paragraph>(&blocks.front().content)) {
    head +=
        document.headline.empty() ? tagged("h1", "sentence", lead->text) : tagged("p", "lead", lead->text);
    blocks = blocks.subspan(1);
  }
  const auto rest = std::find_if(blocks.begin(), blocks.end(), opens_section);
  return html("{}{}{}{}{}", head, key_figures_html(document.key_figures),
              blocks_html(std::span(blocks.begin(), rest)), tagged("ul", "caution", warnings),
              blocks_html(std::span(rest, blocks.end())));
}

std::vector<Block> blocks_on(const Document& document, Topic topic) {
  std::vector<Block> blocks;
  std::copy_if(document.blocks.begin(), document.blocks.end(), std::back_inserter(blocks),
               [&](const Block& block) { return block.topic == topic; });
  return blocks;
}

}  // namespace

Html::Html(const std::string& text) : markup_(escape_xml(spell_options(text, as_flag))) {}

Html::Html(double number) : markup_(fmt::format("{}", std::round(number * 100) / 100 + 0.0)) {}

Html Html::trusted(std::string markup) {
  Html result;
  result.markup_ = std::move(markup);
  return result;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

Html tagged(const char* tag, const char* style_class, const Html& content) {
  if (content.empty()) return {};
  return html("<{0}{1}>{2}</{0}>\n", tag, *style_class == '\0' ? Html() : html(R"( class="{}")", style_class),
              content);
}

Html code_html(const std::string& code) {
  std::string lines;
  for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    end = code.find('\n', start);
    lines += (start > 0 ? "\n" : "") + escape_xml(code.substr(start, end - start));
  }
  return tagged("pre", "", Html::trusted(std::move(lines)));
}

Html head_html(const Document& document) { return head_of(document, blocks_on(document, Topic::decision)); }

Html blocks_html(std::span<const Block> blocks) {
  Html all;
  for (const Block& block : blocks) all += block_html(block);
  return all;
}

Html blocks_html(const Document& document, Topic topic) { return blocks_html(blocks_on(document, topic)); }

std::string whole_page(const std::string& title, const Html& body, std::string_view style,
                       std::string_view script) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'{}">
<meta name="color-scheme" content="light dark">
<title>{}</title>
<style>
{}{}</style>
</head>
<body>
<main>
{}</main>
{}</body>
</html>
)",
                     script.empty() ? "" : "; script-src 'unsafe-inline'", Html(title).markup(),
                     embedded::page_css(), style, body.markup(),
                     tagged("script", "", Html::trusted(std::string(script))).markup());
}

std::string document_page(const Document& document) {
  const std::vector<Block>& blocks = document.blocks;
  auto at = std::find_if(blocks.begin(), blocks.end(), opens_section);
  Html body = tagged("header", "", head_of(document, {blocks.begin(), at}));
  while (at != blocks.end()) {
    const auto end = std::find_if(at + 1, blocks.end(), opens_section);
    body += tagged("section", "", blocks_html(std::span(at, end)));
    at = end;
  }
  return whole_page(document.title.empty() ? "gluesim" : document.title, body);
}

}  // namespace gluesim::cli
