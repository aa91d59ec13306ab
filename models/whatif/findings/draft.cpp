#include "models/whatif/findings/draft.h"

#include <algorithm>
#include <cmath>

namespace gluesim::whatif::findings {
namespace {

using workload::Step;

std::int64_t share_of(std::int64_t count, double share) {
  return std::max<std::int64_t>(1, std::llrint(static_cast<double>(count) * share));
}

/// Listing is the part of planning that follows the number of files.
void scale_listing(Draft& draft, std::uint32_t action, double factor) {
  workload::Action& planned = draft.workload.actions[action];
  const double remains = 1 - planned.planning_growth * (1 - factor);
  planned.planning = scaled(planned.planning, remains);
  if (remains > 0) planned.planning_growth *= factor / remains;
}

}  // namespace

Draft::Draft(workload::Workload job, workload::Config question)
    : workload(std::move(job)), config(std::move(question)) {
  for (std::size_t action = 0; action < workload.actions.size(); ++action) {
    const std::vector<Step>& steps = workload.actions[action].steps;
    for (std::size_t step = 0; step < steps.size(); ++step) places_[steps[step].id] = {action, step};
  }
}

Step& Draft::step(workload::StepId id) {
  const auto& [action, step] = places_.at(id);
  return workload.actions[action].steps[step];
}

workload::Source* Draft::scanned_by(workload::StepId id) {
  const auto* scan = std::get_if<workload::FileScan>(&step(id).partitioning);
  return scan != nullptr ? &workload.sources[static_cast<std::size_t>(scan->source)] : nullptr;
}

void even_out(Step& step) {
  if (step.samples.empty()) return;
  double read = 0, weighted = 0, plain = 0;
  for (const workload::TaskSample& sample : step.samples) {
    read += sample.read.real();
    weighted += sample.read.real() * sample.factor;
    plain += sample.factor;
  }
  // The samples stay, since their number says how much a map-side combine saved.
  const auto count = static_cast<double>(step.samples.size());
  const workload::TaskSample mean{Bytes::nearest(read / count),
                                  static_cast<float>(read > 0 ? weighted / read : plain / count)};
  std::fill(step.samples.begin(), step.samples.end(), mean);
}

void share_work(Step& step, std::int64_t before, std::int64_t after) {
  even_out(step);
  step.rule_fits = true;
  // Where no sizes are known, a task's whole time stands in the fixed term.
  const workload::TaskCost& cost = step.cost;
  const Seconds by_size = cost.per_read_byte * step.read.bytes.real() +
                          (cost.per_record + cost.udf_per_record) * step.read.records;
  if (by_size == Seconds{}) step.cost.fixed *= static_cast<double>(before) / static_cast<double>(after);
}

void skip(Step& step) {
  step = Step{.id = step.id, .name = step.name, .role = step.role, .job = step.job, .after = step.after};
}

void spread_hot_keys(Step& step) {
  auto* shuffle = std::get_if<workload::ShuffleRead>(&step.partitioning);
  if (shuffle == nullptr) return;
  bool had_any = false;
  for (workload::ShuffleSide& side : shuffle->sides) {
    had_any = had_any || !side.hot_keys.empty();
    side.hot_keys.clear();
  }
  if (had_any) even_out(step);
}

void rewrite_files(Draft& draft, std::uint32_t action, workload::StepId scan, std::int64_t count) {
  workload::Source* source = draft.scanned_by(scan);
  if (source == nullptr || source->files.empty()) return;
  scale_listing(draft, action, static_cast<double>(count) / static_cast<double>(source->file_count()));
  source->files = {{source->total_size() / count, count}};
  even_out(draft.step(scan));
  draft.step(scan).rule_fits = true;
}

void prune(Draft& draft, std::uint32_t action, workload::StepId scan, double share) {
  workload::Source* source = draft.scanned_by(scan);
  if (source == nullptr || source->files.empty()) return;
  Step& step = draft.step(scan);
  if (!source->partition_filter) {  // Several steps may scan one source.
    const std::int64_t count = share_of(source->file_count(), share);
    source->files = {{source->total_size() * share / count, count}};
    source->partition_filter = true;
  }
  scale_listing(draft, action, share);
  step.read = {step.read.bytes * share, step.read.records * share};
  // Python sees the rows that pass the filter, and as many pass as before.
  step.cost.udf_per_record /= share;
  even_out(step);
}

Duration scaled(Duration duration, double factor) { return from_seconds(to_seconds(duration) * factor); }

}  // namespace gluesim::whatif::findings
