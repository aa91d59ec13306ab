#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/answers/questions.h"
#include "tools/command.h"

namespace gluesim::cli {

/// Inputs that were read once, for many commands.
struct Loaded {
  glue::Catalogue catalogue;
  answers::Subject subject;
};

/// One run of a command. It owns the answer, and all that the answer points into.
struct Session {
  /// False for a caller that draws for itself, as Python does: nothing then goes to the terminal.
  bool draws = true;
  /// Stands in for reading the command's inputs, unless the command names another catalogue.
  std::shared_ptr<const Loaded> loaded;

  std::vector<std::shared_ptr<const void>> kept;
  answers::AnyAnswer answer;
  /// Where it does not draw: what would have gone to standard output, and the warnings.
  std::optional<std::string> output;
  std::vector<std::string> warnings;
};

/// That of the command which runs on this thread.
Session& session();

/// Gives the value the life of the answer.
template <class T>
const T& keep(T value) {
  const auto kept = std::make_shared<const T>(std::move(value));
  session().kept.push_back(kept);
  return *kept;
}

/// Calls `work` in the session. Whatever the user can mend comes out as an InputError.
void run_in(Session& current, const std::function<void()>& work);

/// The built-in catalogue, or that of --catalogue.
const glue::Catalogue& read_catalogue(const Arguments& arguments);
/// What the command's inputs describe.
const answers::Subject& recorded_subject(const Arguments& arguments, const glue::Catalogue& catalogue);
/// The same, with the script of --sample.
const answers::Subject& load_subject(const Arguments& arguments, const glue::Catalogue& catalogue);
/// The same, for a command that needs one job's tasks.
const whatif::LoadedJob& load_inputs(const Arguments& arguments, const glue::Catalogue& catalogue);

}  // namespace gluesim::cli
