#pragma once

#include <cstddef>
#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "models/spark/adaptive.h"
#include "models/spark/plan.h"
#include "models/spark/release_rules.h"

namespace gluesim::spark {

/// What holds for all of a step's tasks.
struct StepTasks {
  double growth = 1;  ///< Of the step's input.
  double emitted_growth = 1;
  Unfiltered unfiltered;
  bool switched = false;  ///< AQE made its join a broadcast.
  bool recorded = false;  ///< The tasks are the step's samples, one for one.
};

/// Carries sizes from step to step. Sizes never depend on timing, so this is all that AQE needs.
class StepPlanner {
 public:
  /// Sources without a scale keep their size. Entries go to the end of `sizes` and of `counts`, which stand
  /// side by side (see sim::TaskGraph::counts), and later steps read them there. All four must outlive the
  /// planner.
  StepPlanner(const std::vector<workload::Source>& sources, const std::vector<double>& scales,
              std::vector<TaskSize>& sizes, std::vector<sim::TaskIndex>& counts,
              Entries entries = Entries::each_task, bool may_reorder = false)
      : sources_(sources),
        scales_(scales),
        sizes_(sizes),
        counts_(counts),
        entries_(entries),
        order_{may_reorder} {}

  void reserve(std::size_t steps, std::size_t entries);

  /// What the step's rule gives, after the steps that it reads were added.
  Parts lay_out(const workload::Step& step, const Settings& settings) const;

  /// Appends the step's entries. Its output is kept for the steps that read it.
  StepTasks add(const workload::Step& step, const Settings& settings);

  /// How the rows that the step emits grow.
  double emitted_growth(workload::StepId step) const { return outputs_.at(step).emitted_growth; }

  /// Whether a step merged neighbouring tasks that a scan may have put out of order. The plan is then wrong.
  bool has_merged_out_of_order() const { return merged_out_of_order_; }

 private:
  struct Output {
    std::size_t first = 0, end = 0;  ///< Its entries.
    MapOutput shuffle;               ///< But for its mappers, which the entries show.
    double workload_bytes = 0;       ///< What the Workload says that it shuffles.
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
  Runs<double> shares_of(const Output& output) const;
  std::vector<MapOutput> written_for(const workload::Step& step) const;
  Parts rule_parts(const workload::Step& step, const Settings& settings,
                   const std::vector<MapOutput>& written) const;
  void write_shuffle(const workload::Step& step, double growth, Output& output);

  const std::vector<workload::Source>& sources_;
  const std::vector<double>& scales_;
  std::vector<TaskSize>& sizes_;
  std::vector<sim::TaskIndex>& counts_;
  std::vector<double> shares_;  ///< Beside the sizes: each task's, of its step's input.
  Entries entries_;
  mutable Reordering order_;
  bool merged_out_of_order_ = false;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<workload::StepId, Output> outputs_{&arena_};
};

workload::RecordedLayout summarise(const Parts& parts);

}  // namespace gluesim::spark
