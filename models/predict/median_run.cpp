#include "models/predict/median_run.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "models/base/statistics.h"
#include "models/predict/range.h"

namespace gluesim::predict {
namespace {

/// Odd, and fewer for a large job, since a sweep pays for them at every point.
std::size_t draws_for(std::size_t tasks) {
  constexpr std::size_t fewest = 5, most = 15, tasks_in_all = 300'000;
  return std::clamp(tasks_in_all / (tasks + 1), fewest, most) | 1;
}

}  // namespace

sim::Run median_run(sim::Run lucky, const sim::TaskGraph& graph, const glue::Cluster& cluster,
                    Deployment& deployment, bool keep_timeline) {
  // The recorded run has the mishaps that it really had.
  if (deployment.is_recorded_run || !has_mishaps(cluster)) return lucky;
  const std::size_t tasks = std::accumulate(graph.counts.begin(), graph.counts.end(), std::size_t{0});
  const sim::Cluster unlucky = draw_mishaps(deployment, cluster, lucky.end, 0);
  const double expected = unlucky.failures.executor_losses_per_second * to_seconds(executor_time(lucky)) +
                          unlucky.failures.task_rate * static_cast<double>(tasks);
  // Mishaps come independently, so a run has none with the chance exp(-expected).
  if (expected < std::numbers::ln2) return lucky;

  std::vector<std::tuple<bool, double, Time, std::uint64_t>> ranked;
  std::vector<sim::Run> runs;
  for (std::uint64_t seed = 0; seed < draws_for(tasks); ++seed) {
    const sim::Run& run = runs.emplace_back(sim::simulate(graph, unlucky, {.seed = seed}));
    const glue::Bill bill = glue::bill(cluster, run.end, billed_executor_time(run), std::nullopt);
    ranked.emplace_back(run.aborted, bill.dpu_seconds, run.end, seed);
  }
  const auto [aborted, dpu_seconds, end, seed] = median(std::move(ranked));
  if (aborted) {
    deployment.notes.add(Code::mostly_aborted);
    return lucky;
  }
  return keep_timeline ? sim::simulate(graph, unlucky, {.keep_timeline = true, .seed = seed})
                       : std::move(runs[seed]);
}

}  // namespace gluesim::predict
