#include "models/base/json_value.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace gluesim {

struct JsonWriter {
  using Ordered = nlohmann::ordered_json;

  static Ordered convert(const JsonValue& value) {
    using Kind = JsonValue::Kind;
    switch (value.kind_) {
      case Kind::null:
        return nullptr;
      case Kind::boolean:
        return value.integer_ != 0;
      case Kind::integer:
        return value.integer_;
      case Kind::real:
        return value.real_;
      case Kind::text:
        return value.text_;
      case Kind::array: {
        Ordered::array_t items;
        items.reserve(value.items_.size());
        for (const JsonValue& item : value.items_) items.push_back(convert(item));
        return items;
      }
      case Kind::object:
        break;
    }
    Ordered::object_t members;
    members.reserve(value.keys_.size());
    for (std::size_t i = 0; i < value.keys_.size(); ++i) {
      members.emplace_back(value.keys_[i], convert(value.items_[i]));
    }
    return members;
  }

  static std::string dump(const JsonValue& value, int indent) {
    return convert(value).dump(indent, ' ', /*ensure_ascii=*/true, Ordered::error_handler_t::replace);
  }
};

JsonValue::JsonValue() = default;
JsonValue::JsonValue(bool value) : kind_(Kind::boolean), integer_(value ? 1 : 0) {}
JsonValue::JsonValue(std::int64_t value) : kind_(Kind::integer), integer_(value) {}
// Adding zero turns -0.0 into 0.0.
JsonValue::JsonValue(double value) : kind_(Kind::real), real_(value + 0.0) {
  if (!std::isfinite(value)) throw std::logic_error("a result is not a finite number");
}
JsonValue::JsonValue(std::string value) : kind_(Kind::text), text_(std::move(value)) {}
JsonValue::JsonValue(std::string_view value) : JsonValue(std::string(value)) {}
JsonValue::JsonValue(const char* value) : JsonValue(std::string(value)) {}
JsonValue::JsonValue(Duration value) : JsonValue(rounded(to_seconds(value), 3)) {}
JsonValue::JsonValue(Bytes value) : JsonValue(value.count()) {}
JsonValue::JsonValue(Usd value) : JsonValue(rounded(value.dollars, 6)) {}

JsonValue::JsonValue(const JsonValue& other) = default;
JsonValue::JsonValue(JsonValue&& other) noexcept = default;
JsonValue& JsonValue::operator=(const JsonValue& other) = default;
JsonValue& JsonValue::operator=(JsonValue&& other) noexcept = default;
JsonValue::~JsonValue() = default;

JsonValue JsonValue::object(std::initializer_list<Member> members) {
  JsonValue result;
  result.kind_ = Kind::object;
  result.keys_.reserve(members.size());
  result.items_.reserve(members.size());
  for (const Member& member : members) result.set(member.first, member.second);
  return result;
}

JsonValue JsonValue::array(std::initializer_list<JsonValue> items) {
  JsonValue result;
  result.kind_ = Kind::array;
  result.items_ = items;
  return result;
}

JsonValue JsonValue::rounded(double value, int decimals) {
  const double scale = std::pow(10.0, decimals);
  return std::round(value * scale) / scale;
}

JsonValue& JsonValue::set(std::string_view key, JsonValue value) {
  const auto found = std::find(keys_.begin(), keys_.end(), key);
  if (found == keys_.end()) return add(key, std::move(value));
  items_[found - keys_.begin()] = std::move(value);
  return *this;
}

JsonValue& JsonValue::add(std::string_view key, JsonValue value) {
  if (kind_ != Kind::object) throw std::logic_error("a key for JSON that is no object");
  keys_.emplace_back(key);
  items_.push_back(std::move(value));
  return *this;
}

JsonValue& JsonValue::push(JsonValue item) {
  if (kind_ != Kind::array) throw std::logic_error("push() on JSON that is no array");
  items_.push_back(std::move(item));
  return *this;
}

const JsonValue* JsonValue::find(std::string_view key) const {
  const auto found = std::find(keys_.begin(), keys_.end(), key);
  return found == keys_.end() ? nullptr : &items_[found - keys_.begin()];
}

void JsonValue::edit_texts(const std::function<void(std::string_view, std::string&)>& edit,
                           std::string_view key) {
  if (kind_ == Kind::text) edit(key, text_);
  for (std::size_t i = 0; i < items_.size(); ++i)
    items_[i].edit_texts(edit, kind_ == Kind::object ? keys_[i] : key);
}

std::string JsonValue::dump() const { return JsonWriter::dump(*this, 2) + '\n'; }
std::string JsonValue::dump_compact() const { return JsonWriter::dump(*this, -1); }

std::string json_string(std::string_view text) {
  // Most texts need no escape, and setting up the library's writer takes far longer than copying them.
  const auto is_plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  };
  if (!std::all_of(text.begin(), text.end(), is_plain)) return JsonValue(text).dump_compact();
  return std::string(1, '"').append(text) += '"';
}

}  // namespace gluesim
