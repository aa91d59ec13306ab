#include "models/whatif/fleet/ledger.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "models/base/quantities.h"
#include "models/base/statistics.h"
#include "models/base/text.h"
#include "models/base/timestamp.h"
#include "models/fit/stray_dates.h"
#include "models/whatif/fleet/trend.h"

namespace gluesim::whatif {
namespace {

using fit::PastRun;
using Entry = Ledger::Entry;
using std::chrono::milliseconds;

std::int64_t end_of(const PastRun& run) {
  return run.started_epoch_ms.value_or(0) + std::chrono::duration_cast<milliseconds>(run.wall_time).count();
}

/// Enters runs in a bill. Most fall in the month and the state of the one before.
class Bookkeeper {
 public:
  explicit Bookkeeper(Spending& spent) : spent_(spent) {}

  void enter(const PastRun& run) {
    spent_.total = spent_.total + run.cost;
    if (run.attempt > 0) spent_.on_retries = spent_.on_retries + run.cost;
    if (outcome_ == nullptr || run.state != state_) outcome_ = &spent_.by_outcome[lowercase(run.state)];
    state_ = run.state;
    *outcome_ = *outcome_ + run.cost;
    if (!run.started_epoch_ms) {
      spent_.by_month["undated"] = spent_.by_month["undated"] + run.cost;
      return;
    }
    // AWS bills each month for the seconds that fell in it.
    const std::int64_t length =
        std::max<std::int64_t>(1, std::chrono::duration_cast<milliseconds>(run.execution_time).count());
    for (std::int64_t at = *run.started_epoch_ms, end = at + length; at < end; at = month_end_) {
      if (at < month_start_ || at >= month_end_) turn_to(at);
      *month_ = *month_ + run.cost * (static_cast<double>(std::min(end, month_end_) - at) / length);
    }
  }

 private:
  void turn_to(std::int64_t epoch_ms) {
    namespace time = std::chrono;
    const time::year_month_day day(
        time::floor<time::days>(time::sys_time<milliseconds>(milliseconds(epoch_ms))));
    const auto start_of = [](time::year_month month) {
      return milliseconds(time::sys_days(month / 1).time_since_epoch()).count();
    };
    month_start_ = start_of(day.year() / day.month());
    month_end_ = start_of(day.year() / day.month() + time::months(1));
    month_ = &spent_.by_month[fmt::format("{}-{:02}", static_cast<int>(day.year()),
                                          static_cast<unsigned>(day.month()))];
  }

