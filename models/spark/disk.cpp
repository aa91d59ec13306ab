#include "models/spark/disk.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace gluesim::spark {
namespace {

/// For each stage, the end of the last action that reads its shuffle files. They are taken to be cleaned up
/// then, which in truth waits for the driver's garbage collector.
std::vector<Time> last_uses(const Plan& plan, const sim::Run& run) {
  std::vector<Time> last(plan.stages.size());
  Time action_end{};
  for (auto stage = static_cast<sim::StageIndex>(last.size()); stage-- > 0;) {
    if (stage + 1 == last.size() || plan.stages[stage + 1].action != plan.stages[stage].action)
      action_end = run.stages[stage].end;
    last[stage] = std::max(last[stage], action_end);
    for (const sim::StageIndex writer : plan.graph.stages[stage].shuffle_parents) {
      last[writer] = std::max(last[writer], action_end);
    }
  }
  return last;
}

/// How many executors there were at a time.
class Census {
 public:
  Census(const Hardware& hardware, const sim::Run& run) : hardware_(hardware) {
    if (!hardware.auto_scaling) return;
    for (const sim::ExecutorLife& life : run.executors) {
      arrivals_.push_back(life.arrived);
      departures_.push_back(life.left);
    }
    for (auto* times : {&arrivals_, &departures_}) std::sort(times->begin(), times->end());
  }

  int just_before(Time time) const {
    const auto so_far = [&](const std::vector<Time>& times) {
      return std::lower_bound(times.begin(), times.end(), time) - times.begin();
    };
    return hardware_.auto_scaling ? static_cast<int>(so_far(arrivals_) - so_far(departures_))
                                  : hardware_.executors;
  }

 private:
  const Hardware& hardware_;
  std::vector<Time> arrivals_, departures_;
};

/// By stage. Stages that run side by side fill one another's gaps, so only the most uneven of them adds more
/// than its mean.
std::vector<double> shuffle_on_fullest_disk(const Hardware& hardware, const Plan& plan, const sim::Run& run) {
  const Census census(hardware, run);
  std::vector<double> written(plan.stages.size());
  std::vector<std::tuple<Time, double, sim::StageIndex>> excesses;
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    double largest = 0, writers = 0, total = 0;
    auto count = plan.counts_of(stage).begin();
    for (const TaskSize& task : plan.sizes_of(stage)) {
      largest = std::max(largest, task.shuffle_written);
      writers += task.shuffle_written > 0 ? *count : 0;
      total += task.shuffle_written * *count++;
    }
    if (total <= 0) continue;
    const int executors = plan.stages[stage].executors;
    written[stage] = total / std::max(executors, census.just_before(run.stages[stage].end));
    // Tasks do not divide, so some executors have one more than others.
    const double fullest = std::max(largest, total / writers * std::ceil(writers / executors));
    excesses.emplace_back(run.stages[stage].first_launch, fullest - written[stage], stage);
  }
  std::sort(excesses.begin(), excesses.end());
  for (auto next = excesses.begin(); next != excesses.end();) {
    std::pair<double, sim::StageIndex> most{-1, 0};
    for (Time first_end = Time::max(); next != excesses.end() && std::get<Time>(*next) < first_end; ++next) {
      const auto [launch, excess, stage] = *next;
      first_end = std::min(first_end, run.stages[stage].end);
      most = std::max(most, {excess, stage});
    }
    written[most.second] += std::max(0.0, most.first);
  }
  return written;
}

/// In their order at one instant.
enum class Happening : std::uint8_t { stage_begins, stage_ends, files_go };

}  // namespace

Pressure disk_pressure(const Hardware& hardware, const Plan& plan, const sim::Run& run,
                       const MemoryEffects& effects, bool shuffle_on_s3) {
  const std::vector<Time> last = last_uses(plan, run);
  const std::vector<double> written =
      shuffle_on_s3 ? std::vector<double>(plan.stages.size()) : shuffle_on_fullest_disk(hardware, plan, run);
  const auto scratch_of = [&](sim::StageIndex stage) {
    return effects.scratch.empty() ? Scratch() : effects.scratch[stage];
  };
  const auto span_of = [&](sim::StageIndex stage) {
    return std::max(Duration(1), run.stages[stage].end - run.stages[stage].first_launch);
  };
  std::vector<std::tuple<Time, Happening, sim::StageIndex>> events;
  for (sim::StageIndex stage = 0; stage < plan.stages.size(); ++stage) {
    if (written[stage] <= 0 && scratch_of(stage).bytes <= 0) continue;
    const Time end = run.stages[stage].end;
    events.insert(events.end(), {{end - span_of(stage), Happening::stage_begins, stage},
                                 {end, Happening::stage_ends, stage},
                                 {last[stage], Happening::files_go, stage}});
  }
  std::stable_sort(events.begin(), events.end());

  Pressure highest{.limit = limit_of(workload::Capacity::disk, hardware, plan.settings.memory)};
  // A stage writes evenly from its first launch to its end.
  double shuffle = 0, rate = 0;
  Time now{};
  for (const auto& [time, happening, stage] : events) {
    shuffle += rate * to_seconds(time - std::exchange(now, time));
    const Scratch scratch = happening == Happening::stage_ends ? scratch_of(stage) : Scratch();
    constexpr double above_rounding = 1 + 1e-6;
    if (happening != Happening::stage_begins && shuffle + scratch.bytes > highest.need * above_rounding) {
      highest = {shuffle + scratch.bytes, highest.limit, stage,
                 scratch.bytes > shuffle ? "spill" : "shuffle files"};
      highest.is_spill = scratch.bytes > shuffle;
      highest.of_one_task = scratch.of_one_task > highest.need / 2;
    }
    if (happening == Happening::files_go) {
      shuffle -= written[stage];
    } else {
      rate += (happening == Happening::stage_begins ? 1 : -1) * written[stage] / to_seconds(span_of(stage));
    }
  }
  return highest;
}

}  // namespace gluesim::spark
