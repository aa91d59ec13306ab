#pragma once

#include <unordered_map>
#include <vector>

#include "models/spark/adaptive.h"
#include "models/spark/plan.h"
#include "models/spark/release_rules.h"

namespace gluesim::spark {

struct StepTasks {
  std::vector<TaskSize> sizes;
  std::vector<sim::TaskIndex> counts;  ///< Beside the sizes. See sim::TaskGraph::counts.
  double growth = 1;                   ///< Of the step's input.
  double emitted_growth = 1;
  Unfiltered unfiltered;
  bool switched = false;  ///< AQE made its join a broadcast.
  bool recorded = false;  ///< The tasks are the step's samples, one for one.
};

/// Carries sizes from step to step. Sizes never depend on timing, so this is all that AQE needs.
class StepPlanner {
 public:
  /// Sources without a scale keep their size. Both vectors must outlive the planner.
  StepPlanner(const std::vector<workload::Source>& sources, const std::vector<double>& scales,
              Entries entries = Entries::each_task, bool may_reorder = false)
      : sources_(sources), scales_(scales), entries_(entries), order_{may_reorder} {}

  /// What the step's rule gives, after the steps that it reads were added.
  Parts lay_out(const workload::Step& step, const Settings& settings) const;

  /// The step's tasks. Its output is kept for the steps that read it.
  StepTasks add(const workload::Step& step, const Settings& settings);

  /// How the rows that the step emits grow.
  double emitted_growth(workload::StepId step) const { return outputs_.at(step).emitted_growth; }

  /// Whether a step merged neighbouring tasks that a scan may have put out of order. The plan is then wrong.
  bool has_merged_out_of_order() const { return merged_out_of_order_; }

 private:
  struct Output {
    Runs<double> shares;  ///< Each task's, of the input.
    MapOutput shuffle;
    double workload_bytes = 0;  ///< What the Workload says that it shuffles.
    double emitted_growth = 1;
    double key_growth = 1;  ///< Of the distinct keys that it shuffles.
    bool is_broadcast = false;
  };
  struct Growth {
    double input = 1;
    double emitted = 1;
  };

  double scale_of(workload::SourceId source) const;
  Unfiltered unfiltered_of(const workload::Step& step, const Settings& settings) const;
  Growth growth_of(const workload::Step& step) const;
  std::vector<MapOutput> written_for(const workload::ShuffleRead& read) const;
  Parts rule_parts(const workload::Step& step, const Settings& settings) const;
  void write_shuffle(const workload::Step& step, double growth, const std::vector<double>& shares,
                     StepTasks& tasks, Output& output) const;

  const std::vector<workload::Source>& sources_;
  const std::vector<double>& scales_;
  Entries entries_;
  mutable Reordering order_;
  bool merged_out_of_order_ = false;
  std::unordered_map<workload::StepId, Output> outputs_;
};

workload::RecordedLayout summarise(const Parts& parts);

}  // namespace gluesim::spark
