#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/whatif/explain/timeline.h"

/// Runs, reduced to what a page can show. Nothing here grows with a job's tasks or stages.
namespace gluesim::answers {

/// The stages that get a colour of their own. One more colour is for all the others.
inline constexpr std::size_t stage_colours = 5;

/// A run's slots, in equal periods of its length. Each figure is the mean over its period.
struct SlotUse {
  struct Period {
    double offered = 0;
    std::array<double, stage_colours + 1> busy{};
  };

  std::string title, caption;
  Duration length{};
  double most = 1;  ///< Slots at once.
  std::vector<Period> periods;
};

/// Stages or jobs, each on a row beside one axis of time.
struct Schedule {
  struct Bar {
    Time from{}, to{};
    double density = 1;  ///< The share of it that is filled, where gaps are too short to draw.
  };
  struct Row {
    std::string name;
    Duration time{};  ///< While it runs.
    std::string detail, caution;
    bool is_critical = false;
    std::vector<Bar> waiting, running;  ///< Running covers waiting.
    Duration slack{};                   ///< After it has run.
  };

  std::string title, caption;
  std::string noun;      ///< "stage" or "job".
  std::string wait_for;  ///< "slots"
  Duration length{};
  std::optional<Duration> deadline;
  std::vector<Row> rows;
  std::size_t leading = 0;  ///< The rows after these are folded away.
  std::string rest;         ///< A sentence on what has no row.
};

/// The stages of one simulated run, longest first. Where there are many, those of one name count as one.
class StagePictures {
 public:
  /// The prediction must have its detail.
  explicit StagePictures(const whatif::Prediction& run);

  /// `critical_path` has positions in the run's plan.
  Schedule schedule(const std::vector<sim::StageIndex>& critical_path) const;
  /// A name for each colour that is used.
  std::vector<std::string> legend() const;
  /// Of this run or another of the same job, in the colours of the legend.
  SlotUse slot_use(std::string title, const whatif::Timeline& run) const;
  const whatif::Timeline& timeline() const { return timeline_; }

 private:
  struct Group {
    std::vector<sim::StageIndex> stages;
    std::vector<whatif::Interval<Time>> submitted, running;
  };

  std::string name_of(const Group& group) const;
  std::string last_parent(sim::StageIndex stage) const;

  std::shared_ptr<const whatif::Detail> detail_;
  whatif::Timeline timeline_;
  std::vector<Group> groups_;
  bool by_name_ = false;
  std::map<int, std::size_t> colours_;  ///< By stage id.
};

}  // namespace gluesim::answers
