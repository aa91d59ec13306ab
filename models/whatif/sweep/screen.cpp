#include "models/whatif/sweep/screen.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "models/base/error.h"
#include "models/glue/question.h"
#include "models/platform/parallel.h"
#include "models/predict/deploy.h"

namespace gluesim::whatif {
namespace {

using workload::Config;

/// Assumed. It is well inside the margins by which a change must win.
constexpr double tolerated_error = 0.02;

/// Fewer workers, more, and a few of the largest type.
std::vector<Config> probes_for(const Yardstick& yardstick) {
  const Prediction& today = yardstick.today();
  const glue::Cluster& cluster = today.cluster;
  constexpr int far = 4, few = 3;
  std::vector<Config> sizes = {{.workers = std::max(few, cluster.workers / far)},
                               {.workers = std::min(far * cluster.workers, glue::max_workers)}};
  const glue::WorkerType* largest = nullptr;
  for (const glue::WorkerType& type : yardstick.catalogue().worker_types) {
    if (glue::is_alternative(type, cluster, yardstick.catalogue()) && (!largest || type.dpu > largest->dpu))
      largest = &type;
  }
  if (largest) sizes.push_back({.worker_type = largest->name, .workers = few});
  std::vector<Config> probes;
  for (const Config& size : sizes) {
    for (const bool scales : {false, true})
      probes.push_back(overlay(overlay(today.config, size), {.auto_scaling = scales}));
  }
  return probes;
}

}  // namespace

double screening_error(const glue::Bill& screened, const glue::Bill& whole) {
  return std::max(std::abs(Seconds(screened.wall_time) / whole.wall_time - 1),
                  std::abs(screened.dpu_seconds / whole.dpu_seconds - 1));
}

Screen::Screen(const Yardstick& yardstick) : yardstick_(yardstick) {
  if (predict::has_mishaps(yardstick.today().cluster)) return;
  auto abridged = predict::abridge(yardstick.workload(), yardstick.today().config, yardstick.catalogue());
  if (!abridged) return;
  abridged_ = std::move(*abridged);
  const std::vector<Config> probes = probes_for(yardstick);
  std::vector<std::optional<double>> errors(probes.size());
  for_each_index(probes.size(), [&](std::size_t i) {
    try {
      errors[i] = screening_error(yardstick.simulate(probes[i], false, false, &abridged_).bill,
                                  yardstick.simulate(probes[i], false).bill);
    } catch (const InputError&) {
      errors[i].reset();  // Glue has no such cluster.
    }
  });
  for (const bool scales : {false, true}) {
    std::optional<double> worst;
    for (std::size_t i = 0; i < probes.size(); ++i) {
      if (probes[i].auto_scaling == scales) worst = std::max(worst, errors[i]);
    }
    if (!worst || *worst > tolerated_error) continue;
    holds_[scales ? 1 : 0] = true;
    error_ = std::max(error_, *worst);
  }
}

const predict::Abridged* Screen::stand_in_for(const Config& config) const {
  if (!holds_[0] && !holds_[1]) return nullptr;
  const workload::Workload& job = yardstick_.workload();
  const glue::Cluster cluster =
      glue::resolve_cluster(yardstick_.catalogue(), job.baseline, overlay(job.changes, config));
  // A mishap in one round says nothing of the others.
  return holds_[cluster.auto_scaling ? 1 : 0] && !predict::has_mishaps(cluster) ? &abridged_ : nullptr;
}

}  // namespace gluesim::whatif