  Spending& spent_;
  std::string_view state_;
  Usd *outcome_ = nullptr, *month_ = nullptr;
  std::int64_t month_start_ = 0, month_end_ = 0;
};

/// A job has left a cluster once it has stayed away for twice as many runs as it ever did before. So one that
/// alternates between sizes has left none, and a trial before a move hides no move.
void mark_left_clusters(Ledger& ledger) {
  std::vector<Entry>& entries = ledger.entries;
  const auto is_billed = [](const Entry& entry) { return entry.run->cost > Usd(); };
  // A run that is still going says nothing yet of what runs on its cluster cost.
  auto newest = std::find_if(entries.begin(), entries.end(),
                             [&](const Entry& entry) { return is_billed(entry) && entry.ended; });
  if (newest == entries.end()) newest = std::find_if(entries.begin(), entries.end(), is_billed);
  if (newest == entries.end()) newest = entries.begin();
  if (newest == entries.end()) return;
  ledger.today = newest->run->tariff.get();
  struct Use {
    std::size_t newest = 0, oldest = 0, longest_gap = 0, runs = 0;  ///< In runs, from the newest.
  };
  std::map<std::pair<std::string_view, Usd>, Use> uses;
  const auto key_of = [](const Entry& entry) {
    return std::pair<std::string_view, Usd>(entry.run->tariff->cluster,
                                            entry.run->tariff->price_per_dpu_hour);
  };
  std::size_t oldest_today = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (same_size(*entries[i].run->tariff, *ledger.today)) {
      oldest_today = i;
      continue;
    }
    Use& use = uses.try_emplace(key_of(entries[i]), Use{i, i}).first->second;
    if (use.runs++ > 0) use.longest_gap = std::max(use.longest_gap, i - use.oldest - 1);
    use.oldest = i;
  }
  if (uses.empty()) return;
  for (Entry& entry : entries) {
    const auto found = uses.find(key_of(entry));
    if (found == uses.end()) continue;
    const Use& use = found->second;
    // A run or two in between may be a month end.
    const bool was_aside = use.runs < 3 && use.oldest < oldest_today;
    entry.on_left_cluster = use.newest > 2 * use.longest_gap && !was_aside;
  }
}

/// Runs on a size that the job has left say how often it runs and how its runs vary, but not what it now
/// costs.
void price_on_todays_cluster(Ledger& ledger) {
  for (Entry& entry : ledger.entries) entry.monthly = entry.run->cost;
  if (std::none_of(ledger.entries.begin(), ledger.entries.end(),
                   [](const Entry& entry) { return entry.on_left_cluster; }))
    return;
  // By kind, and by the cluster that was left or else by none.
  using Key = std::tuple<std::size_t, std::string_view, Usd>;
  const auto key_of = [](const Entry& entry) {
    const fit::Tariff& tariff = *entry.run->tariff;
    return entry.on_left_cluster ? Key(entry.run->kind, tariff.cluster, tariff.price_per_dpu_hour)
                                 : Key(entry.run->kind, {}, {});
  };
  std::map<Key, std::vector<double>> costs;
  for (const Entry& entry : ledger.entries) {
    if (entry.run->succeeded()) costs[key_of(entry)].push_back(entry.run->cost.dollars);
  }
  std::map<Key, double> usual;
  for (auto& [key, values] : costs) usual[key] = median(std::move(values));
  for (Entry& entry : ledger.entries) {
    if (!entry.on_left_cluster) continue;
    const double now = usual[Key(entry.run->kind, {}, {})], then = usual[key_of(entry)];
    const Usd rate = entry.run->tariff->per_second();
    if (entry.run->succeeded() && now > 0 && then > 0) {
      entry.monthly = entry.monthly * (now / then);
    } else if (!entry.run->succeeded() && rate > Usd()) {
      entry.monthly = entry.monthly * (ledger.today->per_second().dollars / rate.dollars);
    }
  }
}

/// The days that the runs stand for, or nothing for under one.
std::optional<double> days_covered(const std::vector<Entry>& all, bool is_stream, std::int64_t now_ms) {
  std::vector<std::int64_t> starts;
  std::int64_t last = 0;
  for (const Entry& entry : all) {
    const PastRun& run = *entry.run;
    if (!run.started_epoch_ms || (run.attempt > 0 && !is_stream)) continue;
    starts.push_back(*run.started_epoch_ms);
    last = std::max(last, is_stream ? end_of(run) : *run.started_epoch_ms);
  }
  const auto count = static_cast<double>(starts.size());
  if (count < (is_stream ? 1 : 2)) return std::nullopt;
  // A stream may run for months between two starts.
  const std::int64_t first =
      is_stream ? *std::min_element(starts.begin(), starts.end()) : fit::oldest_believed(std::move(starts));
  // n starts have n - 1 intervals between them.
  const double seen = static_cast<double>(last - first) * (is_stream ? 1 : count / (count - 1)) / day_ms;
  if (seen < 1) return std::nullopt;
  return std::max(seen, static_cast<double>(now_ms - first) / day_ms);
}

constexpr std::size_t recent_weeks = 5;  // They hold a month end.
constexpr double week_days = 7;

/// Which of the recent weeks a run started in, from the newest.
std::optional<std::size_t> recent_week_of(const PastRun& run, std::int64_t now_ms) {
  if (!run.started_epoch_ms) return std::nullopt;
  const double week = std::max(0.0, static_cast<double>(now_ms - *run.started_epoch_ms) / day_ms / week_days);
  return week < recent_weeks ? std::optional(static_cast<std::size_t>(week)) : std::nullopt;
}

/// The runs a month of the recent weeks, where each of them was far to one side of the usual. A backfill or a
/// month end fills only one.
std::optional<double> new_pace(const std::vector<Entry>& all, double usual_per_month, std::int64_t now_ms) {
  constexpr double far = 1.25;  // Assumed.
  std::array<double, recent_weeks> weeks{};
  for (const Entry& entry : all) {
    if (const auto week = recent_week_of(*entry.run, now_ms)) ++weeks[*week];
  }
  const double usual = usual_per_month * week_days / days_per_month;
  const auto [fewest, most] = std::minmax_element(weeks.begin(), weeks.end());
  if (*fewest == 0 || (usual / far < *most && *fewest < usual * far)) return std::nullopt;
  return std::accumulate(weeks.begin(), weeks.end(), 0.0) / recent_weeks * days_per_month / week_days;
}

}  // namespace

