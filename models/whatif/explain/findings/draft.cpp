#include "models/whatif/explain/findings/draft.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

namespace gluesim::whatif::findings {
namespace {

using workload::Step;

double files_listed(const Draft& draft, const workload::Action& action) {
  double files = 0;
  for (const Step& step : action.steps) {
    if (const auto source = workload::source_of(step))
      files += static_cast<double>(draft.workload.source(*source).file_count());
  }
  return files;
}

/// Listing is the part of an action's planning that follows the number of files, in all its sources.
void replace_files(Draft& draft, workload::SourceId id, workload::FileGroup files) {
  std::map<workload::Action*, double> listed;
  for (const auto& [step, action] : draft.scans_of(id)) {
    even_out(*step);
    listed[action] = files_listed(draft, *action);
  }
  draft.workload.source(id).files = {files};
  for (const auto& [action, before] : listed) {
    const double factor = files_listed(draft, *action) / before;
    const double remains = 1 - action->planning_growth * (1 - factor);
    action->planning = scaled(action->planning, remains);
    if (remains > 0) action->planning_growth *= factor / remains;
  }
}

}  // namespace

Draft::Draft(workload::Workload job) : workload(std::move(job)), ids_(workload) {
  for (std::size_t action = 0; action < workload.actions.size(); ++action) {
    const std::vector<Step>& steps = workload.actions[action].steps;
    for (std::size_t step = 0; step < steps.size(); ++step) {
      places_.push_back({steps[step].id, action, step});
      const auto* scan = steps[step].rule<workload::FileScan>();
      if (scan != nullptr) scans_.emplace_back(scan->source, steps[step].id);
    }
  }
  std::ranges::sort(places_, {}, &Place::id);
  std::ranges::stable_sort(scans_, {}, &decltype(scans_)::value_type::first);
}

const Draft::Place& Draft::place_of(workload::StepId id) const {
  const auto found = std::ranges::lower_bound(places_, id, {}, &Place::id);
  if (found == places_.end() || found->id != id) throw std::out_of_range("the draft has no such step");
  return *found;
}

Step& Draft::step(workload::StepId id) {
  const Place& place = place_of(id);
  return workload.actions[place.action].steps[place.step];
}

void Draft::add_step(Step step, workload::StepId beside) {
  const std::size_t action = place_of(beside).action;
  std::vector<Step>& steps = workload.actions[action].steps;
  step.id = ids_.next();
  places_.push_back({step.id, action, steps.size()});  // Its id is above the others.
  steps.push_back(std::move(step));
}

std::vector<std::pair<Step*, workload::Action*>> Draft::scans_of(workload::SourceId source) {
  std::vector<std::pair<Step*, workload::Action*>> scans;
  for (auto scan = std::ranges::lower_bound(scans_, source, {}, &decltype(scans_)::value_type::first);
       scan != scans_.end() && scan->first == source; ++scan) {
    if (!step(scan->second).rule<workload::FileScan>()) continue;
    scans.emplace_back(&step(scan->second), &workload.actions[place_of(scan->second).action]);
  }
  return scans;
}

void even_out(Step& step) {
  if (step.recorded.samples.empty()) return;
  double read = 0, weighted = 0, plain = 0;
  for (const workload::TaskSample& sample : step.recorded.samples) {
    read += sample.read.real();
    weighted += sample.read.real() * sample.factor;
    plain += sample.factor;
  }
  // The samples stay, since their number says how much a map-side combine saved.
  const auto count = static_cast<double>(step.recorded.samples.size());
  const workload::TaskSample mean{Bytes::nearest(read / count),
                                  static_cast<float>(read > 0 ? weighted / read : plain / count)};
  std::fill(step.recorded.samples.begin(), step.recorded.samples.end(), mean);
}

void share_work(Step& step, std::int64_t before, std::int64_t after) {
  even_out(step);
  step.recorded.rule_fits = true;
  // Where no sizes are known, a task's whole time stands in the fixed term.
  const workload::TaskCost& cost = step.cost;
  const Seconds by_size = cost.per_read_byte * step.read.bytes.real() +
                          (cost.per_record + cost.udf_per_record) * step.read.records;
  if (by_size == Seconds{}) step.cost.fixed *= static_cast<double>(before) / static_cast<double>(after);
}

void scale_rates(Step& step, double factor) {
  for (const workload::CostTerm& term : workload::cost_terms) step.cost.*term.rate *= factor;
}

void skip(Step& step) {
  step = Step{.id = step.id,
              .name = step.name,
              .shape = {.role = step.shape.role, .job = step.shape.job, .after = step.shape.after}};
}

void spread_hot_keys(Step& step) {
  auto* shuffle = step.rule<workload::ShuffleRead>();
  if (shuffle == nullptr) return;
  bool had_any = false;
  for (workload::ShuffleSide& side : shuffle->sides) {
    had_any = had_any || !side.hot_keys.empty();
    side.hot_keys.clear();
  }
  if (had_any) even_out(step);
}

void rewrite_files(Draft& draft, workload::SourceId id, std::int64_t count) {
  workload::Source& source = draft.workload.source(id);
  if (source.files.empty()) return;
  if (source.is_table()) source.row_group_size = workload::usual_row_group_size;
  source.deletes = {};
  replace_files(draft, id, {source.total_size() / count, count});
  for (const auto& scan : draft.scans_of(id)) scan.first->recorded.rule_fits = true;
}

void prune(Draft& draft, workload::SourceId id, double share) {
  workload::Source& source = draft.workload.source(id);
  if (source.files.empty() || source.partition_filter) return;
  source.partition_filter = true;
  const auto count = std::max<std::int64_t>(1, std::llrint(static_cast<double>(source.file_count()) * share));
  replace_files(draft, id, {source.total_size() * share / count, count});
  for (const auto& scan : draft.scans_of(id)) {
    Step& step = *scan.first;
    step.read = scaled(step.read, share);
    // Python sees the rows that pass the filter, and as many pass as before.
    step.cost.udf_per_record /= share;
  }
}

workload::Volume scaled(workload::Volume volume, double factor) {
  return {volume.bytes * factor, volume.records * factor};
}

Duration scaled(Duration duration, double factor) { return from_seconds(to_seconds(duration) * factor); }

}  // namespace gluesim::whatif::findings
