#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "models/answers/document.h"

namespace gluesim::cli {

/// Markup. Text becomes markup only by being escaped.
class Html {
 public:
  Html() = default;
  /// Spells the options that the text names.
  Html(const std::string& text);
  Html(const char* text) : Html(std::string(text)) {}
  Html(std::size_t number) : markup_(std::to_string(number)) {}
  Html(double number);

  /// For the program's own markup.
  static Html trusted(std::string markup);

  Html& operator+=(const Html& more);
  const std::string& markup() const { return markup_; }
  bool empty() const { return markup_.empty(); }

 private:
  std::string markup_;
};

template <class Value>
struct AsMarkup {
  using Type = std::string;
};

/// The pattern is markup, and each value is escaped unless it is Html.
template <class... Values>
Html html(fmt::format_string<typename AsMarkup<Values>::Type...> pattern, const Values&... values) {
  return Html::trusted(fmt::format(pattern, std::string(Html(values).markup())...));
}

/// Nothing for empty content.
Html tagged(const char* tag, const char* style_class, const Html& content);
/// Every character and line of the code stays as it is.
Html code_html(const std::string& code);
Html blocks_html(std::span<const answers::Block> blocks);

/// A document's title, headline and key figures, and then its blocks of the decision.
Html head_html(const answers::Document& document);
Html blocks_html(const answers::Document& document, answers::Topic topic);

/// One file, which loads nothing. It has the style of every page before `style`.
std::string whole_page(const std::string& title, const Html& body, std::string_view style = {},
                       std::string_view script = {});
/// A whole page with no script.
std::string document_page(const answers::Document& document);

}  // namespace gluesim::cli
