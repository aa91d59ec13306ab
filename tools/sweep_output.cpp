#include "tools/sweep_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/glue/used_settings.h"
#include "tools/chart.h"
#include "tools/prediction_output.h"

namespace gluesim::cli {
namespace {

using whatif::Candidate;
using whatif::Prediction;
using whatif::Sweep;
using whatif::SweepGoal;

constexpr const char* trial_warning =
    "A trial writes its output and moves job bookmarks, so point it at a scratch location and pause them.";
constexpr std::size_t rows_shown = 14;

JsonValue run_json(const Prediction& run, const SweepGoal& goal) {
  JsonValue json = to_json(run);
  if (goal.deadline) {
    const std::optional<double> chance = whatif::chance_within(run, *goal.deadline);
    json.set("chance_of_meeting_deadline", chance ? JsonValue::rounded(*chance, 3) : JsonValue());
  }
  return json;
}

JsonValue comparison_json(const Sweep& sweep, const whatif::Comparison& comparison) {
  const whatif::Difference& difference = comparison.difference;
  return JsonValue::object(
      {{"candidate", label(sweep.candidates[comparison.candidate].prediction, sweep.today)},
       {"against", label(sweep.candidates[comparison.against].prediction, sweep.today)},
       {"wall_seconds", difference.time},
       {"cost_usd", difference.cost},
       {"range",
        JsonValue::object(
            {{"wall_seconds", JsonValue::array({difference.time_range.low, difference.time_range.high})},
             {"cost_usd", JsonValue::array({difference.cost_range.low, difference.cost_range.high})}})},
       {"time_too_close_to_call", difference.time_too_close},
       {"cost_too_close_to_call", difference.cost_too_close}});
}

std::string trouble(const whatif::Verdict& verdict) {
  if (verdict.cause.empty()) return "";
  return (verdict.near_limit ? ". It is close to a limit: " : ": ") + verdict.cause;
}

/// The parts of the answer for people, in the order that they are printed.
class Answer {
 public:
  Answer(const Sweep& sweep, const SweepGoal& goal, Format format)
      : sweep_(sweep), goal_(goal), format_(format) {}

  std::string text() const {
    const Prediction& lead = sweep_.recommended ? run(*sweep_.recommended) : sweep_.today;
    return decision() + bullet_list("Other choices", other_choices(), format_) +
           bullet_list("Compared in pairs", comparisons(), format_) + frontier() + chart() +
           bullet_list("Ruled out", ruled_out(), format_) +
           bullet_list("Skipped, since Glue refuses them", sweep_.skipped, format_) +
           bullet_list("Assumptions", lead.assumptions, format_);
  }

 private:
  const Prediction& run(std::size_t candidate) const { return sweep_.candidates[candidate].prediction; }
  std::string name(std::size_t candidate) const { return label(run(candidate), sweep_.today); }

  std::string sentence(std::string text) const {
    if (!text.ends_with('.')) text += '.';
    return paragraph(text, format_) + (format_ == Format::markdown ? "\n" : "");
  }

  std::string described(const Prediction& prediction) const { return summary(prediction, sweep_.today); }

  std::string chance(const Prediction& prediction) const {
    const std::optional<double> share =
        goal_.deadline ? whatif::chance_within(prediction, *goal_.deadline) : std::nullopt;
    if (!share) return "";
    // A few dozen draws cannot tell certainty from a small risk.
    return *share > 0.95 ? "over 95%" : format_percent(*share);
  }

  std::string change_from_today(const Prediction& pick) const {
    const Prediction& today = sweep_.today;

    if (label(pick, today) == label(today, today)) return "Keep today's configuration";
    const Usd saving = today.bill.cost - pick.bill.cost;
    if (saving == Usd()) return "That costs the same as today";
    const bool today_is_better =
        saving < Usd() && !goal_.deadline && !goal_.budget && !today.verdict.near_limit;
    return fmt::format("That {} {} a run{}{}", saving > Usd() ? "saves" : "adds",
                       format_usd({std::abs(saving.dollars)}),
                       today.bill.cost > Usd()
                           ? " (" + format_percent(std::abs(saving.dollars) / today.bill.cost.dollars) + ')'
                           : "",
                       today_is_better ? ", so keep today's unless you need the time" : "");
  }

  std::string decision() const {
    std::string text = sentence(
        sweep_.recommended ? sweep_.reason + ": " + described(run(*sweep_.recommended)) : sweep_.reason);
    const std::optional<double>& scale = sweep_.today.config.data_scale;
    text += sentence(fmt::format("Today{}: {}",
                                 scale ? fmt::format("'s cluster on {:g} times the data", *scale) : "",
                                 summary(sweep_.today) + trouble(sweep_.today.verdict)));
    if (sweep_.recommended) {
      const Prediction& pick = run(*sweep_.recommended);
      if (sweep_.today.verdict.outcome == whatif::Outcome::succeeds)
        text += sentence(change_from_today(pick));
      if (sweep_.nearly_as_fast)
        text += sentence("Nearly as fast, for less: " + described(run(*sweep_.nearly_as_fast)));
      if (!chance(pick).empty()) text += sentence("The chance of meeting the deadline is " + chance(pick));
    }
    if (sweep_.suggested_timeout) {
      text += sentence(fmt::format("Suggested Timeout: {}, twice a slow run",
                                   count_of(*sweep_.suggested_timeout / std::chrono::minutes(1), "minute")));
    }
    if (sweep_.trial) {
      text +=
          '\n' + sentence(fmt::format("One trial run would settle it: {}. {} Give gluesim its log too. {}",
                                      name(sweep_.trial->candidate), sweep_.trial->reason, trial_warning));
    }
    return text;
  }

