#include <gtest/gtest.h>

#include "models/fit/cost/several_runs.h"
#include "models/inputs/scenario/scenario_file.h"
#include "models/platform/parallel.h"
#include "tests/support/lab.h"

namespace gluesim::fit {
namespace {

std::string saved(const workload::Workload& job) { return inputs::to_scenario(job, nullptr); }

std::vector<recording::Recording> runs_of(const std::string& job, const std::vector<std::string>& clusters) {
  std::vector<recording::Recording> runs;
  runs.reserve(clusters.size());
  for (const std::string& cluster : clusters)
    runs.push_back(testing::lab_run(std::string(job).append("/").append(cluster)));
  return runs;
}

TEST(SeveralRuns, AParallelFitIsTheSameFit) {
  const auto runs = runs_of("star_join", {"G.1Xx5", "G.1Xx3"});
  EXPECT_EQ(saved(fit(runs, glue::built_in_catalogue(), {}, on_all_cores())), saved(fit(runs)));
}

TEST(SeveralRuns, LeavingOneOutIsCombiningTheOthers) {
  const glue::Catalogue& catalogue = glue::built_in_catalogue();
  for (const std::string job : {"gzip_csv", "window_dedup"}) {
    const auto runs = runs_of(job, {"G.1Xx10-data2", "G.1Xx3", "G.1Xx5", "G.1Xx10"});
    std::vector<FittedRun> fitted;
    fitted.reserve(runs.size());
    for (const recording::Recording& run : runs) fitted.push_back(fit_run(run, catalogue, {}, in_order));
    std::size_t models = 0;
    leave_each_out(fitted, catalogue, in_order, [&](std::size_t left_out, const FittedRun& model) {
      std::vector<FittedRun> others = fitted;
      others.erase(others.begin() + static_cast<std::ptrdiff_t>(left_out));
      EXPECT_EQ(saved(model.workload), saved(combine(others, catalogue).workload)) << job << left_out;
      ++models;
    });
    EXPECT_EQ(models, runs.size());
  }
}

}  // namespace

}  // namespace gluesim::fit
