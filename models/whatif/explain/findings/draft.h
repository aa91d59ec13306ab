#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "models/workload/step_ids.h"
#include "models/workload/workload.h"

/// Edits to a Workload. Each changes what it finds, so that several can be made to one draft.
namespace gluesim::whatif::findings {

/// A copy of a job, to edit and simulate again. Edits move and remove no steps or actions.
class Draft {
 public:
  explicit Draft(workload::Workload job);

  workload::Workload workload;

  workload::Step& step(workload::StepId id);
  /// Gives the step an id, and puts it last in the action of `beside`. References to that action's steps end.
  void add_step(workload::Step step, workload::StepId beside);
  /// The steps that scan a source and the actions that they are in, less scans that an edit has replaced.
  std::vector<std::pair<workload::Step*, workload::Action*>> scans_of(workload::SourceId source);

 private:
  struct Place {
    workload::StepId id{};
    std::size_t action = 0, step = 0;
  };
  const Place& place_of(workload::StepId id) const;

  workload::StepIds ids_;
  /// Sorted lists, which are much quicker to copy than trees.
  std::vector<Place> places_;
  std::vector<std::pair<workload::SourceId, workload::StepId>> scans_;
};

/// Forgets which recorded tasks were large or slow, and keeps their sum.
void even_out(workload::Step& step);

/// Prepares a step that ran `before` tasks to share the same work among `after`.
void share_work(workload::Step& step, std::int64_t before, std::int64_t after);

/// Makes what a step does with its data take `factor` times as long. Each task's fixed cost stays.
void scale_rates(workload::Step& step, double factor);

/// Leaves a step with no work.
void skip(workload::Step& step);

/// Spreads the rows of hot keys over all reducers.
void spread_hot_keys(workload::Step& step);

/// The same bytes, in `count` files of one size, with no delete files. Listing follows the number of files.
void rewrite_files(Draft& draft, workload::SourceId id, std::int64_t count);

/// A source's scans read only this share of its files, and emit what they did before.
void prune(Draft& draft, workload::SourceId id, double share);

Duration scaled(Duration duration, double factor);
workload::Volume scaled(workload::Volume volume, double factor);

}  // namespace gluesim::whatif::findings
