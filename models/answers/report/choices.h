#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/answers/report/pictures.h"
#include "models/whatif/records/estimate.h"
#include "models/whatif/sweep.h"

namespace gluesim::answers {

struct Snippet {
  std::string title, code, remark;
};

/// The change in each tool's words. None where the choice is no Glue worker type.
std::vector<Snippet> snippets_for(const std::string& job_name, const whatif::Prediction& choice,
                                  const whatif::Prediction& today);

/// The few runs that the reader can choose among, and the rest of the sweep around them.
struct Choices {
  struct Spot {
    Duration time{};
    Usd cost;
    std::optional<whatif::Interval<Duration>> time_range;
    std::optional<whatif::Interval<Usd>> cost_range;
  };

  struct Choice {
    std::string role;  ///< "Recommended", "Fastest". Empty for one that the answer does not name.
    std::string cluster;
    std::string summary;  ///< In the answer's words.
    bool is_pick = false, is_today = false;
    std::optional<Spot> spot;       ///< Nothing for a run that fails.
    std::string chance;             ///< Of meeting the deadline.
    std::string caution;            ///< Why it should not be applied, or not without a thought.
    std::vector<Snippet> snippets;  ///< None for today's cluster, or one that fails.
    workload::Config config;
    std::optional<SlotUse> slots;
  };

  std::vector<Choice> list;  ///< The pick or, with none, today's cluster comes first.
  std::vector<Spot> frontier, others;
  std::optional<Duration> deadline;
  std::optional<Duration>
      usual_deadline;  ///< What the predicted run must meet for the heavy runs to meet that.
  std::optional<Usd> budget;
  std::optional<SlotUse> before;  ///< The run to hold each choice against.
  std::vector<std::string> legend;
};

/// Without the pictures of slots.
Choices choices_of(const whatif::Sweep& sweep, const std::string& job_name, const whatif::Goal& goal);
Choices choices_of(const whatif::Advice& advice, const std::string& job_name, const whatif::Goal& goal);

}  // namespace gluesim::answers
