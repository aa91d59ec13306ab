#pragma once

#include <string>

#include "models/base/error.h"

namespace gluesim::testing {

/// The message of the InputError that the call throws. Empty if it throws none.
template <class Call>
std::string refusal(Call call) {
  try {
    call();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

}  // namespace gluesim::testing
