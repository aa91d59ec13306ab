#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/base/units.h"

namespace gluesim {

/// What an answer assumes or warns of. Each has its level and its words in note_codes.inc.
enum class Code : std::uint16_t {
#define NOTE(code, level, words) code,
#include "models/base/note.h"
#include "models/base/note_codes.inc"
#undef NOTE
};

/// A gap is a warning that a log lacks events.
enum class NoteLevel : std::uint8_t { info, assumption, warning, gap };

struct Note {
  using Fact = std::variant<std::string, std::int64_t, double, Duration, Bytes>;

  Code code{};
  std::vector<Fact> facts;
  std::string about;                      ///< The file, place or job, where an answer covers several.
  std::optional<std::string> saved_text;  ///< A scenario file keeps a note's words in place of its facts.

  std::string_view name() const;
  NoteLevel level() const;
  /// "info", "assumption" or "warning".
  std::string_view level_name() const;
  /// For people only. Logic reads the code and the facts.
  std::string text() const;
  bool operator==(const Note&) const = default;
};

std::optional<Code> code_named(std::string_view name);

/// Each note once, in the order that they were made.
class Notes {
 public:
  template <class... Facts>
  Notes& add(Code code, Facts&&... facts) {
    return add(Note{code, {fact(std::forward<Facts>(facts))...}});
  }
  Notes& add(Note note);
  Notes& add(const Notes& more, std::string_view about = "");
  void remove(Code code);
  void remove(const Note& note) { std::erase(notes_, note); }

  bool has(Code code) const;
  bool has(const Note& note) const { return std::count(notes_.begin(), notes_.end(), note) > 0; }
  Notes of(NoteLevel level) const;
  std::vector<std::string> texts() const;
  std::vector<std::string> assumptions() const { return of(NoteLevel::assumption).texts(); }
  std::vector<std::string> warnings() const { return of(NoteLevel::warning).texts(); }
  const std::vector<Note>& all() const { return notes_; }

 private:
  template <class T>
  static Note::Fact fact(const T& value) {
    if constexpr (std::is_convertible_v<T, std::string_view>)
      return std::string(value);
    else if constexpr (std::is_integral_v<T>)
      return static_cast<std::int64_t>(value);
    else
      return value;
  }

  std::vector<Note> notes_;
};

/// The library names an option as ‹data_scale› or ‹glue_version=5.0›, in notes, errors and any other text. A
/// front end gives each its own spelling, from the name and the value, which may be empty.
using OptionSpelling = std::string (*)(std::string_view name, std::string_view value);
std::string spell_options(std::string text, OptionSpelling spelling);
/// The same for a field of JSON or CSV. One that holds the user's own name for something stays as it is.
std::string spell_field(std::string_view key, std::string text, OptionSpelling spelling);

inline std::optional<std::string> text_of(const std::optional<Note>& note) {
  return note ? std::optional(note->text()) : std::nullopt;
}

}  // namespace gluesim
