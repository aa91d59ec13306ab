#include "models/whatif/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "models/base/error.h"
#include "models/base/lists.h"
#include "models/base/quantities.h"
#include "models/glue/question.h"
#include "models/platform/parallel.h"
#include "models/whatif/sweep/doubts.h"
#include "models/whatif/sweep/picks.h"

namespace gluesim::whatif {
namespace {

using workload::Config;

/// What one range costs, in simulations. It only decides where ranges are worth their time.
constexpr std::int64_t simulations_per_range = 26;
/// Lists this short are always simulated whole, and these always get every range.
constexpr std::size_t short_list = 64, very_short_list = 8;

/// Where every candidate waits longer to start than today's run does, the user has accepted that wait.
Duration accepted_wait(const std::vector<Point>& points, const Prediction& today) {
  const auto wait = [](const Prediction& run) { return run.bill.wall_time - run.bill.execution_time; };
  Duration least = Duration::max();
  for (const Point& point : points) {
    if (point.prediction) least = std::min(least, wait(*point.prediction));
  }
  return std::max(Duration(), least - wait(today));
}

/// The goal as it bears on the run that is predicted.
Quest quest_for(const Goal& goal, const Yardstick& yardstick, Duration more_wait, Notes& notes) {
  const Prediction& today = yardstick.today();
  const HeavyRuns& heavy = yardstick.heavy();
  // A run that fails for memory still shows how fast the job is meant to be.
  std::optional<Duration> time, earlier;
  if (!goal.deadline && !goal.budget && today.verdict.outcome != Outcome::timeout) {
    time = today.bill.wall_time + more_wait;
    earlier = yardstick.earlier_time();
  }
  Quest aim{heavy.over_the_month(goal.aim(time, earlier ? std::optional(*earlier + more_wait) : earlier)),
            {},
            search_slack};
  if (earlier && aim.time_limit != goal.aim(time).time_limit) notes.add(Code::slowdown_spent, *earlier);
  if (time && !yardstick.today_is_sound())
    aim.limits = fmt::format("that succeeds with room to spare, at most {:g}% slower than today's would be",
                             100 * goal.slowdown());
  if (time && more_wait > Duration()) aim.limits += ", once it has started";
  if (goal.deadline) {
    const Duration wait = today.bill.wall_time - today.bill.execution_time + more_wait;
    aim.time_limit = heavy.outlast(*goal.deadline - wait)
                         ? Duration()
                         : from_seconds(to_seconds(*goal.deadline) / heavy.stretch);
  }
  return aim;
}

/// `winning_cost` is that of the recommendation, if there is one.
std::optional<Note> why_ruled_out(const Point& point, const Prediction& today, const Goal& goal,
                                  const Aim& aim, std::optional<Usd> winning_cost) {
  const Prediction& candidate = *point.prediction;
  const Verdict& verdict = candidate.verdict;
  if (!candidate.succeeds()) return Note{Code::candidate_fails, {verdict.cause}};
  if (verdict.near_limit) return Note{Code::near_limit, {verdict.cause}};
  if (candidate.partial) return Note{Code::partial_evidence};
  if (candidate.config.data_scale.value_or(1) != today.config.data_scale.value_or(1)) {
    return Note{Code::smaller_data};
  }
  if (goal.deadline && aim.time_limit) {
    if (candidate.bill.wall_time > *goal.deadline) return Note{Code::late};
    if (often_misses(candidate, *goal.deadline)) return Note{Code::often_late};
    if (point.figures.time > *aim.time_limit || often_misses(candidate, *aim.time_limit))
      return Note{Code::late_on_heavy_runs};
  }
  if (!Aim{.budget = aim.budget}.allows({}, point.figures.cost))
    return Note{candidate.bill.cost < goal.budget.value_or(Usd()) ? Code::over_budget_in_the_month
                                                                  : Code::over_budget};
  if (point.risk) return point.risk;
  if (goal.deadline && !candidate.range &&
      (!winning_cost ||
       microdollars(candidate.bill.cost) < microdollars(*winning_cost * (1 / (1 + tie_margin))))) {
    return Note{Code::near_deadline};
  }
  return std::nullopt;
}

std::string why_nothing(const Sweep& result, const Quest& aim, const HeavyRuns& heavy) {
  if (heavy.uncovered && aim.time_limit == Duration()) return heavy.why_late(aim);
  const Duration timeout = result.candidates.front().prediction.cluster.timeout;
  if (result.frontier.empty() && timeout < heavy.longest_success) {
    return fmt::format("A Timeout of {} is below a run that succeeded in {}", format_duration(timeout),
                       format_duration(heavy.longest_success));
  }
  if (result.frontier.empty()) return "Every configuration fails, or is too close to a limit";
  const char* const safe = result.alternatives.empty() ? "" : "safe ";
  if (!aim.at_p90 && !aim.budget) return fmt::format("There is no {}choice {}", safe, aim.limits);
  return fmt::format("No {}configuration is {}{}", safe, aim.limits,
                     aim.at_p90 ? " in nine runs of ten" : "");
}

std::optional<Prediction> flex_offer(const Yardstick& yardstick, const Config& standard, Usd cost_to_beat,
                                     bool range) {
  Prediction offer =
      yardstick.simulate(overlay(standard, {.execution_class = workload::ExecutionClass::flex}), range);
  const bool worth_it = offer.succeeds() && !offer.verdict.near_limit && offer.bill.cost < cost_to_beat;
  return worth_it ? std::optional(std::move(offer)) : std::nullopt;
}

std::optional<Duration> timeout_of(const Prediction& run, const HeavyRuns& heavy) {
  return timeout_for(std::max(from_seconds(to_seconds(slow_time(run)) * heavy.stretch),
                              heavy.uncovered.value_or(run.bill.execution_time)),
                     heavy.longest_success);
}

std::optional<Duration> suggest_timeout(const Yardstick& yardstick, const Sweep& result) {
  if (result.recommended)
    return timeout_of(result.candidates[*result.recommended].prediction, yardstick.heavy());
  if (result.keeps_today) return timeout_of(result.today, yardstick.heavy());
  const Prediction* nearest = nullptr;
  const auto distance = [&](const Prediction& run) { return std::abs(run.slots - result.today.slots); };
  for (const Candidate& candidate : result.candidates) {
    const Prediction& run = candidate.prediction;
    if (run.verdict.outcome == Outcome::timeout && (!nearest || distance(run) < distance(*nearest)))
      nearest = &run;
  }
  if (!nearest || !result.is_judged) return std::nullopt;
  const Config patient = workload::overlay(nearest->config, {.timeout = glue::longest_timeout});
  return timeout_of(yardstick.simulate(patient, true), yardstick.heavy());
}

void list_refusals(const std::vector<Point>& points, Sweep& result) {
  constexpr std::size_t most_listed = 20;
  for (const Point& point : points) {
    if (!point.refusal.empty() && result.skipped.size() < most_listed)
      add_once(result.skipped, point.refusal);
  }
}

/// Moves the predictions out of the search.
void fill(Sweep& result, Search& search, const Picks& picks, const Goal& goal, const Aim& aim) {
  std::map<const Point*, std::size_t> positions;
  std::optional<Usd> winning_cost;
  if (picks.recommended) winning_cost = picks.recommended->prediction->bill.cost;
  for (Point& point : search.points()) {
    result.bounded += point.tried ? 0 : 1;
    if (!point.prediction) continue;
    positions[&point] = result.candidates.size();
    auto ruled_out = why_ruled_out(point, result.today, goal, aim, winning_cost);
    result.candidates.push_back({.prediction = std::move(*point.prediction),
                                 .ruled_out = std::move(ruled_out),
                                 .screened = point.screened});
  }
  const auto position = [&](const Point* point) {
    return point ? std::optional(positions.at(point)) : std::nullopt;
  };
  for (const Point* point : picks.frontier) {
    result.frontier.push_back(positions.at(point));
    result.candidates[result.frontier.back()].on_frontier = true;
  }
  result.recommended = position(picks.recommended);
  result.keeps_today = picks.keeps_today;
  for (const auto& [point, risk] : picks.alternatives)
    result.alternatives.push_back({positions.at(point), risk});
  result.cheapest = position(picks.cheapest);
  result.fastest = position(picks.fastest);
  result.same_type = position(picks.same_type);
  result.nearly_as_fast = position(picks.nearly_as_fast);
  result.plateau = position(picks.plateau);
  if (picks.near_miss) {
    result.trial = {positions.at(picks.near_miss),
                    "It is predicted to meet the deadline, but its range is too wide to be sure."};
  }
}

/// Simulates the whole of a short list, and a grid of a long one. Returns how many ranges are affordable.
std::size_t survey(Search& search, const Prediction& today, const SweepSpace& space,
                   const SweepOptions& options) {
  std::int64_t tasks = 100;  // For the work that every simulation has.
  for (const StagePrediction& stage : today.stages) tasks += stage.tasks + 10;
  const auto simulations = static_cast<std::size_t>(options.effort / tasks);
  const std::size_t affordable_ranges = simulations / simulations_per_range;
  std::vector<Point>& points = search.points();
  if (options.exhaustive || (!is_open(space) && points.size() <= std::max(simulations, short_list))) {
    search.try_all();
  } else {
    // What nobody listed and no pick needs is worth less.
    const std::size_t unasked = simulations / 4;
    search.try_grid(/*coarse=*/unasked < short_list);
    search.fill_frontier(unasked);
  }
  if (std::none_of(points.begin(), points.end(),
                   [](const Point& point) { return point.prediction != nullptr; })) {
    throw InputError(points.back().refusal);
  }
  if (options.exhaustive || !space.candidates.empty() ||
      (options.ranges && !is_open(space) && points.size() <= std::max(affordable_ranges, very_short_list))) {
    std::vector<Point*> all;
    for (Point& point : points) all.emplace_back() = &point;
    search.draw_ranges(all);
  }
  return affordable_ranges;
}

void add_notes(const Yardstick& yardstick, Sweep& result) {
  const Prediction& lead =
      result.recommended ? result.candidates[*result.recommended].prediction : result.today;
  result.notes.add(result.today.notes.of(NoteLevel::warning))
      .add(result.candidates[result.recommended.value_or(0)].prediction.notes.of(NoteLevel::warning))
      .add(lead.notes);
  if (std::any_of(result.candidates.begin(), result.candidates.end(),
                  [](const Candidate& one) { return one.screened; }))
    result.notes.add(Code::screened);
  if (!lead.notes.has(Code::over_default_timeout)) result.notes.remove(Code::over_default_timeout);
  if (const std::optional<Note> risk = yardstick.safety().risk_of_type(lead))
    result.notes.add(Code::pick_has_risk, lead.cluster.worker_type, risk->text());
}

Sweep run_sweep(const workload::Workload& workload, const SweepSpace& space, const Goal& goal,
                const SweepOptions& options, const glue::Catalogue& catalogue) {
  goal.aim(std::nullopt);  // A goal that makes no sense is refused before the work.
  const std::optional<std::string> unjudged = why_not_judged(workload);
  if (workload.baseline.local && !workload.baseline.config.worker_type && !workload.changes.worker_type) {
    if (goal.max_slowdown && !workload.changes.workers) {
      throw InputError(
          "‹max_slowdown›: a run on one machine has no cluster of today to be slower than; give ‹deadline› "
          "or ‹budget›");
    }
    // One machine is no cluster to keep or resize, so Glue's default type stands in for it.
    workload::Workload on_glue = workload;
    on_glue.changes.worker_type =
        catalogue.default_type_on(glue::version_of(catalogue, workload.baseline.config));
    Sweep result = run_sweep(on_glue, space, goal, options, catalogue);
    if (workload.changes.workers) return result;
    result.has_today = false;
    result.saving.reset();
    if (!result.recommended) return result;
    result.keeps_today = false;
    result.reason = goal.aim(std::nullopt).reason();
    return result;
  }
  const Yardstick yardstick(workload, todays_config(space), options.ranges || goal.deadline, catalogue);

  const HeavyRuns& heavy = yardstick.heavy();
  Sweep result{.today = yardstick.today(),
               .is_judged = !unjudged,
               .runs_per_month = workload.runs_per_month,
               .notes = yardstick.notes()};
  result.today.stages.clear();

  std::optional<Screen> screen;
  if (!options.exhaustive && is_open(space)) screen.emplace(yardstick);
  Search search(yardstick, lay_out(space, yardstick), screen ? &*screen : nullptr);
  const std::size_t affordable_ranges = survey(search, yardstick.today(), space, options);
  Quest aim = quest_for(goal, yardstick, accepted_wait(search.points(), result.today), result.notes);
  if (goal.deadline) result.deadline = aim.time_limit;
  Picks picks;
  if (!unjudged)
    picks = confirmed_picks(search, yardstick, aim, admits_today(space, yardstick), options.ranges);
  std::vector<std::function<void()>> side_by_side = {[&] {
    find_ends(search, result.today, options.ranges, picks);
    if (options.ranges) draw_useful_ranges(search, picks, affordable_ranges);
  }};
  if (const Point* standard =
          picks.recommended ? best_for_flex(yardstick, search, *picks.recommended, aim) : nullptr) {
    side_by_side.emplace_back(
        [&, config = standard->prediction->config, cost = picks.recommended->prediction->bill.cost] {
          result.flex = flex_offer(yardstick, config, cost, options.ranges);
        });
  }
  for_each_index(side_by_side.size(), [&](std::size_t part) { side_by_side[part](); });
  if (picks.keeps_today) {
    result.saving.emplace();
  } else if (const Point* pick = picks.recommended; pick && result.today.succeeds()) {
    result.saving = yardstick.saving(*pick->prediction);
  }
  // What the sweep chose by itself and Glue refuses is of no concern to the user.
  if (!is_open(space) || !space.worker_types.empty() || space.variants.size() > 1)
    list_refusals(search.points(), result);
  fill(result, search, picks, goal, aim);

  result.reason = unjudged            ? *unjudged
                  : picks.keeps_today ? heavy.reason_to_keep(aim)
                  : picks.recommended ? aim.reason()
                                      : why_nothing(result, aim, heavy);
  if (!space.candidates.empty()) result.comparisons = compare_with_best(result);
  if (result.recommended && !result.trial)
    result.trial = trial_without_deadline(result, *result.recommended, goal);
  if (result.recommended && !result.trial && workload.evidence == workload::Evidence::default_rates) {
    result.trial = {*result.recommended,
                    "Every time here rests on default rates, and may be off by a factor of two."};
  }
  result.suggested_timeout = suggest_timeout(yardstick, result);
  add_notes(yardstick, result);
  return result;
}

}  // namespace

Sweep sweep(const workload::Workload& workload, const SweepSpace& space, const Goal& goal,
            const SweepOptions& options, const glue::Catalogue& catalogue) {
  Sweep result;
  with_threads(options.threads, [&] { result = run_sweep(workload, space, goal, options, catalogue); });
  return result;
}

}  // namespace gluesim::whatif
