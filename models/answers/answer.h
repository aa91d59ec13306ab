#pragma once

#include <functional>
#include <memory>

#include "models/answers/document.h"
#include "models/base/json_value.h"
#include "models/base/note.h"
#include "models/base/pieces.h"

namespace gluesim::answers {

/// One answer to one question. Each view of it is made when it is asked for, and a front end only draws it.
class Answer {
 public:
  virtual ~Answer() = default;

  Notes notes;
  Notes stated;                      ///< Further notes, which the document states in its own way.
  bool met = true;                   ///< False when a check fails, or nothing meets the goal.
  std::optional<std::string> error;  ///< An input could not be used, though the rest is answered.
  bool is_only_error = false;        ///< A terminal then needs no document around it.
  std::vector<std::string> saved;    ///< The files that answering wrote.

  /// Gives `write` the JSON, with "notes", in one piece or several.
  virtual void write_json(OptionSpelling spelling, const std::function<void(std::string_view)>& write) const;
  /// The JSON's members, but for "notes" and any that write_json() streams. Options are not yet spelled.
  virtual JsonValue figures() const = 0;
  virtual Document document() const = 0;
  virtual Table table() const { return {}; }
  virtual std::string junit(OptionSpelling /*spelling*/) const { return {}; }

 protected:
  JsonValue json(OptionSpelling spelling) const;
};

using AnyAnswer = std::unique_ptr<const Answer>;

/// An answer that is a file for another program.
struct File {
  std::string content;
  Notes notes;
};

/// One that may be too large to hold.
struct LongFile {
  std::function<void(const WritePiece&)> write;
  Notes notes;
};

}  // namespace gluesim::answers
