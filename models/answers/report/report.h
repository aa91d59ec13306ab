#pragma once

#include "models/answers/questions.h"

namespace gluesim::answers {

/// What the HTML report shows. Its size does not grow with the job's tasks.
struct Report {
  std::string name, reason, answer, today, date;
  JsonValue data;  ///< For the pictures.
  Notes notes;
};

Report report(const Subject& subject, const SweepRequest& request, const glue::Catalogue& catalogue);

}  // namespace gluesim::answers