void Spending::add(const Spending& more) {
  total = total + more.total;
  on_retries = on_retries + more.on_retries;
  for (const auto& [outcome, cost] : more.by_outcome) by_outcome[outcome] = by_outcome[outcome] + cost;
  for (const auto& [month, cost] : more.by_month) by_month[month] = by_month[month] + cost;
}

bool same_size(const fit::Tariff& a, const fit::Tariff& b) {
  return &a == &b || (a.cluster == b.cluster && a.price_per_dpu_hour == b.price_per_dpu_hour);
}

Ledger keep_ledger(const fit::JobHistory& history, const std::vector<PastRun>& logged, std::int64_t now_ms,
                   FleetJob& job) {
  Ledger ledger;
  std::vector<Entry>& entries = ledger.entries;
  entries.reserve(history.running.size() + history.runs.size() + logged.size());
  for (const PastRun& run : history.running) entries.push_back({.run = &run, .ended = false});
  for (const PastRun& run : history.runs) entries.push_back({.run = &run});
  for (const PastRun& run : logged) entries.push_back({.run = &run, .recorded = false});
  if (entries.size() > history.runs.size()) {
    std::stable_sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
      return a.run->started_epoch_ms > b.run->started_epoch_ms;
    });
  }
  job.runs = std::ssize(entries);
  for (const Entry& entry : entries) {
    const bool succeeded = entry.run->succeeded();
    job.failed_runs += entry.ended && !succeeded ? 1 : 0;
    job.retries += entry.run->attempt > 0 ? 1 : 0;
    if (succeeded) ledger.longest_success = std::max(ledger.longest_success, entry.run->execution_time);
  }

  const std::optional<double> days = days_covered(entries, history.streams, now_ms);
  ledger.days = days.value_or(0);
  job.extrapolated = days.has_value();
  job.runs_per_month = static_cast<double>(job.runs) * days_per_month / days.value_or(days_per_month);
  // The recent weeks alone must give the cost too.
  const bool all_priced = std::all_of(entries.begin(), entries.end(),
                                      [](const Entry& entry) { return entry.run->tariff != nullptr; });
  const std::optional<double> pace =
      days && all_priced && !history.streams ? new_pace(entries, job.runs_per_month, now_ms) : std::nullopt;
  if (pace) {
    job.notes.push_back(
        fmt::format("it runs {} often than it did, so its month is that of the last five weeks",
                    *pace > job.runs_per_month ? "more" : "less"));
    job.runs_per_month = *pace;
  }
  if (job.runs > 0 && !days)
    job.notes.emplace_back("under a day of history, so its month is just these runs");
  constexpr double most_trusted_stretch = 5;  // Assumed: under a week shows no habit.
  if (days && days_per_month > most_trusted_stretch * *days) {
    job.notes.push_back(fmt::format("its month is scaled up from {} in {}", count_of(job.runs, "run"),
                                    count_of(std::llround(*days), "day")));
  }

  std::erase_if(entries, [](const Entry& entry) { return !entry.run->tariff; });
  if (entries.empty()) return ledger;
  mark_left_clusters(ledger);
  price_on_todays_cluster(ledger);
  Bookkeeper books(job.spent);
  // Runs on another schedule had another share of the work.
  const auto counts = [&](const PastRun* run) { return !pace || recent_week_of(*run, now_ms).has_value(); };
  const auto counted =
      std::count_if(entries.begin(), entries.end(), [&](const Entry& entry) { return counts(entry.run); });
  for (fit::PastRuns& runs : history.streams ? std::vector<fit::PastRuns>() : dated_runs_by_kind(ledger)) {
    std::erase_if(runs, std::not_fn(counts));
    if (const double level = todays_level(runs); level != 1) ledger.levels[runs.front()->kind] = level;
  }
  Usd month, as_before;
  for (Entry& entry : entries) {
    books.enter(*entry.run);
    entry.monthly =
        entry.monthly * (counts(entry.run) ? job.runs_per_month / static_cast<double>(counted) : 0);
    as_before = as_before + entry.monthly;
    entry.monthly = entry.monthly * ledger.level_of(*entry.run);
    month = month + entry.monthly;
  }
  if (const double change = as_before > Usd() ? month.dollars / as_before.dollars - 1 : 0;
      std::abs(change) >= 0.01) {
    job.notes.push_back(
        fmt::format("its runs cost {} {} than their mean on record, and its month is at that level",
                    format_percent(std::abs(change)), change > 0 ? "more" : "less"));
  }
  job.monthly_cost = month;
  job.cluster = ledger.today->cluster;
  return ledger;
}

