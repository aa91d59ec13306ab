#include "models/answers/sweep_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "models/answers/prediction.h"
#include "models/answers/sweep.h"
#include "models/base/quantities.h"
#include "models/base/text.h"

namespace gluesim::answers {
namespace {

using whatif::Prediction;

constexpr std::size_t rows_shown = 14;

}  // namespace

bool SweepTables::shows_all() const { return sweep_.candidates.size() <= rows_shown; }

std::string SweepTables::name(std::size_t candidate) const { return label(run(candidate), sweep_.today); }

std::string SweepTables::chance(const Prediction& prediction) const {
  const std::optional<double> share =
      sweep_.deadline ? whatif::chance_within(prediction, *sweep_.deadline) : std::nullopt;
  // No time is left where heavy runs that no log covers are late already. Their chance is not known.
  if (!share || sweep_.deadline == Duration()) return "";
  // A few dozen draws cannot tell certainty from a small risk.
  return *share > 0.95 ? "over 95%" : format_percent(*share);
}

std::vector<std::string> SweepTables::comparisons() const {
  std::vector<std::string> lines;
  for (const whatif::Comparison& comparison : sweep_.comparisons) {
    const whatif::Difference& by = comparison.difference;
    const char* const unclear = "too close to call";
    lines.push_back(fmt::format(
        "{} against {}: time {} ({}); cost {} ({}).", name(comparison.candidate), name(comparison.against),
        by.time_too_close
            ? unclear
            : format_duration(std::chrono::abs(by.time)) + (by.time > Duration() ? " more" : " less"),
        span_text(by.time_range),
        by.cost_too_close ? unclear
                          : format_usd({std::abs(by.cost.dollars)}) + (by.cost > Usd() ? " more" : " less"),
        span_text(by.cost_range)));
  }
  return lines;
}

/// Every candidate of a short list. Otherwise the named picks and an even sample of the frontier.
std::vector<std::size_t> SweepTables::rows() const {
  std::vector<std::size_t> rows;
  if (shows_all()) {
    for (std::size_t i = 0; i < sweep_.candidates.size(); ++i) rows.push_back(i);
    return rows;
  }
  std::vector<std::size_t> ranged = sweep_.frontier;
  std::erase_if(ranged, [&](std::size_t i) { return !run(i).range; });
  const std::size_t count = std::min(ranged.size(), rows_shown - 2);
  for (std::size_t i = 0; i < count; ++i) rows.push_back(ranged[i * ranged.size() / count]);
  for (const std::optional<std::size_t>& pick : {sweep_.recommended, sweep_.fastest}) {
    if (pick && std::count(rows.begin(), rows.end(), *pick) == 0) rows.push_back(*pick);
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [&](std::size_t a, std::size_t b) { return run(a).bill.cost < run(b).bill.cost; });
  return rows;
}

Document SweepTables::frontier() const {
  Table table{.columns = {{"Configuration"},
                          {"Slots"},
                          {"Time"},
                          {"8 runs of 10"},
                          {"Cost"},
                          {sweep_.deadline ? "In time" : ""},
                          {" "}}};
  for (const std::size_t i : rows()) {
    const Prediction& row = run(i);
    const bool fails = !row.succeeds();
    const std::string remark = fails                     ? outcome_name(row.verdict.outcome)
                               : row.verdict.near_limit  ? "close to a limit"
                               : i == sweep_.recommended ? "recommended"
                               : sweep_.has_today && name(i) == label(sweep_.today, sweep_.today) ? "today"
                                                                                                  : "";
    table.rows.push_back({name(i), Cell::count(row.slots), fails ? Cell() : row.bill.wall_time,
                          row.range && !fails ? span_text(row.range->wall_time) : "",
                          fails ? Cell() : row.bill.cost, chance(row), remark});
  }
  if (table.rows.empty()) return {};
  const std::string tried = fmt::format(
      "{} simulated{}", count_of(std::ssize(sweep_.candidates), "configuration"),
      sweep_.bounded > 0 ? ", " + format_count(static_cast<std::int64_t>(sweep_.bounded)) + " more bounded"
                         : "");
  return Document() << Gap{}
                    << Line{fmt::format(
                           "{}{} ({}):", shows_all() ? "Time and cost" : "The time and cost frontier",
                           sweep_.today.partial ? ", for the recorded part only" : "", tried)}
                    << Gap{} << table;
}

Chart SweepTables::chart() const {
  if (sweep_.frontier.size() < 3) return {};
  std::vector<Chart::Mark> marks;
  const auto add = [&](const Prediction& point, char symbol) {
    marks.push_back({point.bill.wall_time, point.bill.cost, symbol});
  };
  for (const std::size_t i : sweep_.frontier) add(run(i), '*');
  const bool shows_today = sweep_.has_today && sweep_.today.succeeds();
  if (shows_today) add(sweep_.today, 'T');
  if (sweep_.recommended) add(run(*sweep_.recommended), 'R');
  return {marks, fmt::format("* frontier   {}R recommended", shows_today ? "T today   " : "")};
}

std::vector<std::string> SweepTables::ruled_out() const {
  struct Group {
    std::string example;
    std::vector<std::size_t> members;
  };
  std::map<std::pair<Code, std::string>, Group> groups;
  for (std::size_t i = 0; i < sweep_.candidates.size(); ++i) {
    const std::optional<Note>& reason = sweep_.candidates[i].ruled_out;
    // That the run is partial has been said at the top.
    if (!reason || (run(i).partial && run(i).verdict.cause.empty())) continue;
    Group& group = groups[{reason->code, outcome_name(run(i).verdict.outcome)}];
    if (group.members.empty())
      group.example =
          reason->facts.empty() ? reason->text() : fmt::format("For {}: {}", name(i), reason->text());
    group.members.push_back(i);
  }
  std::vector<std::string> lines;
  lines.reserve(groups.size());
  for (const auto& entry : groups) lines.push_back(spans(entry.second.members) + ". " + entry.second.example);
  return lines;
}

/// "2 to 7 x G.1X, 2 x G.2X" for candidates that follow one another.
std::string SweepTables::spans(const std::vector<std::size_t>& members) const {
  constexpr std::size_t most_named = 10;
  const auto without_count = [&](std::size_t i) { return name(i).substr(name(i).find(" x ")); };
  std::vector<std::string> spans;
  for (std::size_t first = 0, last = 0; first < members.size(); first = ++last) {
    while (last + 1 < members.size() && members[last + 1] == members[last] + 1 &&
           without_count(members[last + 1]) == without_count(members[first])) {
      ++last;
    }
    const std::string upper = last > first ? fmt::format(" to {}", run(members[last]).cluster.workers) : "";
    spans.push_back(
        fmt::format("{}{}{}", run(members[first]).cluster.workers, upper, without_count(members[first])));
  }
  if (spans.size() > most_named) {
    spans.resize(most_named);
    spans.emplace_back("more, which --format csv lists");
  }
  return join(spans, "; ");
}

}  // namespace gluesim::answers
