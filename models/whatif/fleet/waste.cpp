#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/base/timestamp.h"
#include "models/fit/memory/death.h"
#include "models/spark/pressure.h"
#include "models/whatif/fleet/audit.h"

// Money that buys no work: hangs, failures, and what a short run is billed beyond its work.
namespace gluesim::whatif {
namespace {

using Kind = FleetFinding::Kind;
using Entry = Ledger::Entry;
using std::chrono::minutes;

/// Assumed: waste below this share of a job's month is not worth anyone's attention.
constexpr double least_share = 0.02;
/// Assumed: a run has hung once it is half as long again as a fair Timeout, and so three times the longest
/// that succeeded.
constexpr double hung_ratio = 1.5;

/// The share of a run that lay beyond a limit.
double beyond(Duration time, Duration limit) {
  return time > limit ? 1 - to_seconds(limit) / to_seconds(time) : 0;
}

bool is_failure(const Entry& entry, Duration hung_after) {
  return entry.failed() && entry.run->execution_time <= hung_after;
}

struct Failures {
  std::int64_t count = 0, retries = 0, good_retries = 0, recorded = 0, good_since = 0;
  Usd cost;
  const fit::PastRun* newest = nullptr;
  std::set<std::size_t> kinds;
  /// By state and message.
  std::map<std::pair<std::string_view, std::string_view>, std::pair<Usd, const fit::PastRun*>> causes;

  Failures(const Ledger& ledger, Duration hung_after) {
    for (const Entry& entry : ledger.entries) {
      const fit::PastRun& run = *entry.run;
      if (!entry.recorded || !entry.ended) continue;
      ++recorded;
      retries += run.attempt > 0 ? 1 : 0;
      if (run.succeeded()) {
        good_retries += run.attempt > 0 ? 1 : 0;
        good_since += newest == nullptr ? 1 : 0;
        continue;
      }
      if (!is_failure(entry, hung_after)) continue;
      if (newest == nullptr) newest = &run;
      ++count;
      cost = cost + run.cost;
      kinds.insert(run.kind);
      auto& cause = causes.try_emplace({run.state, run.error}, Usd(), &run).first->second;
      cause.first = cause.first + run.cost;
    }
  }

  /// The newest run of the cause that cost most.
  const fit::PastRun& example() const {
    return *std::max_element(causes.begin(), causes.end(), [](const auto& a, const auto& b) {
              return a.second.first < b.second.first;
            })->second.second;
  }

