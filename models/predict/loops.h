#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/glue/catalogue.h"
#include "models/spark/plan.h"
#include "sim/simulate.h"

/// A job that does the same again and again shows on a few rounds what a cluster would make of all. A round
/// is a stretch of actions that overlaps no other.
namespace gluesim::predict {

/// A round that stands for others too.
struct Repeat {
  std::uint32_t first_action = 0, last_action = 0;
  double times = 1;
};

struct Abridged {
  workload::Workload workload;
  std::vector<Repeat> repeats;
};

/// Keeps the first rounds, and one of each kind after them. Under `config` the whole then takes as
/// long as the job does. Nothing where that would not spare most of the work.
std::optional<Abridged> abridge(const workload::Workload& workload, const workload::Config& config,
                                const glue::Catalogue& catalogue);

double times_run(const spark::PlannedStage& stage, std::span<const Repeat> repeats);

/// Lengthens the run and its executors' lives by the rounds that were left out. The stages' spans stay.
void add_repeats(std::span<const Repeat> repeats, const spark::Plan& plan, sim::Run& run);

}  // namespace gluesim::predict
