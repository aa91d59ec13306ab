#include "models/inputs/aws/aws_json.h"

#include <fmt/format.h>
#include <optional>

#include "models/base/text.h"
#include "models/base/timestamp.h"

namespace gluesim::inputs {

bool starts_as_json(std::string_view text) {
  text = trim(text);
  return text.starts_with('{') || text.starts_with('[') || text.starts_with("//") || text.starts_with("/*") ||
         text.starts_with("```json");
}

std::vector<JsonNode> parse_pages(std::string_view text, const std::string& path) {
  std::vector<JsonNode> pages;
  std::string page;
  const auto end_page = [&] {
    pages.push_back(
        JsonNode::parse(page, pages.empty() ? path : fmt::format("{}, page {}", path, pages.size() + 1)));
    page.clear();
  };
  std::int64_t depth = 0;
  bool in_string = false, escaped = false;
  for (const char next : text) {
    page += in_string && (next == '\n' || next == '\r' || next == '\t') ? ' ' : next;
    if (in_string) {
      in_string = escaped || next != '"';
      escaped = !escaped && next == '\\';
    } else if (next == '"') {
      in_string = true;
    } else if (next == '{' || next == '[') {
      ++depth;
    } else if ((next == '}' || next == ']') && --depth <= 0) {
      end_page();
    } else if (depth == 0 && trim(page) == "\xEF\xBB\xBF") {
      page.clear();  // Each of several files that were joined may have had a byte order mark.
    }
  }
  if (pages.empty() || !trim(page).empty()) end_page();
  return pages;
}

std::int64_t epoch_ms_of(const JsonNode& time) {
  const std::string text = time.scalar();
  const auto parsed = parse_epoch_ms(text);
  if (!parsed) {
    time.fail(fmt::format("{} is not a time; write it as 2024-01-31T23:59:59Z or in seconds since 1970",
                          in_quotes(redact(text))));
  }
  return *parsed;
}

std::string text_of(const JsonNode& object, std::string_view key) {
  const auto member = object.find(key);
  return member ? std::string(trim(member->scalar())) : std::string();
}

std::vector<JsonNode> items_of(const JsonNode& object, std::string_view key) {
  const auto member = object.find(key);
  return member ? member->one_or_more() : std::vector<JsonNode>();
}

recording::Properties arguments_of(const JsonNode& object, std::string_view key) {
  recording::Properties arguments;
  std::optional<JsonNode> map = object.find(key);
  if (!map) return arguments;
  if (map->is_text() && (map->text().starts_with("@{") || map->text().starts_with("System.")))
    map->fail(
        "PowerShell cut this short; give ConvertTo-Json -Depth 20, or save the output of `aws` as it is");
  if (map->is_text()) map = JsonNode::parse(map->text(), fmt::format("{}: {}", map->file(), key));
  for (const auto& [name, value] : map->members()) {
    if (map->find(name)) arguments[name] = value.scalar();
  }
  return arguments;
}

}  // namespace gluesim::inputs
