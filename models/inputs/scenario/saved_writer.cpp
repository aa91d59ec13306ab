#include <fmt/format.h>

#include <map>
#include <utility>
#include <variant>

#include "models/base/json_value.h"
#include "models/inputs/scenario/saved_format.h"
#include "models/workload/saved_fields.h"

namespace gluesim::inputs::saved {
namespace {

using namespace workload::saved;

using Parts = std::vector<std::string>;

constexpr std::size_t line_width = 100;

/// On one line where that fits. Otherwise a line for each part, but short parts of a list share lines.
std::string enclose(const Parts& parts, char open, char close) {
  constexpr std::size_t short_part = 32;
  std::size_t width = 0;
  bool all_short = open == '[';
  for (const std::string& part : parts) {
    width += part.size() + 2;
    all_short = all_short && part.size() <= short_part;
  }
  if (width <= line_width) return fmt::format("{}{}{}", open, fmt::join(parts, ", "), close);

  std::string text(1, open);
  text.reserve(width + width / 4);
  std::size_t column = line_width;
  for (const std::string& part : parts) {
    const bool new_line = !all_short || column + part.size() > line_width;
    text += new_line ? "\n  " : " ";
    column = (new_line ? 0 : column) + part.size() + 2;
    std::string_view rest = part;
    for (std::size_t line = 0; (line = rest.find('\n') + 1) > 0; rest.remove_prefix(line))
      text.append(rest.substr(0, line)).append("  ");
    text.append(rest) += ',';
  }
  text.back() = '\n';
  text += close;
  return text;
}

std::string member(std::string_view key, const std::string& value) { return json_string(key) + ": " + value; }

struct AnyMember {
  template <class T>
  operator T() const {
    throw std::logic_error("only its type is asked for");
  }
};

template <class T, class... Members>
constexpr std::size_t member_count() {
  if constexpr (requires { T{AnyMember{}, Members{}...}; }) return member_count<T, AnyMember, Members...>();
  return sizeof...(Members);
}

/// A step's three groups are saved as their members, less the one that follows from its samples.
template <class T>
constexpr std::size_t saved_members = member_count<T>() +
                                      (std::is_same_v<T, Step>
                                           ? member_count<Shape>() + member_count<ShuffleOutput>() +
                                                 member_count<Recorded>() - 3 - 1
                                           : 0);

template <class T>
constexpr std::size_t field_count() {
  std::size_t count = 0;
  fields(Of<T>{}, [&count](auto...) { ++count; });
  return count;
}

/// Tells most values that are their default without writing both out.
template <class T>
bool is_plainly(const T& value, const T& usual) {
  if constexpr (requires { value.empty(); }) {
    return value.empty() && usual.empty();
  } else if constexpr (requires { value.has_value(); }) {
    return !value && !usual;
  } else if constexpr (std::is_scalar_v<T> || requires { value.count(); }) {
    return value == usual;
  }
  return false;
}

struct Writer {
  static std::string write(const std::string& text) { return json_string(text); }
  static std::string write(const Operators& operators) { return write(operators.names()); }
  static std::string write(Bytes size) { return write(size.count()); }
  static std::string write(Usd amount) { return write(amount.dollars); }
  static std::string write(Seconds rate) { return write(rate.count()); }

  static std::string write(Duration duration) {
    std::string seconds = fmt::format("{:.6f}", to_seconds(duration));
    seconds.erase(seconds.find_last_not_of('0') + 1);
    if (seconds.back() == '.') seconds.pop_back();
    return '"' + seconds + "s\"";
  }

  static std::string write(const Partitioning& partitioning) {
    Parts parts{member("rule", write(words(Of<Partitioning>{}).at(partitioning.index())))};
    std::visit([&parts](const auto& rule) { add_members(rule, parts); }, partitioning);
    return enclose(parts, '{', '}');
  }

  template <class T>
  static std::string write(const std::optional<T>& value) {
    return value ? write(*value) : "null";
  }

  template <class T>
  static std::string write(const std::vector<T>& items) {
    Parts parts;
    parts.reserve(items.size());
    for (const T& item : items) parts.push_back(write(item));
    return enclose(parts, '[', ']');
  }

  template <class Key, class T, class Order>
  static std::string write(const std::map<Key, T, Order>& values) {
    Parts parts;
    for (const auto& [key, value] : values) parts.push_back(write(key) + ": " + write(value));
    return enclose(parts, '{', '}');
  }

  template <class T>
  static std::string write(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return fmt::to_string(value);  // The shortest digits that read back to the same value.
    } else if constexpr (requires { words(Of<T>{}); }) {
      return write(words(Of<T>{}).at(static_cast<std::size_t>(value)));
    } else if constexpr (std::is_enum_v<T>) {
      return write(static_cast<std::int64_t>(value));
    } else {
      Parts parts;
      add_members(value, parts);
      return is_row<T> ? fmt::format("[{}]", fmt::join(parts, ",")) : enclose(parts, '{', '}');
    }
  }

  template <class T>
  static void add_members(const T& value, Parts& parts) {
    static_assert(saved_members<T> == field_count<T>(),
                  "this struct has a member that its table in saved_fields.h lacks");
    const T defaults{};
    fields(Of<T>{}, [&](const char* key, auto field, Bounds = {}) {
      add_member(key, std::invoke(field, value), is_row<T> ? nullptr : &std::invoke(field, defaults), parts);
    });
  }

  /// The words of the assumptions and of the warnings, and then the codes of both.
  static void add_member(const char* key, const Notes& notes, const Notes* /*usual*/, Parts& parts) {
    const Words none;
    Words codes;
    for (const auto& [list, level] :
         {std::pair("assumptions", NoteLevel::assumption), std::pair("warnings", NoteLevel::warning)}) {
      const Notes some = notes.of(level);
      add_member(list, some.texts(), &none, parts);
      for (const Note& note : some.all()) codes.emplace_back(note.name());
    }
    add_member(key, codes, &none, parts);
  }

  /// A row's values have no key and no default. An id is written even when it is the first.
  template <class T>
  [[gnu::noinline]] static void add_member(const char* key, const T& value, const T* usual, Parts& parts) {
    constexpr bool is_id = std::is_same_v<T, StepId> || std::is_same_v<T, SourceId>;
    if (usual != nullptr && !is_id && is_plainly(value, *usual)) return;
    std::string text = write(value);
    if (!usual) {
      parts.push_back(std::move(text));
    } else if (is_id || text != write(*usual)) {
      parts.push_back(member(key, text));
    }
  }
};

}  // namespace
}  // namespace gluesim::inputs::saved

namespace gluesim::inputs {

std::string to_scenario(workload::Workload workload, OptionSpelling spelling) {
  for (const Notes notes = std::exchange(workload.notes, {}); const Note& note : notes.all())
    workload.notes.add(
        {.code = note.code, .saved_text = spelling ? spell_options(note.text(), spelling) : note.text()});
  const workload::Config& recorded = workload.baseline.config;
  workload.changes =
      overlay({.worker_type = recorded.worker_type, .workers = recorded.workers}, workload.changes);
  saved::Parts parts{saved::member("scenario_version", fmt::to_string(saved::format_version))};
  saved::Writer::add_members(workload, parts);
  // This key tells a saved scenario from a written one.
  if (workload.actions.empty()) parts.push_back(saved::member("actions", "[]"));
  return saved::enclose(parts, '{', '}') + '\n';
}

}  // namespace gluesim::inputs
