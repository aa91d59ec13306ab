#pragma once

#include <string>
#include <vector>

#include "models/answers/report/report.h"
#include "tools/render/html.h"

/// The report's pictures. Their words are HTML and their places percentages, so they fit any width
/// unscripted.
namespace gluesim::cli {

/// The style of a choice's number, in the chart and in the list.
const char* mark_class(const answers::Choices::Choice& choice);
/// Cost against time. Each choice's mark is a label of the radio button `choice-N`, counted from 1.
Html choices_chart(const answers::Choices& choices);
/// The run beside the one to hold it against, on the same scales.
Html slots_figures(const answers::SlotUse& run, const answers::Choices& choices);
Html schedule_figure(const answers::Schedule& schedule);
Html shares_table(const std::string& title, const std::vector<answers::Diagnosis::Share>& shares);

}  // namespace gluesim::cli
