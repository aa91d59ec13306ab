#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/base/units.h"

namespace gluesim {

/// JSON to write, without the cost of compiling the JSON library in every file that has some.
/// Durations are written in seconds, sizes in bytes, money in dollars, and an empty optional as null.
///
///   JsonValue run = JsonValue::object({{"name", name}, {"spark_seconds", time}, {"warnings", warnings}});
///   run.set("stages", JsonValue::array());
class JsonValue {
 public:
  using Member = std::pair<std::string_view, JsonValue>;

  JsonValue();  ///< null
  JsonValue(bool value);
  JsonValue(std::int64_t value);
  JsonValue(double value);  ///< Throws std::logic_error unless it is finite.
  JsonValue(std::string value);
  JsonValue(std::string_view value);
  JsonValue(const char* value);
  JsonValue(Duration value);  ///< To the millisecond.
  JsonValue(Bytes value);
  JsonValue(Usd value);  ///< To the millionth.
  template <std::integral T>
  JsonValue(T value) : JsonValue(static_cast<std::int64_t>(value)) {}
  template <class T>
  JsonValue(const std::optional<T>& value) : JsonValue(value ? JsonValue(*value) : JsonValue()) {}
  template <class T>
  JsonValue(const std::vector<T>& items) : JsonValue(array()) {
    for (const T& item : items) push(item);
  }

  JsonValue(const JsonValue& other);
  JsonValue(JsonValue&& other) noexcept;
  JsonValue& operator=(const JsonValue& other);
  JsonValue& operator=(JsonValue&& other) noexcept;
  ~JsonValue();

  static JsonValue object(std::initializer_list<Member> members = {});
  static JsonValue array(std::initializer_list<JsonValue> items = {});
  static JsonValue rounded(double value, int decimals);

  /// Adds a member to an object, or replaces it. Members keep their order.
  JsonValue& set(std::string_view key, JsonValue value);
  /// As set(), for a key that the object is known to lack. It takes no search.
  JsonValue& add(std::string_view key, JsonValue value);
  JsonValue& push(JsonValue item);
  /// An object's member, or null.
  const JsonValue* find(std::string_view key) const;
  /// Calls `edit` with every string in it but the keys, after the key that it stands under. `key` is this
  /// value's own.
  void edit_texts(const std::function<void(std::string_view, std::string&)>& edit, std::string_view key = "");

  /// Indented, and ending in a line break. Broken UTF-8 becomes U+FFFD.
  std::string dump() const;
  /// On one line, with no line break.
  std::string dump_compact() const;

 private:
  enum class Kind : std::uint8_t { null, boolean, integer, real, text, array, object };
  friend struct JsonWriter;

  Kind kind_ = Kind::null;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
  std::vector<std::string> keys_;  ///< Beside items_, in an object.
  std::vector<JsonValue> items_;
};

/// The text as a JSON string, in quotes.
std::string json_string(std::string_view text);

}  // namespace gluesim
