#include "tools/console.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <system_error>
#include <utility>

#include "models/base/escape.h"
#include "models/platform/files.h"
#include "tools/render/document.h"

namespace gluesim::cli {
namespace {

/// The process has one standard error, so its state is global too.
struct ErrorStream {
  std::mutex lock;
  std::condition_variable ended;
  bool wants_progress = true, shows_progress = false;

  void write(const std::string& text) {
    std::fputs((shows_progress ? "\r\x1b[K" + text : text).c_str(), stderr);
    shows_progress = false;
  }
} errors;

void warn(const Notes& notes) {
  for (std::string& warning : notes.warnings()) {
    note("warning: " + warning);
    session().warnings.push_back(std::move(warning));
  }
}

pthread_t main_thread;

void end_on_main_thread(int signal) {
  if (pthread_equal(pthread_self(), main_thread) == 0) {
    pthread_kill(main_thread, signal);
    return;
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void handle_signals() {
  main_thread = pthread_self();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup a signal is ignored, and should stay so.
    if (std::signal(signal, end_on_main_thread) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A file past its size limit is then an error like a full disk.
}

void print(std::string_view text) {
  if (Session& current = session(); !current.draws) {
    (current.output ? *current.output : current.output.emplace()).append(text);
    return;
  }
  const std::lock_guard guard(errors.lock);
  // What goes to a terminal, or to a pager, must not be drawn over.
  struct stat output {};
  if (fstat(STDOUT_FILENO, &output) != 0 || !S_ISREG(output.st_mode)) errors.wants_progress = false;
  errors.write("");
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) std::_Exit(128 + SIGPIPE);  // The reader has all that it wants, as `head` does.
  throw InputError("cannot write to standard output: " + std::generic_category().message(errno));
}

void note(std::string_view message) {
  if (const Session* current = Ambient<Session>::current(); current != nullptr && !current->draws) return;
  const std::lock_guard guard(errors.lock);
  errors.write(escape_terminal(spell_options(std::string(message), as_flag)) + '\n');
}

Status save(const answers::File& file, const std::string& path) {
  return save(answers::LongFile{[&](const WritePiece& write) { write(file.content); }, file.notes}, path);
}

Status save(const answers::LongFile& file, const std::string& path) {
  warn(file.notes);
  const auto write = [&](const WritePiece& sink) {
    file.write([&](std::string_view piece) {
      checkpoint();
      sink(piece);
    });
  };
  path == "-" ? write(print) : write_file(path, write);
  return Status::done;
}

Status show(answers::AnyAnswer given, const Arguments& arguments, const std::string& path) {
  const answers::Answer& answer = *(session().answer = std::move(given));
  if (!session().draws && path == "-") {
    warn(answer.notes);
    return Status::done;
  }
  const Format format = arguments.format;
  answers::File file{.notes = answer.notes};
  if (format == Format::json || format == Format::csv) file.notes.add(answer.stated);
  if (format == Format::json) {
    answer.write_json(as_flag, [&](std::string_view piece) {
      file.content += piece;
      if (path == "-") save(std::exchange(file, {}), path);
    });
  } else if (format == Format::csv) {
    const answers::Table table = answer.table();
    if (table.rows.empty() && !table.why_empty.empty()) note(table.why_empty);
    file.content = draw_csv(table);
  } else if (format != Format::text || !answer.is_only_error) {
    file.content = format == Format::junit ? answer.junit(as_flag) : draw(answer.document(), format);
  }
  save(file, path);
  for (const std::string& saved : answer.saved) note("Saved " + saved);
  if (answer.error && session().draws) throw InputError(*answer.error);
  return answer.met ? Status::done : Status::not_met;
}

ProgressLine::ProgressLine() {
  if (isatty(STDERR_FILENO) == 0) return;
  painter_ = std::thread([this] {
    std::unique_lock guard(errors.lock);
    while (!errors.ended.wait_for(guard, std::chrono::milliseconds(100),
                                  [] { return !errors.wants_progress; })) {
      const std::string line = progress_.line();
      errors.write(line);
      errors.shows_progress = !line.empty();
    }
    errors.write("");
  });
}

ProgressLine::~ProgressLine() {
  if (!painter_.joinable()) return;
  {
    const std::lock_guard guard(errors.lock);
    errors.wants_progress = false;
  }
  errors.ended.notify_one();
  painter_.join();
}

}  // namespace gluesim::cli
