#include "models/fit/run_groups.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "models/base/statistics.h"
#include "models/base/text.h"
#include "models/base/timestamp.h"
#include "models/fit/memory/death.h"

namespace gluesim::fit {
namespace {

constexpr double over_a_month_ms = 35 * day_ms;

constexpr Duration noise = std::chrono::seconds(30);

PastRuns good_runs(const JobHistory& history) {
  PastRuns runs;
  for (const PastRun& run : history.runs) {
    if (run.succeeded() && run.workers() && run.execution_time > Duration()) runs.push_back(&run);
  }
  return runs;
}

bool is_shorter(const PastRun* a, const PastRun* b) { return a->execution_time < b->execution_time; }

/// Never zero, which stands for an argument that a run lacks.
std::size_t hash_of(const std::string& value) { return std::hash<std::string>()(value) | 1; }

struct ArgumentUse {
  /// The values of a table's name or a mode keep coming back. Those of a date or a release do not.
  std::vector<std::string> recurring;
  std::set<std::string_view> varying;  ///< All that two runs differ in.
};

ArgumentUse use_in(const std::vector<const recording::Properties*>& runs) {
  struct Trace {
    std::vector<std::size_t> values;
    std::size_t switches = 0, next_run = 0;
  };
  std::map<std::string_view, Trace> traces;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const auto& [key, value] : *runs[i]) {
      Trace& trace = traces[key];
      const std::size_t hash = hash_of(value);
      if (trace.values.empty()) {
        trace.switches += i > 0 ? 1 : 0;
      } else if (trace.next_run < i) {
        trace.switches += 2;  // It was missing in between.
      } else if (hash != trace.values.back()) {
        ++trace.switches;
      }
      trace.values.push_back(hash);
      trace.next_run = i + 1;
    }
  }
  constexpr std::size_t most = 32;  // Far more than set a real job's loads apart.
  ArgumentUse use;
  for (auto& [key, trace] : traces) {
    if (trace.next_run < runs.size()) ++trace.switches;
    if (trace.values.size() < runs.size()) trace.values.push_back(0);
    std::sort(trace.values.begin(), trace.values.end());
    trace.values.erase(std::unique(trace.values.begin(), trace.values.end()), trace.values.end());
    if (trace.values.size() > 1) use.varying.insert(key);
    if (2 * trace.switches >= 3 * trace.values.size() && use.recurring.size() < most)
      use.recurring.emplace_back(key);
  }
  return use;
}

/// Adds what sets a run apart where all good runs agree, such as the flag of a backfill.
void add_novelty(const recording::Properties& run, const recording::Properties& good, const ArgumentUse& use,
                 Kind& kind) {
  for (const auto& [key, value] : run) {
    const auto usual = good.find(key);
    if (use.varying.contains(key) || (usual != good.end() && usual->second == value)) continue;
    kind.push_back(hash_of(key));
  }
  for (const auto& usual : good) {
    if (!use.varying.contains(usual.first) && !run.contains(usual.first))
      kind.push_back(hash_of(usual.first));
  }
}

/// Runs that came often, and have now been missing for over a month and for twice their longest pause.
bool has_lapsed(const PastRuns& group, const PastRun& newest) {
  if (group.size() < 3 || !group.back()->started_epoch_ms || !newest.started_epoch_ms) return false;
  const auto between = [](const PastRun& later, const PastRun& earlier) {
    return static_cast<double>(later.started_epoch_ms.value_or(0) - earlier.started_epoch_ms.value_or(0));
  };
  double pause = 0;
  for (std::size_t i = 1; i < group.size(); ++i) pause = std::max(pause, between(*group[i - 1], *group[i]));
  return between(newest, *group.front()) > std::max(over_a_month_ms, 2 * pause);
}

workload::RunGroup summarise(const PastRuns& group, const PastRun& newest) {
  const PastRun& longest = **std::max_element(group.begin(), group.end(), is_shorter);
  return {.worker_type = longest.workers()->worker_type,
          .workers = longest.workers()->workers,
          .runs = static_cast<int>(group.size()),
          .typical = usual_time(group),
          .longest = longest.execution_time,
          .longest_run = name_of(longest),
          .lapsed = has_lapsed(group, newest)};
}

/// The last month's runs that were too much for their cluster, and that no log explains.
PastRuns breakdowns(const JobHistory& history, Duration usual, const std::set<const PastRun*>& evidence) {
  PastRuns runs;
  const std::int64_t now = history.runs.front().started_epoch_ms.value_or(0);
  for (const PastRun& run : history.runs) {
    if (run.succeeded()) continue;
    const bool died = run.state == "FAILED" || run.state == "ERROR";
    const bool too_much =
        run.state == "TIMEOUT" ||
        (died && (read_error(run.error) || run.execution_time > usual * widest_ratio + noise));
    const bool recent = static_cast<double>(now - run.started_epoch_ms.value_or(now)) <= over_a_month_ms;
    if (too_much && recent && run.workers() && !evidence.contains(&run)) runs.push_back(&run);
  }
  return runs;
}

}  // namespace

