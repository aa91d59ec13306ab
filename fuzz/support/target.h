#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "models/base/error.h"

namespace gluesim::fuzz {

/// Each target defines this. It may throw InputError; any other exception, like a crash, is a find.
void try_input(std::string_view input);

inline void expect(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "Does not hold: %s\n", claim);
  std::abort();
}

/// Whether one of a target's several parsers took the input.
template <class Parse>
bool accepts(const Parse& parse) {
  try {
    parse();
    return true;
  } catch (const InputError& error) {
    expect(*error.what() != '\0', "a refusal has a message");
    return false;
  }
}

/// The result of reading what gluesim itself wrote.
template <class Parse>
auto reopened(const Parse& parse) {
  try {
    return parse();
  } catch (const InputError& error) {
    std::fprintf(stderr, "What was saved does not open: %s\n", error.what());
    std::abort();
  }
}

}  // namespace gluesim::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): each program includes this file once.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gluesim::fuzz::accepts([&] { gluesim::fuzz::try_input({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
