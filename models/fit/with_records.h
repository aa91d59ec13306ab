#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/for_each.h"
#include "models/fit/script/script_change.h"
#include "models/glue/catalogue.h"
#include "models/recording/run_records.h"
#include "models/recording/totals.h"
#include "models/workload/scenario.h"

/// Everything here throws InputError.
namespace gluesim::fit {

/// What a command's inputs say of one job.
struct LoadedJob {
  workload::Workload workload;
  std::vector<recording::Recording> recordings;   ///< None for a scenario.
  std::optional<recording::RunSummary> only_run;  ///< Where there is just one.
  std::vector<ScriptVersion> script;              ///< Where a sample gave the script. The last is `workload`.
  workload::CheckKeys for_check;
};

/// One model from a job's logs and whatever the records say of their runs. The first log is the baseline.
LoadedJob fit_job(std::vector<recording::Recording> logs, const recording::Records& records,
                  const glue::Catalogue& catalogue = glue::built_in_catalogue(),
                  const ForEach& for_each = in_order);

}  // namespace gluesim::fit