void sort_into_kinds(JobHistory& history, const std::vector<const recording::Properties*>& arguments) {
  std::vector<const recording::Properties*> of_good_runs;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (history.runs[i].succeeded()) of_good_runs.push_back(arguments[i]);
  }
  const ArgumentUse use = use_in(of_good_runs);
  history.recurring_arguments = use.recurring;
  history.kinds.clear();
  // Kinds stand in the order that they last succeeded, which no hash decides.
  std::map<Kind, std::size_t> places;
  Kind kind;
  for (const bool good : {true, false}) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (history.runs[i].succeeded() != good) continue;
      kind.clear();
      for (const std::string& key : history.recurring_arguments) {
        const auto found = arguments[i]->find(key);
        kind.push_back(found == arguments[i]->end() ? 0 : hash_of(found->second));
      }
      if (!good && !of_good_runs.empty()) add_novelty(*arguments[i], *of_good_runs.front(), use, kind);
      const auto [place, is_new] = places.try_emplace(kind, places.size());
      if (is_new) history.kinds.push_back(kind);
      history.runs[i].kind = place->second;
    }
  }
}

void split_by_length(PastRuns runs, std::vector<PastRuns>& groups) {
  while (!runs.empty()) {
    const Duration shortest = (*std::min_element(runs.begin(), runs.end(), is_shorter))->execution_time;
    const auto rest = std::stable_partition(runs.begin(), runs.end(), [&](const PastRun* run) {
      return run->execution_time <= shortest * widest_ratio + noise;
    });
    groups.emplace_back(runs.begin(), rest);
    runs.erase(runs.begin(), rest);
  }
}

Duration usual_time(const PastRuns& runs) {
  std::vector<Duration> times;
  times.reserve(runs.size());
  for (const PastRun* run : runs) times.push_back(run->execution_time);
  return median(std::move(times));
}

std::string name_of(const PastRun& run) {
  std::string name = shorten(run.id, 100);
  if (run.started_epoch_ms) name += (name.empty() ? "of " : " of ") + format_day(*run.started_epoch_ms);
  return name;
}

std::vector<PastRuns> group_runs(const JobHistory& history) {
  std::map<std::string_view, std::size_t> cluster_order;
  std::map<std::pair<std::size_t, std::size_t>, PastRuns> alike;
  for (const PastRun* run : good_runs(history)) {
    alike[{cluster_order.try_emplace(run->tariff->cluster, cluster_order.size()).first->second, run->kind}]
        .push_back(run);
  }
  std::vector<PastRuns> groups;
  for (auto& entry : alike) split_by_length(std::move(entry.second), groups);
  return groups;
}

std::vector<workload::RunGroup> summarise_groups(const JobHistory& history, const PastRuns& with_evidence) {
  const PastRuns runs = good_runs(history);
  const std::vector<PastRuns> groups = group_runs(history);
  if (groups.empty()) return {};
  std::vector<std::size_t> seen;
  seen.reserve(with_evidence.size());
  for (const PastRun* run : with_evidence) seen.push_back(run->kind);
  if (seen.empty()) {
    const auto commonest = std::max_element(groups.begin(), groups.end(),
                                            [](const auto& a, const auto& b) { return a.size() < b.size(); });
    seen.push_back(commonest->front()->kind);
  }
  const std::set<std::size_t> seen_kinds(seen.begin(), seen.end());
  const std::set<const PastRun*> evidence(with_evidence.begin(), with_evidence.end());
  std::vector<workload::RunGroup> summaries;
  for (const PastRuns& group : groups) {
    workload::RunGroup& summary = summaries.emplace_back(summarise(group, *runs.front()));
    summary.has_evidence =
        std::any_of(group.begin(), group.end(), [&](const PastRun* run) { return evidence.contains(run); });
    const std::size_t kind = group.front()->kind;
    if (seen_kinds.contains(kind)) continue;
    std::vector<std::string> differing;
    for (std::size_t i = 0; i < history.recurring_arguments.size(); ++i) {
      if (history.kinds[kind][i] != history.kinds[seen.front()][i])
        differing.push_back(redact(history.recurring_arguments[i]));
    }
    summary.other_arguments = shorten(list_of(differing, "and"), 60);
  }
  if (const PastRuns broken = breakdowns(history, summaries.front().typical, evidence); !broken.empty())
    summaries.emplace_back(summarise(broken, *runs.front())).failed = true;
  return summaries;
}

std::optional<double> good_runs_per_month(const JobHistory& history) {
  std::vector<std::int64_t> starts;
  for (const PastRun* run : good_runs(history)) {
    if (run->started_epoch_ms) starts.push_back(*run->started_epoch_ms);
  }
  const double days = starts.empty() ? 0 : static_cast<double>(starts.front() - starts.back()) / day_ms;
  if (days < 1) return std::nullopt;
  return std::round(100 * static_cast<double>(starts.size() - 1) * days_per_month / days) / 100;
}

}  // namespace gluesim::fit
