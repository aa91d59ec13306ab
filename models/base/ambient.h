#pragma once

#include <utility>

namespace gluesim {

/// Makes an object the current one of its type on this thread, until the end of the scope. It is for what
/// surrounds a whole call, and would otherwise be a parameter of every function in it.
template <class T>
class Ambient {
 public:
  explicit Ambient(T* value) : before_(std::exchange(slot(), value)) {}
  Ambient(const Ambient&) = delete;
  Ambient& operator=(const Ambient&) = delete;
  ~Ambient() { slot() = before_; }

  /// Null where there is none.
  static T* current() { return slot(); }

 private:
  static T*& slot() {
    thread_local T* value = nullptr;
    return value;
  }

  T* before_;
};

}  // namespace gluesim
