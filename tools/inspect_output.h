#pragma once

#include <cstddef>
#include <utility>

#include "models/glue/catalogue.h"
#include "models/recording/recording.h"
#include "models/workload/workload.h"
#include "tools/command.h"

namespace gluesim::cli {

/// Both print their answer and warnings. Text has at most `most_rows` stages, and JSON all.
void inspect_run(const recording::Recording& run, const glue::Catalogue& catalogue, Format format,
                 std::size_t most_rows);
void inspect_scenario(const workload::Workload& workload, Format format, std::size_t most_rows);

/// Freeing a large log's model piece by piece would take a tenth of the command's time. The pointer keeps it
/// from counting as a leak.
template <class T, class... Parts>
const T& keep_until_exit(Parts&&... parts) {
  static const T* volatile kept = nullptr;
  kept = new T(std::forward<Parts>(parts)...);
  return *kept;
}

}  // namespace gluesim::cli
