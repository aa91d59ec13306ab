#include "models/base/note.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <array>

#include "models/base/lists.h"
#include "models/base/quantities.h"

namespace gluesim {
namespace {

struct Wording {
  std::string_view name;
  NoteLevel level;
  std::string_view words;
};

constexpr Wording wordings[] = {
#define NOTE(code, level, words) {#code, NoteLevel::level, words},
#include "models/base/note_codes.inc"
#undef NOTE
};

template <class T>
const T& shown(const T& fact) {
  return fact;
}
std::string shown(Duration fact) { return format_duration(fact); }
std::string shown(Bytes fact) { return format_size(fact); }

}  // namespace

std::string_view Note::name() const { return wordings[static_cast<int>(code)].name; }
NoteLevel Note::level() const { return wordings[static_cast<int>(code)].level; }

std::string_view Note::level_name() const {
  return level() == NoteLevel::info ? "info" : level() == NoteLevel::assumption ? "assumption" : "warning";
}

std::string Note::text() const {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (const Fact& fact : facts) std::visit([&](const auto& value) { values.push_back(shown(value)); }, fact);
  return (about.empty() ? "" : about + ": ") +
         (saved_text ? *saved_text : fmt::vformat(wordings[static_cast<int>(code)].words, values));
}

std::optional<Code> code_named(std::string_view name) {
  for (const Wording& wording : wordings) {
    if (wording.name == name) return static_cast<Code>(&wording - wordings);
  }
  return std::nullopt;
}

Notes& Notes::add(Note note) {
  add_once(notes_, std::move(note));
  return *this;
}

Notes& Notes::add(const Notes& more, std::string_view about) {
  for (Note note : more.notes_) {
    if (!about.empty()) note.about = std::string(about) + (note.about.empty() ? "" : ": ") + note.about;
    add(std::move(note));
  }
  return *this;
}

void Notes::remove(Code code) {
  std::erase_if(notes_, [&](const Note& note) { return note.code == code; });
}

bool Notes::has(Code code) const {
  return std::any_of(notes_.begin(), notes_.end(), [&](const Note& note) { return note.code == code; });
}

Notes Notes::of(NoteLevel level) const {
  Notes found;
  for (const Note& note : notes_) {
    if (note.level() == level || (level == NoteLevel::warning && note.level() == NoteLevel::gap))
      found.notes_.push_back(note);
  }
  return found;
}

std::vector<std::string> Notes::texts() const {
  std::vector<std::string> texts;
  for (const Note& note : notes_) texts.emplace_back() = note.text();
  return texts;
}

std::string spell_options(std::string text, OptionSpelling spelling) {
  constexpr std::string_view open = "‹", close = "›";
  for (std::size_t at = text.find(open); at != std::string::npos; at = text.find(open, at + 1)) {
    const std::size_t name = at + open.size(), end = text.find(close, name);
    const std::size_t name_end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_3", name);
    if (end == std::string::npos || name_end == name || (name_end != end && text[name_end] != '=')) continue;
    const std::size_t value = std::min(name_end + 1, end);
    text.replace(at, end + close.size() - at,
                 spelling(text.substr(name, name_end - name), text.substr(value, end - value)));
  }
  return text;
}

std::string spell_field(std::string_view key, std::string text, OptionSpelling spelling) {
  constexpr std::array<std::string_view, 14> names{
      "name", "job",   "subject", "label",         "input", "path",      "file",
      "id",   "stage", "action",  "critical_path", "cli",   "terraform", "cloudformation"};
  if (text.find("‹") == std::string::npos || std::count(names.begin(), names.end(), key) > 0) return text;
  return spell_options(std::move(text), spelling);
}

}  // namespace gluesim