  std::vector<std::string> other_choices() const {
    std::vector<std::string> choices;
    const auto add = [&](const char* title, std::optional<std::size_t> candidate) {
      if (!candidate) return;
      choices.push_back(fmt::format(
          "{}: {}.", title,
          candidate == sweep_.recommended ? "the same, " + name(*candidate) : described(run(*candidate))));
    };
    if (sweep_.today.partial) return choices;
    add("Changing only the worker count", sweep_.same_type);
    add("Cheapest", sweep_.cheapest);
    add("Fastest", sweep_.fastest);
    if (const std::optional<Prediction>& flex = sweep_.flex) {
      choices.push_back(fmt::format(
          "If it can wait to start: {}.{}", described(*flex),
          chance(*flex).empty() ? "" : " Its chance of meeting the deadline is " + chance(*flex) + '.'));
    }
    if (sweep_.plateau) {
      choices.push_back(fmt::format("More workers buy nothing once there are {}, at {}.",
                                    name(*sweep_.plateau),
                                    format_duration(run(*sweep_.plateau).bill.wall_time)));
    }
    return choices;
  }

  std::vector<std::string> comparisons() const {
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
  std::vector<std::size_t> rows() const {
    std::vector<std::size_t> rows;
    if (sweep_.candidates.size() <= rows_shown) {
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

  std::string frontier() const {
    Table table{.columns = {{"Configuration"},
                            {"Slots"},
                            {"Time"},
                            {"8 runs of 10"},
                            {"Cost"},
                            {goal_.deadline ? "In time" : ""},
                            {" "}}};
    for (const std::size_t i : rows()) {
      const Prediction& row = run(i);
      const bool fails = row.verdict.outcome != whatif::Outcome::succeeds;
      const std::string remark = fails                     ? outcome_name(row.verdict.outcome)
                                 : row.verdict.near_limit  ? "close to a limit"
                                 : i == sweep_.recommended ? "recommended"
                                 : name(i) == label(sweep_.today, sweep_.today) ? "today"
                                                                                : "";
      table.rows.push_back({name(i), Cell::count(row.slots), fails ? Cell() : row.bill.wall_time,
                            row.range && !fails ? span_text(row.range->wall_time) : "",
                            fails ? Cell() : row.bill.cost, chance(row), remark});
    }
    if (table.rows.empty()) return "";
    const std::string tried = fmt::format(
        "{} simulated{}", count_of(std::ssize(sweep_.candidates), "configuration"),
        sweep_.bounded > 0 ? ", " + format_count(static_cast<std::int64_t>(sweep_.bounded)) + " more bounded"
                           : "");
    return fmt::format(
        "\n{}{} ({}):\n\n{}",
        sweep_.candidates.size() <= rows_shown ? "Time and cost" : "The time and cost frontier",
        sweep_.today.partial ? ", for the recorded part only" : "", tried, render(table, format_));
  }

  std::string chart() const {
    if (sweep_.frontier.size() < 3) return "";
    std::vector<Mark> marks;
    const auto add = [&](const Prediction& point, char symbol) {
      marks.push_back({point.bill.wall_time, point.bill.cost, symbol});
    };
    for (const std::size_t i : sweep_.frontier) add(run(i), '*');
    if (sweep_.today.verdict.outcome == whatif::Outcome::succeeds) add(sweep_.today, 'T');
    if (sweep_.recommended) add(run(*sweep_.recommended), 'R');
    const std::string drawn = cost_time_chart(marks);
    if (drawn.empty()) return "";
    return '\n' + verbatim(fmt::format("{}{:10}* frontier   T today   R recommended   (logarithmic scales)",
                                       drawn, ""),
                           format_);
  }

  /// One line for each kind of reason, with the counts of each type that it applies to.
  std::vector<std::string> ruled_out() const {
    struct Group {
      std::string example;
      std::vector<std::size_t> members;
    };
    std::map<std::string, Group> groups;
    for (std::size_t i = 0; i < sweep_.candidates.size(); ++i) {
      const std::optional<std::string>& reason = sweep_.candidates[i].ruled_out;
      // That the run is partial has been said at the top.
      if (!reason || (run(i).partial && run(i).verdict.cause.empty())) continue;
      Group& group = groups[reason->substr(0, reason->find(':')) + outcome_name(run(i).verdict.outcome)];
      if (group.members.empty())
        group.example = contains(*reason, ":") ? fmt::format("For {}: {}", name(i), *reason) : *reason;
      group.members.push_back(i);
    }
    std::vector<std::string> lines;
    lines.reserve(groups.size());
    for (const auto& entry : groups)
      lines.push_back(spans(entry.second.members) + ". " + entry.second.example);
    return lines;
  }

  /// "2 to 7 x G.1X, 2 x G.2X" for candidates that follow one another.
  std::string spans(const std::vector<std::size_t>& members) const {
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

  const Sweep& sweep_;
  const SweepGoal& goal_;
  Format format_;
};

Table candidates_table(const Sweep& sweep) {
  std::vector<const Prediction*> predictions;
  predictions.reserve(sweep.candidates.size());
  for (const Candidate& candidate : sweep.candidates) predictions.push_back(&candidate.prediction);
  Table table = prediction_table(predictions);
  for (const char* key : {"label", "on_frontier", "recommended", "ruled_out"})
    table.columns.push_back({.key = key});
  for (std::size_t i = 0; i < sweep.candidates.size(); ++i) {
    const Candidate& candidate = sweep.candidates[i];
    table.rows[i].insert(table.rows[i].end(),
                         {label(candidate.prediction, sweep.today), candidate.on_frontier ? "true" : "false",
                          i == sweep.recommended ? "true" : "false", candidate.ruled_out.value_or("")});
  }
  return table;
}

}  // namespace

std::string label(const Prediction& candidate, const Prediction& today) {
  const glue::Cluster &cluster = candidate.cluster, &now = today.cluster;
  const workload::Config& asked = candidate.config;
  std::vector<std::string> parts = {glue::describe(cluster)};
  if (cluster.glue_version != now.glue_version) parts.push_back("Glue " + cluster.glue_version);
  if (cluster.region != now.region) parts.push_back(cluster.region);
  if (asked.executor_cores) parts.push_back(count_of(*asked.executor_cores, "core"));
  if (cluster.s3_shuffle != now.s3_shuffle)
    parts.emplace_back(cluster.s3_shuffle ? "S3 shuffle" : "disk shuffle");
  if (asked.timeout) parts.push_back("timeout " + format_duration(*asked.timeout));
  if (cluster.max_retries != now.max_retries)
    parts.push_back(fmt::format("MaxRetries {}", cluster.max_retries));
  if (asked.price_per_dpu_hour != today.config.price_per_dpu_hour)
    parts.push_back(format_usd(cluster.price_per_dpu_hour) + " a DPU-hour");
  if (asked.data_scale != today.config.data_scale)
    parts.push_back(fmt::format("data x {:g}", asked.data_scale.value_or(1)));
  for (const auto& [key, value] : glue::used_settings(asked))
    parts.push_back(fmt::format("{}={}", key, value));
  return join(parts, ", ");
}

std::string summary(const Prediction& candidate, const Prediction& today) {
  return label(candidate, today) + summary(candidate).substr(glue::describe(candidate.cluster).size());
}

JsonValue to_json(const Sweep& sweep, const SweepGoal& goal) {
  const auto candidate_json = [&](std::optional<std::size_t> position) {
    if (!position) return JsonValue();
    const Candidate& candidate = sweep.candidates[*position];
    JsonValue json = run_json(candidate.prediction, goal);
    json.set("on_frontier", candidate.on_frontier).set("ruled_out", candidate.ruled_out);
    return json;
  };
  JsonValue candidates = JsonValue::array(), comparisons = JsonValue::array(), trial;
  for (std::size_t i = 0; i < sweep.candidates.size(); ++i) candidates.push(candidate_json(i));
  for (const whatif::Comparison& comparison : sweep.comparisons)
    comparisons.push(comparison_json(sweep, comparison));
  if (sweep.trial) {
    trial = JsonValue::object({{"run", candidate_json(sweep.trial->candidate)},
                               {"reason", sweep.trial->reason},
                               {"warning", trial_warning}});
  }
  JsonValue json = JsonValue::object({{"recommended", candidate_json(sweep.recommended)},
                                      {"reason", sweep.reason},
                                      {"today", run_json(sweep.today, goal)},
                                      {"same_type", candidate_json(sweep.same_type)},
                                      {"nearly_as_fast", candidate_json(sweep.nearly_as_fast)},
                                      {"cheapest", candidate_json(sweep.cheapest)},
                                      {"fastest", candidate_json(sweep.fastest)},
                                      {"plateau", candidate_json(sweep.plateau)},
                                      {"flex", sweep.flex ? run_json(*sweep.flex, goal) : JsonValue()},
                                      {"suggested_timeout_seconds", sweep.suggested_timeout},
                                      {"trial", trial},
                                      {"comparisons", comparisons},
                                      {"bounded", sweep.bounded},
                                      {"skipped", sweep.skipped},
                                      {"warnings", sweep.warnings}});
  json.set("candidates", std::move(candidates));
  return json;
}

std::string render(const Sweep& sweep, const SweepGoal& goal, Format format) {
  return format == Format::csv ? render(candidates_table(sweep), format) : Answer(sweep, goal, format).text();
}

}  // namespace gluesim::cli
