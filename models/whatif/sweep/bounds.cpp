#include <algorithm>
#include <cmath>

#include "models/whatif/sweep/search.h"

/// What the untried counts between two tried ones could be at best.
namespace gluesim::whatif {

std::vector<Search::Gap> Search::gaps() const {
  std::vector<Gap> found;
  // The first and last count of every series have been tried, so no gap spans two series.
  for (std::size_t first = 0, last = 1; last < points_.size(); ++last) {
    if (!points_[last].tried) continue;
    if (last > first + 1) found.push_back({first, last});
    first = last;
  }
  return found;
}

/// Where every slot is kept busy, all counts cost nearly the same, and only the work that must be done can
/// tell them apart.
void Search::raise_to_load(const Prediction& first, const Prediction& last, const glue::Cluster& fewest,
                           const Quest& aim, glue::Bill& bill) const {
  const auto least_work = [&](const Load& load) {
    return to_seconds(load.task_time) - aim.slack * to_seconds(load.in_few_waves);
  };
  const double idle = to_seconds(std::min(first.load.idle, last.load.idle)) * (1 - aim.slack);
  const double busy = std::max(0.0, std::min(least_work(first.load), least_work(last.load))) / last.slots;
  const auto bill_for = [&](double seconds) {
    return glue::bill(fewest, from_seconds(idle + seconds),
                      from_seconds(busy * last.cluster.hardware.executors),
                      yardstick_.workload().baseline.unlogged_start);
  };
  bill.wall_time = std::max(bill.wall_time, bill_for(busy).wall_time);
  // No count of the gap wastes less on its driver than the last, or on idling than the fewest. A second
  // comes off since the bill is rounded up.
  const double at_fewest = fewest.auto_scaling ? busy : busy * last.cluster.workers / fewest.workers;
  bill.cost = std::max(bill.cost, bill_for(std::max(0.0, at_fewest - 1)).cost);
}

/// The time of the gap's fastest neighbour up to twice its size, on its fewest workers. Nothing if it holds
/// no count that could be picked.
std::optional<glue::Bill> Search::best_case(const Gap& gap, const Quest& aim) const {
  const Point& first = points_[gap.first];
  const Point& last = points_[gap.last];
  if (!is_sound(first) && !is_sound(last)) {
    // Too few workers may fail in one way and too many in another, with room for anything between.
    const auto is_late = [&](const Prediction& run) {
      return longest_time(run) > yardstick_.safe_time(run.cluster);
    };
    if (!first.prediction || !last.prediction) return std::nullopt;
    const bool room = first.prediction->verdict.outcome != last.prediction->verdict.outcome ||
                      is_late(*first.prediction) != is_late(*last.prediction);
    return room ? std::optional(glue::Bill()) : std::nullopt;
  }
  if (!is_in(first, aim) && !is_in(last, aim)) return std::nullopt;
  const Prediction& known = *(is_sound(last) ? last : first).prediction;

  double seconds = to_seconds(known.bill.execution_time) * known.cluster.workers / last.workers;
  Usd least_cost = known.bill.cost;
  for (std::size_t i = gap.first; i < points_.size(); ++i) {
    const Point& near = points_[i];
    if (near.series != first.series || near.workers > 2 * last.workers) break;
    if (!is_sound(near)) continue;
    seconds = std::min(seconds, to_seconds(near.prediction->bill.execution_time));
    least_cost = std::min(least_cost, near.prediction->bill.cost);
  }
  glue::Cluster fewest = known.cluster;
  fewest.workers = points_[gap.first + 1].workers;
  glue::Bill bill = glue::bill(fewest, from_seconds(seconds * (1 - aim.slack)), {}, Duration());
  if (fewest.auto_scaling) bill.cost = least_cost * (1 - aim.slack);
  if (first.prediction && last.prediction)
    raise_to_load(*first.prediction, *last.prediction, fewest, aim, bill);
  return bill;
}

bool Search::could_beat(const Gap& gap, const Point* incumbent, const Quest& aim) const {
  const std::optional<glue::Bill> bill = best_case(gap, aim);
  if (!bill) return false;
  const double margin = aim.at_p90 ? least_margin(points_[gap.first]) : 0;
  if (!aim.allows(from_seconds(to_seconds(bill->wall_time) * (1 + margin)), bill->cost)) return false;
  if (!incumbent) return true;
  const Figures& best = incumbent->figures;
  if (aim.slack == 0) return aim.fastest ? bill->wall_time < best.time : bill->cost < best.cost;
  return aim.fastest ? bill->wall_time <= best.time : microdollars(bill->cost) <= microdollars(best.cost);
}

Change Search::least_change(const Gap& gap) const {
  const Point& known = points_[points_[gap.last].prediction ? gap.last : gap.first];
  glue::Cluster cluster = known.prediction->cluster;
  const double as_today = today_.cluster.workers * today_.cluster.dpu_per_worker / cluster.dpu_per_worker;
  cluster.workers = std::clamp(static_cast<int>(std::lround(as_today)), points_[gap.first + 1].workers,
                               points_[gap.last - 1].workers);
  return size_of_change(today_.cluster, cluster);
}

}  // namespace gluesim::whatif
