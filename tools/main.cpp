#include <malloc.h>

#include "tools/program.h"

namespace {

/// A sweep builds and drops a plan for each configuration. Handing that memory back to the kernel each time
/// took two thirds of a large sweep.
void keep_freed_memory() {
  constexpr int mebibyte = 1 << 20;
  mallopt(M_MMAP_THRESHOLD, 32 * mebibyte);  // The most that glibc allows.
  mallopt(M_TRIM_THRESHOLD, 512 * mebibyte);
  mallopt(M_TOP_PAD, 64 * mebibyte);
}

}  // namespace

int main(int argc, char** argv) {
  keep_freed_memory();
  return gluesim::cli::run_program({argv + 1, argv + argc});
}
