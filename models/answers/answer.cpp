#include "models/answers/answer.h"

namespace gluesim::answers {

JsonValue Answer::json(OptionSpelling spelling) const {
  JsonValue list = JsonValue::array();
  const Notes all = Notes(notes).add(stated);
  for (const Note& note : all.all())
    list.push(
        JsonValue::object({{"code", note.name()}, {"level", note.level_name()}, {"text", note.text()}}));
  JsonValue json = figures();
  json.set("notes", std::move(list)).edit_texts([&](std::string_view key, std::string& text) {
    text = spell_field(key, std::move(text), spelling);
  });
  return json;
}

void Answer::write_json(OptionSpelling spelling, const std::function<void(std::string_view)>& write) const {
  write(json(spelling).dump());
}

}  // namespace gluesim::answers
