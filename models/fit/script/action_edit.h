#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "models/fit/script/outline.h"
#include "models/workload/step_ids.h"

namespace gluesim::fit {

using workload::StepIds;

/// Changes to one of production's actions. What they leave alone keeps its measured cost, for the rows that
/// now reach it.
class ActionEdit {
 public:
  /// What happens to one operator.
  struct Slot {
    workload::Work work;
    bool is_gone = false;
    double rows = 1;   ///< These three are factors: on the rows that a scan reads,
    double kept = 1;   ///< on the share that it keeps,
    double width = 1;  ///< and on the rows that it hands on.
    double more = 0;   ///< Rows from a union's new branches, over those that it hands on.
                       /// Of an aggregate, the sample's groups for each row, over production's.
    std::optional<double> sampled_groups;
    /// New operators after it, with their own rows. A shuffle_read stands for a new shuffle there: into
    /// `count` partitions if that is not zero.
    std::vector<workload::Work> added;
    bool is_changed = false;
  };

  ActionEdit(const Outline& production, StepIds& ids);

  /// To be changed.
  Slot& slot(Place place);
  /// This alone changes nothing.
  void note_groups(Place place, double ratio) { slots_[place.step][place.work].sampled_groups = ratio; }
  workload::Step& step(std::size_t position) { return action_.steps[position]; }
  /// Also frees the shuffles and sorts that only it needed.
  void drop(Place place);
  /// Steps that come before the action's own.
  std::vector<workload::Step> new_steps;

  /// The action with every change made. A step keeps its id, in its last part if it was cut.
  workload::Action finish() &&;

 private:
  struct Factor {
    double rows = 1, width = 1;
  };

  void free_shuffle(std::size_t writer);
  bool is_dropped(std::size_t position) const;
  std::pair<Factor, double> input_of(workload::Step& step) const;
  void follow_sorted_step(std::size_t sampling);
  void recount(std::size_t position);
  void cut_at_new_shuffles(workload::Step& step, std::vector<workload::Step>& steps);

  const Outline& outline_;
  StepIds& ids_;
  workload::Action action_;
  std::vector<std::vector<Slot>> slots_;
  std::map<workload::StepId, Factor> emitted_;
  std::set<workload::StepId> dropped_;
};

/// Takes out what refers to steps that the job no longer has, where that only orders or describes.
void forget_missing_steps(workload::Workload& job);

}  // namespace gluesim::fit
