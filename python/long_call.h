#pragma once

#include <nanobind/nanobind.h>

#include <functional>

namespace gluesim::python {

/// Calls `work`, which must not touch Python, with the GIL released. It stops, and throws what Python raised,
/// when a signal's handler or `show` raises. `show` is None, or is given each line of progress and then "".
void long_call(nanobind::handle show, const std::function<void()>& work);

/// For the interpreter's exit: ends the calls that daemon threads are in, before the library's statics go.
void end_long_calls();
/// For a forked child, which has none of its parent's threads.
void forget_long_calls();

}  // namespace gluesim::python
