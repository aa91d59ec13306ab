#include "python/long_call.h"

#include <atomic>
#include <chrono>
#include <exception>
#include <string>
#include <thread>

#include "models/base/progress.h"

namespace gluesim::python {
namespace {

namespace nb = nanobind;

std::atomic<int> calls_under_way = 0;
/// The thread that is ending the interpreter, whose exit handlers may still make calls. Zero before that.
std::atomic<unsigned long> closing_thread = 0;

void refuse_if_closing() {
  if (closing_thread == 0 || closing_thread == PyThread_get_thread_ident()) return;
  PyErr_SetNone(PyExc_SystemExit);  // It ends a thread in silence.
  throw nb::python_error();
}

void take_gil(PyThreadState* thread) {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    // Once the interpreter has ended, Python before 3.14 unwinds a thread that asks. That would abort.
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

}  // namespace

void long_call(nb::handle show, const std::function<void()>& work) {
  refuse_if_closing();
  PyThreadState* thread = nullptr;
  std::exception_ptr raised, failed;
  bool shown = false;
  Progress progress([&] {
    take_gil(thread);
    try {
      refuse_if_closing();
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (const std::string line = progress.line(); !line.empty() && !show.is_none()) {
        shown = true;
        show(line.c_str());
      }
    } catch (const std::exception&) {
      raised = std::current_exception();
      progress.stop();
    }
    thread = PyEval_SaveThread();
  });

  ++calls_under_way;
  thread = PyEval_SaveThread();
  try {
    const Ambient watched(&progress);
    work();
  } catch (...) {
    failed = std::current_exception();
  }
  take_gil(thread);
  --calls_under_way;

  if (shown) show("");
  if (raised) std::rethrow_exception(raised);
  // Ctrl-C also reaches the AWS CLI, whose failure is then not the news.
  if (failed && PyErr_CheckSignals() != 0) throw nb::python_error();
  if (failed) std::rethrow_exception(failed);
}

void end_long_calls() {
  closing_thread = PyThread_get_thread_ident();
  const nb::gil_scoped_release released;
  // A call that waits for standard input has no checkpoint to come to.
  const auto latest = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (calls_under_way > 0 && std::chrono::steady_clock::now() < latest)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

void forget_long_calls() { calls_under_way = 0; }

}  // namespace gluesim::python
