#pragma once

#include <string>
#include <string_view>
#include <thread>

#include "models/answers/questions.h"
#include "models/base/progress.h"
#include "tools/command.h"
#include "tools/session.h"

namespace gluesim::cli {

/// Call it first, on the main thread. Ctrl-C then ends the program on that thread, which write_file() relies
/// on.
void handle_signals();

/// Writes a result to standard output as it is, so escape users' text first. A full disk is an InputError.
void print(std::string_view text);

/// Draws the answer in the format that was asked for, into a file in one step or to standard output for "-".
/// Its warnings go to standard error.
Status show(answers::AnyAnswer answer, const Arguments& arguments, const std::string& path = "-");
Status save(const answers::File& file, const std::string& path);
Status save(const answers::LongFile& file, const std::string& path);

/// One line on standard error, escaped for the terminal.
void note(std::string_view message);

/// While it lives, the work on this thread shows where it stands on standard error, if that is a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

 private:
  Progress progress_;
  Ambient<Progress> watched_{&progress_};
  std::thread painter_;
};

}  // namespace gluesim::cli
