#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "models/base/units.h"

/// An answer for people, in no format yet. Its text is not escaped.
namespace gluesim::answers {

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
  std::size_t most_in_text = 0;  ///< A terminal cuts longer cells short. Zero for none.
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::string folded_as;  ///< Markdown hides it behind these words.
  std::string why_empty;  ///< For CSV, which has no sentences around it.
  std::string title;      ///< For a page, where it starts a section.
};

struct Paragraph {
  std::string text;
  int indent = 0;
};

/// Never wrapped.
struct Line {
  std::string text;
};

struct Heading {
  std::string text;
};

/// Code to paste. It must hold none of the user's text, so that no fence is in it.
struct Listing {
  std::string text;
  int indent = 0;
};

/// Nothing is drawn for an empty one.
struct List {
  std::string title;
  std::vector<std::string> items;
  std::size_t most_shown = 0;  ///< In text and Markdown. Zero for all.
  bool is_keyed = false;       ///< Each item opens with a name and a colon, which a page sets in bold.
};

struct Gap {};

/// Cost against time. Later marks cover earlier ones.
struct Chart {
  struct Mark {
    Duration time{};
    Usd cost;
    char symbol = '*';
  };

  std::vector<Mark> marks;
  std::string legend;
};

/// What a block is about, by which a report lays it out.
enum class Topic : std::uint8_t { decision, snippet, comparison, detail, assumptions };

struct Block {
  std::variant<Paragraph, Line, Heading, Listing, List, Gap, Table, Chart> content;
  bool markdown_only = false;
  Topic topic = Topic::decision;
};

/// Markdown joins two paragraphs that have nothing between them.
inline const Block paragraph_break{Gap{}, true};

/// A figure that a page shows large. The sentences have it too, so other formats leave it out.
struct KeyFigure {
  std::string label, value, remark;
  bool is_gain = false;
};

struct Document {
  std::string title;  ///< Of a page in a browser.
  std::vector<Block> blocks;
  std::string headline;  ///< What to do, in a few words. A page without one opens with its first paragraph.
  std::vector<KeyFigure> key_figures;
  std::vector<std::string> warnings;  ///< For a page, which is read far from standard error.
  Topic topic = Topic::decision;      ///< Of the blocks that are added next.

  template <class Part>
  Document& operator<<(Part part) {
    if constexpr (std::is_same_v<Part, Topic>) {
      topic = part;
      return *this;
    } else if constexpr (std::is_convertible_v<Part, std::string>) {
      blocks.push_back({Paragraph{std::move(part)}});
    } else {
      blocks.push_back({std::move(part)});
    }
    blocks.back().topic = topic;
    return *this;
  }
};

}  // namespace gluesim::answers