  /// They were frequent, and have been missing for a month and for longer than chance would have it.
  bool have_ceased(std::int64_t now_ms) const {
    constexpr double unlikely = 0.001;
    const double rate = static_cast<double>(count) / static_cast<double>(recorded - good_since);
    return count >= 5 && newest->started_epoch_ms &&
           static_cast<double>(now_ms - *newest->started_epoch_ms) > days_per_month * day_ms &&
           std::pow(1 - rate, good_since) < unlikely;
  }
};

std::string mend_for(const fit::PastRun& run, Duration longest_success) {
  const std::string name = fit::name_of(run);
  if (const auto death = fit::read_error(run.error)) {
    return fmt::format("It runs out of {}. The log of run {} shows what size it needs.",
                       spark::describe(death->capacity), name);
  }
  if (run.state == "TIMEOUT" && run.execution_time < 2 * longest_success)
    return fmt::format("Raise its Timeout, or make it faster. Start from run {}.", name);
  return fmt::format("Mend the cause, or make it fail sooner. Start from run {}.", name);
}

/// Whether each came a calendar month after the one before. They are newest first.
bool come_monthly(const fit::PastRuns& runs) {
  std::size_t months = 0;
  for (std::size_t i = 1; i < runs.size(); ++i) {
    const double days = static_cast<double>(runs[i - 1]->started_epoch_ms.value_or(0) -
                                            runs[i]->started_epoch_ms.value_or(0)) /
                        day_ms;
    if (runs[i - 1]->attempt > 0) continue;
    if (days < 27.5 || days > 31.5) return false;
    ++months;
  }
  return months > 0;
}

/// What keeps the records from showing that a Timeout of `limit` stops only hangs, and would save their cost.
std::optional<std::string> doubt_about(const Audit& audit, const fit::PastRuns& hung, Duration limit) {
  constexpr std::int64_t fewest_good_runs = 5;  // Assumed: fewer do not show how long a good run can be.
  const std::vector<Entry>& entries = audit.ledger.entries;
  const auto is_good = [](const Entry& entry) { return entry.run->succeeded(); };
  const auto newest_hang = std::find_if(entries.begin(), entries.end(),
                                        [&](const Entry& entry) { return entry.run == hung.front(); });
  const std::optional<workload::Config>& defined = audit.history.defined;
  if (defined && defined->timeout && defined->timeout < hung.front()->execution_time &&
      defined->timeout <= limit * hung_ratio)
    return fmt::format("if what starts it sets one: its definition has {} already",
                       format_duration(*defined->timeout));
  if (audit.ledger.days < days_per_month || come_monthly(hung)) return "unless its month ends take longer";
  if (std::none_of(entries.begin(), newest_hang, is_good))
    return "unless it now has more to do: no run has succeeded since";
  if (std::count_if(entries.begin(), entries.end(), is_good) < fewest_good_runs)
    return "unless its few good runs were light ones";
  if (static_cast<double>(audit.now_ms - entries.front().run->started_epoch_ms.value_or(audit.now_ms)) >
      (days_per_month + 5) * day_ms)
    return "if it is to run again: it has not for over a month";
  return std::nullopt;
}

}  // namespace

void drop_past_waste(Audit& audit) {
  if (audit.history.streams || audit.job.failed_runs == 0 || !audit.job.monthly_cost) return;
  // A run that may have hung is for find_hangs(): nothing but a Timeout stops the next one.
  const Duration hang = std::chrono::ceil<Duration>(audit.ledger.longest_success * 2 * hung_ratio);
  const Failures failures(audit.ledger, hang);
  const bool ceased = failures.have_ceased(audit.now_ms);
  if (ceased) {
    audit.job.notes.push_back(fmt::format("its month leaves out {} that failed, since none has after run {}",
                                          count_of(failures.count, "run"), fit::name_of(*failures.newest)));
  }
  const Duration timeout = audit.timeout().value_or(Duration::max());
  Usd month;
  for (Entry& entry : audit.ledger.entries) {
    if (ceased && is_failure(entry, hang)) entry.monthly = Usd();
    // Glue takes a moment to stop a run, so only a run that had another Timeout is past this one.
    if (entry.failed() && entry.run->tariff->config.timeout != audit.config()->timeout)
      entry.monthly = entry.monthly * (1 - beyond(entry.run->execution_time, timeout));
    month = month + entry.monthly;
  }
  audit.job.monthly_cost = month;
}

void find_hangs(Audit& audit) {
  // Assumed: a short job's Timeout still leaves room for a slow start.
  constexpr Duration least_timeout = minutes(10);
  const Ledger& ledger = audit.ledger;
  const std::optional<Duration> today = audit.timeout();
  if (!today || ledger.longest_success <= Duration()) return;

  if (std::none_of(ledger.entries.begin(), ledger.entries.end(),
                   [&](const Entry& entry) { return entry.run->execution_time > ledger.longest_success; }))
    return;
  // A Timeout that growth would reach within the year trades hangs for failures.
  const Duration longest = std::max(ledger.longest_success, length_in_a_year(ledger));
  const Duration slow = from_seconds(to_seconds(longest) * std::max(1.0, audit.slowdown));
  const Duration limit = std::max(least_timeout, timeout_for(slow, ledger.longest_success).value_or(*today));

  if (*today <= limit * hung_ratio) return;

  // Runs of a kind that has never succeeded, or that filled their memory or disk, may need all the time that
  // they get, so the Timeout stays.
  std::vector<bool> has_succeeded(audit.history.kinds.size() + 1);
  for (const fit::PastRun& run : audit.history.runs)
    has_succeeded[run.kind] = has_succeeded[run.kind] || run.succeeded();
  std::vector<const fit::PastRun*> hung;
  Usd cost;
  for (const Entry& entry : ledger.entries) {
    const fit::PastRun& run = *entry.run;
    if (entry.ended && entry.recorded && run.execution_time > limit &&
        (!has_succeeded[run.kind] || fit::read_error(run.error)))
      return;
    if (!entry.recorded || run.execution_time <= limit * hung_ratio) continue;
    hung.push_back(&run);
    cost = cost + run.cost;
  }
  if (hung.empty()) return;
  audit.hung_after = std::chrono::ceil<Duration>(limit * hung_ratio);
  const Usd saves = audit.take([&](const Entry& entry) {
    return entry.recorded ? beyond(std::min(entry.run->execution_time, *today), limit) : 0;
  });
  const std::optional<std::string> doubt = doubt_about(audit, hung, limit);
  const std::string fix = fmt::format("Set its Timeout to {}, twice its longest good run or more",
                                      count_of(limit / minutes(1), "minute"));
  audit.add(
      {.kind = Kind::timeout,
       .title = fmt::format("{} under a Timeout of {}", count_of(std::ssize(hung), "hang"),
                            format_duration(*today)),
       .evidence = fmt::format("They cost {}, and the newest ran for {}: run {}. No good run took over {}.",
                               format_usd(cost), format_duration(hung.front()->execution_time),
                               fit::name_of(*hung.front()), format_duration(ledger.longest_success)),
       .fix = fix + (doubt ? ", " + *doubt : "") + ".",
       .saves = saves,
       .safe = !doubt});
  if (!doubt) audit.change.timeout = limit;
}

void find_failures(Audit& audit) {
  // A stream that fails has done its work until then.
  if (audit.history.streams || audit.job.failed_runs == 0) return;
  const auto whole = [&](const Entry& entry) { return is_failure(entry, audit.hung_after) ? 1.0 : 0.0; };
  if (audit.price(whole) <= audit.price([](const Entry&) { return least_share; })) return;
  const Failures failures(audit.ledger, audit.hung_after);
  if (failures.have_ceased(audit.now_ms)) return;
  const fit::PastRun& example = failures.example();
  std::string evidence =
      fmt::format("They cost {}. The dearest cause is {}{}.", format_usd(failures.cost), example.state,
                  example.error.empty() ? "" : ": " + in_quotes(example.error));
  std::string fix = mend_for(example, audit.ledger.longest_success);
  if (failures.kinds.size() == 1 && audit.history.kinds.size() > 1 && failures.count > 2)
    evidence += " All had the same arguments.";
  if (failures.retries > 0) {
    evidence += fmt::format(" Of its runs, {} were retries, and {} of those succeeded.",
                            format_count(failures.retries), format_count(failures.good_retries));
    if (failures.good_retries == 0) fix += " Until then, set MaxRetries to 0.";
  }
  audit.add({.kind = Kind::failed_runs,
             .title = fmt::format("{} of {} did not succeed", format_count(failures.count),
                                  count_of(failures.recorded, "run")),
             .evidence = evidence,
             .fix = fix,
             .saves = audit.take(whole)});
}

void find_short_runs(Audit& audit) {
  const fit::Tariff* today = audit.ledger.today;
  if (today == nullptr || audit.history.streams) return;
  const auto time_of = [&](const Entry& entry) {
    return to_seconds(entry.run->execution_time) * audit.slowdown;
  };
  const double minimum = to_seconds(today->minimum);
  const auto padding = [&](const Entry& entry) {
    return entry.ended ? std::max(0.0, 1 - time_of(entry) / minimum) : 0;
  };
  const auto count_below = [&](double seconds) {
    return std::count_if(audit.ledger.entries.begin(), audit.ledger.entries.end(), [&](const Entry& entry) {
      return entry.run->succeeded() && time_of(entry) < seconds;
    });
  };
  const Usd least = audit.price([](const Entry&) { return least_share; });
  const bool is_frequent = audit.job.runs_per_month >= 2 * days_per_month;
  if (audit.price(padding) > least) {
    const bool has_workers_to_spare = today->workers && today->workers->workers > 2 && !audit.sizing.pick;
    audit.add(
        {.kind = Kind::minimum_charge,
         .title = fmt::format("runs shorter than the minimum charge of {}", format_duration(today->minimum)),
         .evidence =
             fmt::format("{} of its {} ended sooner, and each was billed all of it on {}.",
                         format_count(count_below(minimum)), count_of(audit.job.runs, "run"), today->cluster),
         .fix = fmt::format(
             "{}{}",
             is_frequent ? "Start it less often, so that each run has more to do."
                         : "Give its work to a run of another job.",
             has_workers_to_spare ? " Or try fewer workers, since the time up to the minimum is free." : ""),
         .saves = audit.take(padding)});
  }
  if (!today->workers || !is_frequent) return;
  // Assumed: start-up is worth a change once it is a fifth of a run. Half as many runs then save half of it.
  const double start_up = glue::assumed(*today->workers, "startup_seconds"), short_run = 5 * start_up;
  const auto half = [&](const Entry& entry) {
    return entry.run->succeeded() && time_of(entry) < short_run
               ? start_up / std::max(start_up, time_of(entry)) / 2
               : 0;
  };
  if (audit.price(half) <= least) return;
  audit.add({.kind = Kind::start_up,
             .title = "short runs that pay for starting Spark each time",
             .evidence = fmt::format("{} took under {:g} s, of which start-up is assumed to be {:g} s.",
                                     count_of(count_below(short_run), "run"), short_run, start_up),
             .fix = "Start it half as often, or give each run two loads.",
             .saves = audit.take(half)});
}

}  // namespace gluesim::whatif
