#include "models/spark/task_time.h"

#include <algorithm>
#include <cmath>

#include "models/base/error.h"

namespace gluesim::spark {
namespace {

using workload::Step;
using workload::TaskCost;
using workload::TaskSample;

/// A task this many times the mean holds a hot key, whose rows may cost more or less than others.
constexpr double hot_ratio = 2.5;

/// Carries the recorded tasks' departures from the cost model over to other tasks.
class Residuals {
 public:
  Residuals(const Step& step, const StepTasks& tasks) : samples_(step.samples), tasks_(tasks.sizes.size()) {
    TaskSize sum;
    double seconds = 0;
    double busy = 0;
    for (const TaskSize& size : tasks.sizes) {
      sum.read += size.read;
      sum.files += size.files;
      busy += size.read > 0 ? 1 : 0;
      seconds += modelled_time(step.cost, size).count();
    }
    const auto count = static_cast<double>(tasks_);
    fixed_ = (step.cost.fixed + step.cost.per_file * (sum.files / count)).count();
    per_byte_ = sum.read > 0 ? std::max(0.0, seconds - fixed_ * count) / sum.read : 0;
    hot_task_ = hot_ratio * sum.read / std::max(1.0, busy);

    double sampled = 0;
    busy = 0;
    for (const TaskSample& sample : samples_) {
      sampled += sample.read.real();
      busy += sample.read > Bytes(0) ? 1 : 0;
      if (sample.read > largest_.read) largest_ = sample;
    }
    sized_ = sampled > 0 && sum.read > 0;
    hot_sample_ = hot_ratio * sampled / std::max(1.0, busy);
  }

  /// A task takes the samples at its own position. Their excess is time, not a rate, so a longer task
  /// carries no more of it than they did.
  double factor(std::size_t task, double read, double seconds) const {
    if (read > hot_task_ && largest_.read.real() > hot_sample_) return largest_.factor;
    const std::size_t first = task * samples_.size() / tasks_;
    const std::size_t last = std::max(first + 1, (task + 1) * samples_.size() / tasks_);
    double time = 0;
    double excess = 0;
    for (std::size_t i = first; i < last; ++i) {
      const double sample_read = samples_[i].read.real();
      const double sample_time = sized_ ? fixed_ + per_byte_ * sample_read : 1;
      time += sample_time;
      if (sample_read <= hot_sample_) excess += sample_time * (samples_[i].factor - 1);
    }
    const double base = sized_ ? std::max(time, seconds) : time;
    return base > 0 ? 1 + excess / base : 1;
  }

 private:
  const std::vector<TaskSample>& samples_;
  std::size_t tasks_;
  TaskSample largest_;
  bool sized_ = false;
  double fixed_ = 0, per_byte_ = 0, hot_task_ = 0, hot_sample_ = 0;
};

Duration bounded(double seconds) {
  // Keeps every sum of task times inside the engine's 64 bits.
  constexpr double most_seconds = 1e9;
  if (!(seconds <= most_seconds)) throw InputError("a task would run for over 30 years; ask for less data");
  return from_seconds(std::max(0.0, seconds));
}

}  // namespace

Seconds modelled_time(const TaskCost& cost, const TaskSize& size) {
  return cost.fixed + cost.per_file * size.files +
         (cost.per_read_byte + cost.fetch_wait_per_byte) * size.read +
         (cost.per_record + cost.udf_per_record) * size.records +
         cost.per_shuffle_block * size.shuffle_blocks + cost.per_shuffle_written_byte * size.shuffle_written +
         cost.per_output_byte * size.output + cost.per_output_file * size.output_files;
}

double remote_share(double executors) {
  // One executor's fetch wait is its disk's, so it is no basis for an infinite ratio.
  return 1 - 1 / std::max(2.0, executors);
}

Seconds append_task_times(const Step& step, const StepTasks& tasks, const Crowd& crowd,
                          std::vector<Duration>& durations) {
  TaskCost cost = step.cost;
  double slowdown = cost.growth == 0 ? 1 : std::pow(tasks.growth, cost.growth);
  if (step.concurrency > 0) {
    const double crowding = std::min(crowd.slots, static_cast<double>(tasks.sizes.size())) / step.concurrency;
    const double contention = std::pow(crowding, cost.contention);
    slowdown *= contention;
    cost.fetch_wait_per_byte *= std::pow(crowding, cost.fetch_contention) / contention *
                                remote_share(crowd.executors) / remote_share(crowd.recorded_executors);
  }
  Seconds fetch_wait{};
  const bool carried = !step.samples.empty() && !tasks.recorded;
  const auto residuals = carried ? std::optional(Residuals(step, tasks)) : std::nullopt;
  for (std::size_t i = 0; i < tasks.sizes.size(); ++i) {
    const double seconds = modelled_time(cost, tasks.sizes[i]).count();
    const double factor = carried          ? residuals->factor(i, tasks.sizes[i].read, seconds)
                          : tasks.recorded ? step.samples[i].factor
                                           : 1;
    durations.push_back(bounded(seconds * factor * slowdown));
    fetch_wait += cost.fetch_wait_per_byte * (tasks.sizes[i].read * slowdown);
  }
  return fetch_wait;
}

}  // namespace gluesim::spark
