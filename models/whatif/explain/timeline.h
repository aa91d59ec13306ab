#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "models/recording/totals.h"
#include "models/whatif/predict.h"

namespace gluesim::whatif {

/// What ran where, in one shape for a recorded run and a simulated one.
struct Timeline {
  struct Executor {
    Time arrived{}, left{};
    int slots = 1;
  };
  struct Stage {
    int id = 0;
    std::string name;
    std::int64_t tasks = 0;  ///< None for the driver's work.
    Time submitted{}, end{};
  };

  Time end{};
  std::vector<Executor> executors;
  std::vector<Stage> stages;  ///< Beside the plan's, or the recording's.
  std::span<const sim::Attempt> attempts;
  std::shared_ptr<const void> owner;  ///< Of the attempts.
};

/// The prediction must have its detail.
Timeline simulated_timeline(const Prediction& prediction);
Timeline recorded_timeline(const recording::Recording& run);

using recording::TaskTimes;

/// Beside timeline.stages.
std::vector<TaskTimes> task_times(const Timeline& timeline);

/// A quantity that rises and falls in steps, such as the tasks that are running, over periods that follow one
/// another from the start of the run. Changes may come in any order, and are not kept.
class Level {
 public:
  struct Period {
    double area = 0;  ///< In units times seconds.
    double last = 0;  ///< The level just before the period ends.
  };

  /// `ends` are in order, and must outlive it.
  explicit Level(std::span<const Time> ends) : ends_(ends), changes_(ends.size()) {}

  void change(Time at, double by);
  void hold(Time from, Time to, double amount) {
    change(from, amount);
    change(to, -amount);
  }
  /// Beside the ends.
  std::vector<Period> periods() const;

 private:
  struct Changes {
    double sum = 0;
    double ticks =
        0;  ///< Each times what is left of its period. Whole numbers, so their order does not matter.
  };

  std::span<const Time> ends_;
  std::vector<Changes> changes_;
};

std::vector<Level::Period> busy_slots(const Timeline& timeline, std::span<const Time> ends);
std::vector<Level::Period> live_slots(const Timeline& timeline, std::span<const Time> ends);

}  // namespace gluesim::whatif
