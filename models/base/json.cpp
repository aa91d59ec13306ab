#include "models/base/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <istream>
#include <streambuf>

#include "models/base/error.h"
#include "models/base/text.h"

namespace gluesim {
namespace {

/// Lets the parser read text in place, and tells how far it has come.
class TextBuffer : public std::streambuf {
 public:
  explicit TextBuffer(std::string_view text) {
    char* begin = const_cast<char*>(text.data());  // Only ever read.
    setg(begin, begin, begin + text.size());
  }
  std::string_view read_so_far() const { return {eback(), gptr()}; }
};

/// The library's own builder takes any depth, and lets the last of two equal keys win in silence.
class Builder : public Json::json_sax_t {
 public:
  Builder(Json& root, const TextBuffer& buffer, std::string_view name)
      : next_(&root), buffer_(buffer), name_(name) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) override { return open(Json::value_t::array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    const auto added = open_.back()->get_ref<Json::object_t&>().try_emplace(name);
    if (!added.second) fail(fmt::format("the key {} is given twice; keep one", in_quotes(name)));
    next_ = &added.first->second;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view read = trim(buffer_.read_so_far());
    if (read.empty()) throw InputError(fmt::format("{}: it is empty", name_));
    if ((read.ends_with('}') || read.ends_with(']')) &&
        trim(read.substr(0, read.size() - 1)).ends_with(',')) {
      fail(fmt::format("not valid JSON: remove the comma before '{}'", read.back()));
    }
    std::string_view cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2);
    if (contains(cause, "ill-formed UTF-8")) fail("not UTF-8 text; save it as UTF-8");
    if (read.back() == '\0') fail("a zero byte, as in UTF-16 or UTF-32; save it as UTF-8");
    if (read.back() == '`') fail("not valid JSON: remove Markdown's ``` lines");
    if (read.back() == '\'')
      fail("not valid JSON: single quotes, as Python prints them; write it with json.dump");
    if (read.find_first_of("{[/") != 0 && !read.starts_with("\xEF\xBB\xBF"))
      fail("not valid JSON, which starts with {; a spreadsheet, CSV, YAML or a packed file will not do here");
    if (static_cast<unsigned char>(read.back()) >= 0x80) {
      fail("not valid JSON: a special character, such as a no-break space or a curly quote; retype it");
    }
    // What was last read could be a secret.
    fail(fmt::format("not valid JSON: {}", shorten(cause.substr(0, cause.find("; last read")), 200)));
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    const std::string_view read = buffer_.read_so_far();
    const std::string_view before = read.substr(0, read.size() - 1);
    const std::size_t line_start = before.rfind('\n') + 1;
    throw InputError(fmt::format("{}: line {}, column {}: {}", name_,
                                 std::count(before.begin(), before.end(), '\n') + 1, read.size() - line_start,
                                 cause));
  }

  bool add(Json value) {
    if (!open_.empty() && open_.back()->is_array()) next_ = &open_.back()->emplace_back();
    *next_ = std::move(value);
    return true;
  }

  bool open(Json::value_t type) {
    if (std::ssize(open_) >= max_json_depth) fail(fmt::format("nested more than {} deep", max_json_depth));
    add(type);
    open_.push_back(next_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  std::vector<Json*> open_;
  Json* next_;
  const TextBuffer& buffer_;
  std::string_view name_;
};

}  // namespace

Json parse_json(std::string_view text, std::string_view name) {
  TextBuffer buffer(text);
  std::istream stream(&buffer);
  Json root;
  Builder builder(root, buffer, name);
  Json::sax_parse(stream, &builder, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return root;
}

}  // namespace gluesim
