// Nearly every change of bytes breaks JSON's syntax, and then tests only the JSON library. These hooks of
// libFuzzer change the values of a document, or of one line of a log, and keep it well formed.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <nlohmann/json.hpp>
#include <random>
#include <string>
#include <string_view>
#include <vector>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace {

using Json = nlohmann::ordered_json;
using Random = std::mt19937;

template <class List>
auto& one_of(List& list, Random& random) {
  return list[random() % list.size()];
}

void collect(Json& value, std::vector<Json*>& all) {
  all.push_back(&value);
  if (!value.is_structured()) return;
  for (Json& child : value) collect(child, all);
}

/// The JSON of an input: all of it, or else a random line.
class Document {
 public:
  Document(const std::uint8_t* data, std::size_t size, Random& random)
      : text_(reinterpret_cast<const char*>(data), size), length_(size) {
    if (parse() || text_.empty()) return;
    start_ = text_.rfind('\n', random() % size) + 1;
    length_ = std::min(text_.find('\n', start_), size) - start_;
    parse();
  }

  const std::vector<Json*>& values() const { return values_; }

  /// Returns its size, or zero where it does not fit.
  std::size_t write(std::uint8_t* data, std::size_t most) {
    text_.replace(start_, length_, root_.dump(-1, ' ', false, Json::error_handler_t::replace));
    if (text_.size() > most) return 0;
    std::memcpy(data, text_.data(), text_.size());
    return text_.size();
  }

 private:
  bool parse() {
    root_ = Json::parse(std::string_view(text_).substr(start_, length_), nullptr, /*allow_exceptions=*/false,
                        /*ignore_comments=*/true);
    if (root_.is_structured()) collect(root_, values_);
    return !values_.empty();
  }

  std::string text_;
  std::size_t start_ = 0, length_;
  Json root_;
  std::vector<Json*> values_;
};

Json edge_value(Random& random) {
  static const Json edges = Json::parse(R"([
      0, 1, 2, -1, 0.5, 1e-9, 1e-300, 1000, 1e6, 2147483647, 4294967296, 1e12, 1e15, 9007199254740991, 1e17,
      9223372036854775807, -9223372036854775808, 1e300, true, false, null, [], {}, [[]], [{}], "", " ", "0",
      "nan", "0 B", "1 B", "90 PB", "0s", "1ms", "8000h", "0%", "100%", "slots", "\u0000", "é"])");
  return one_of(edges, random);
}

/// Puts a child of `from` into `to`, if both are lists or both are objects.
bool graft(Json& to, const Json& from, Random& random) {
  if (!to.is_structured() || to.type() != from.type() || from.empty()) return false;
  const auto child = std::next(from.begin(), random() % from.size());
  Json copy = *child;
  if (to.is_array()) {
    to.insert(to.begin() + random() % (to.size() + 1), std::move(copy));
  } else {
    to[std::string(child.key())] = std::move(copy);
  }
  return true;
}

void mutate(Json& value, const Json& other, Random& random) {
  const bool gently = random() % 3 != 0;
  if (gently && value.is_string()) {
    std::string& text = value.get_ref<std::string&>();
    if (other.is_string() && random() % 2 == 0) {
      text = other.get<std::string>();
      return;
    }
    const std::size_t size = text.size();
    text.resize(size + 32);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
  } else if (gently && value.is_number_integer()) {
    const auto number = value.get<std::uint64_t>();
    const std::uint64_t near[] = {number + 1, number - 1, number / 2, number * 1000};
    value = static_cast<std::int64_t>(near[random() % std::size(near)]);
  } else if (gently && value.is_structured() && !value.empty()) {
    if (random() % 2 == 0) {
      value.erase(std::next(value.begin(), random() % value.size()));
    } else if (!graft(value, other, random)) {
      graft(value, value, random);
    }
  } else {
    value = random() % 4 == 0 ? Json(other) : edge_value(random);
  }
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  Random random(seed);
  if (random() % 8 == 0) return LLVMFuzzerMutate(data, size, most);
  Document document(data, size, random);
  if (document.values().empty()) return LLVMFuzzerMutate(data, size, most);
  mutate(*one_of(document.values(), random), *one_of(document.values(), random), random);
  const std::size_t written = document.write(data, most);
  return written > 0 ? written : LLVMFuzzerMutate(data, size, most);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                                 const std::uint8_t* second, std::size_t second_size,
                                                 std::uint8_t* out, std::size_t most, unsigned seed) {
  Random random(seed);
  Document to(first, first_size, random);
  const Document from(second, second_size, random);
  if (to.values().empty() || from.values().empty()) return 0;
  for (int tries = 0; tries < 1000; ++tries) {
    Json& host = *one_of(to.values(), random);
    const Json& donor = *one_of(from.values(), random);
    // Objects that start with the same key are mostly of one kind.
    const bool alike =
        !host.is_object() || !donor.is_object() || donor.empty() || host.contains(donor.begin().key());
    if (alike && graft(host, donor, random)) return to.write(out, most);
  }
  return 0;
}
