#pragma once

#include <functional>
#include <span>
#include <vector>

#include "models/base/for_each.h"
#include "models/fit/sample/steady_rates.h"
#include "models/glue/catalogue.h"
#include "models/recording/recording.h"
#include "models/workload/workload.h"

namespace gluesim::fit {

/// A model before fit_capacity(), and the run that its baseline and samples come from.
struct FittedRun {
  const recording::Recording* recording = nullptr;
  workload::Workload workload;
  Bytes input;                      ///< Of the sources that grow.
  std::vector<ColdTiming> timings;  ///< By StepId.
};

FittedRun fit_run(const recording::Recording& run, const glue::Catalogue& catalogue,
                  const workload::Config& known, const ForEach& for_each);

/// The run with the typical input, with what one log cannot show fitted from the others: how each
/// step's task time grows with concurrency and with data.
FittedRun combine(std::vector<FittedRun> runs, const glue::Catalogue& catalogue);

/// Gives `use` each run's position, and what combine() makes of all the other runs.
void leave_each_out(std::span<const FittedRun> runs, const glue::Catalogue& catalogue,
                    const ForEach& for_each, const std::function<void(std::size_t, FittedRun)>& use);

/// The other run's cluster, settings and amount of data, as a question to the base.
workload::Config as_question(const FittedRun& base, const FittedRun& other);

}  // namespace gluesim::fit
