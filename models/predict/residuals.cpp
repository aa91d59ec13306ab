#include "models/predict/residuals.h"

#include <algorithm>
#include <span>
#include <utility>

namespace gluesim::predict {

Residuals::Residuals(const spark::Plan& plan, sim::StageIndex stage) : sorter_(*plan.stages[stage].step) {
  const workload::Step& step = *plan.stages[stage].step;
  // A task this many times the mean holds a hot key, whose rows may cost more or less than others.
  constexpr double hot_ratio = 2.5;
  double sampled = 0;
  for (const std::size_t kind : {0, 1}) kinds_[kind].samples.reserve(sorter_.samples(kind));
  for (const workload::TaskSample& sample : step.recorded.samples) {
    sampled += sample.read.real();
    kind_of(sample.read.real()).samples.push_back(sample);
    if (sample.read > largest_.read) largest_ = sample;
  }
  workload::TaskSize sum;
  double seconds = 0, busy = 0;
  auto tasks = plan.counts_of(stage).begin();
  for (const workload::TaskSize& size : plan.sizes_of(stage)) {
    sum.read += size.read * *tasks;
    sum.files += size.files * *tasks;
    busy += size.read > 0 ? *tasks : 0;
    seconds += modelled_time(step.cost, size).count() * *tasks;
    kind_of(size.read).tasks += *tasks++;
  }
  const auto count = static_cast<double>(kinds_[0].tasks + kinds_[1].tasks);
  fixed_ = (step.cost.fixed + step.cost.per_file * (sum.files / count)).count();
  per_byte_ = sum.read > 0 ? std::max(0.0, seconds - fixed_ * count) / sum.read : 0;
  hot_task_ = hot_ratio * sum.read / std::max(1.0, busy);
  hot_sample_ = hot_ratio * sampled / std::max<double>(1, sorter_.samples(1));
  sized_ = sampled > 0 && sum.read > 0;
}

// A task takes the samples at its own position. Their excess is time, not a rate, so a longer task carries no
// more of it than they did.
double Residuals::next_factor(double read, double seconds, std::size_t count) {
  Kind& kind = kind_of(read);
  const std::size_t task = std::exchange(kind.seen, kind.seen + count);
  if (read > hot_task_ && largest_.read.real() > hot_sample_) return largest_.factor;
  const std::size_t first = task * kind.samples.size() / kind.tasks;
  const std::size_t last = std::max(first + 1, (task + 1) * kind.samples.size() / kind.tasks);
  double time = 0, excess = 0;
  for (const workload::TaskSample& sample : std::span(kind.samples).subspan(first, last - first)) {
    const double sample_time = sized_ ? fixed_ + per_byte_ * sample.read.real() : 1;
    time += sample_time;
    if (sample.read.real() <= hot_sample_) excess += sample_time * (sample.factor - 1);
  }
  const double base = sized_ ? std::max(time, seconds) : time;
  return base > 0 ? 1 + excess / base : 1;
}

}  // namespace gluesim::predict