std::vector<fit::PastRuns> runs_by_kind(const Ledger& ledger) {
  std::vector<fit::PastRuns> kinds;
  for (const Entry& entry : ledger.entries) {
    if (!entry.is_good_today()) continue;
    if (entry.run->kind >= kinds.size()) kinds.resize(entry.run->kind + 1);
    kinds[entry.run->kind].push_back(entry.run);
  }
  std::erase(kinds, fit::PastRuns());
  return kinds;
}

std::vector<fit::PastRuns> dated_runs_by_kind(const Ledger& ledger) {
  std::vector<fit::PastRuns> kinds = runs_by_kind(ledger);
  for (fit::PastRuns& runs : kinds)
    std::erase_if(runs, [](const fit::PastRun* run) { return !run->started_epoch_ms; });
  return kinds;
}

Duration longest_of(const fit::PastRuns& runs) {
  Duration longest{};
  for (const PastRun* run : runs) longest = std::max(longest, run->execution_time);
  return longest;
}

std::vector<JobLoad> find_loads(const Ledger& ledger) {
  Usd month, billed;
  for (const Entry& entry : ledger.entries) {
    if (entry.run->succeeded()) month = month + entry.monthly;
    if (entry.is_good_today()) billed = billed + entry.run->cost * ledger.level_of(*entry.run);
  }
  std::vector<fit::PastRuns> groups;
  for (fit::PastRuns& kind : runs_by_kind(ledger)) fit::split_by_length(std::move(kind), groups);
  std::vector<JobLoad> loads;
  for (const fit::PastRuns& group : groups) {
    JobLoad& load = loads.emplace_back(
        JobLoad{std::ssize(group), fit::usual_time(group), longest_of(group), {}, group.front()->id});
    for (const PastRun* run : group) {
      if (billed > Usd())
        load.monthly_cost =
            load.monthly_cost + month * (run->cost.dollars * ledger.level_of(*run) / billed.dollars);
    }
  }
  std::stable_sort(loads.begin(), loads.end(),
                   [](const JobLoad& a, const JobLoad& b) { return a.monthly_cost > b.monthly_cost; });
  constexpr std::size_t most = 50;
  loads.resize(std::min(loads.size(), most));
  return loads;
}

}  // namespace gluesim::whatif
