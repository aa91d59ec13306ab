#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/answers/questions.h"
#include "models/answers/report/choices.h"
#include "models/answers/report/pictures.h"
#include "models/whatif/explain/finding.h"

namespace gluesim::answers {

/// What `explain` finds in the job itself. The cluster is the sweep's question.
struct Diagnosis {
  struct Share {
    std::string label, amount;
    double share = 0;
  };

  std::string caption;
  std::vector<whatif::Finding> findings;
  std::vector<std::string> remarks;
  std::vector<Share> time, cost;
};

/// One job of a pipeline that is to change.
struct JobPick {
  std::string title;
  std::string caution;
  std::vector<Snippet> snippets;
};

/// What the HTML report shows. It holds no reference to its subject.
struct Report {
  Document answer;  ///< That of sweep(), with its details.
  Notes notes;
  std::string date;  ///< Of the prices.
  std::optional<Choices> choices;
  std::vector<JobPick> picks;
  std::optional<Diagnosis> diagnosis;
  std::vector<Schedule> schedules;
};

Report report(const Subject& subject, const SweepRequest& request, const glue::Catalogue& catalogue);

}  // namespace gluesim::answers
