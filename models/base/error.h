#pragma once

#include <stdexcept>

namespace gluesim {

/// Input or usage that cannot be used. The message names the file, the place, the cause and the mend.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace gluesim
