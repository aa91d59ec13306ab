#pragma once

#include <span>
#include <string>
#include <vector>

#include "models/recording/recording.h"
#include "models/whatif/predict.h"

namespace gluesim::whatif {

struct BacktestRun {
  std::string path;
  Duration actual{};
  double data_scale = 1;  ///< Its input, over that of the model from the other runs.
  Prediction prediction;  ///< From the other runs alone, on this run's cluster, settings and input.
  double error = 0;       ///< Predicted over actual, less one.
  bool in_range = false;
};

/// Predicts each run from the others. Throws InputError for fewer than two whole runs of one job.
std::vector<BacktestRun> backtest(std::span<const recording::Recording> runs,
                                  const glue::Catalogue& catalogue = glue::built_in_catalogue());

}  // namespace gluesim::whatif
