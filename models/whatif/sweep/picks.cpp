#include "models/whatif/sweep/picks.h"

#include <algorithm>

#include "models/whatif/sweep/choose.h"
#include "models/whatif/sweep/doubts.h"

namespace gluesim::whatif {
namespace {

/// The second is for a job so large that the effort does not cover one range.
constexpr std::size_t least_frontier_ranges = 8, least_of_a_huge_job = 3;

bool is_resize(const Point& point, const Prediction& today) {
  const glue::Cluster& cluster = point.prediction->cluster;
  return differs_in_count_alone(cluster, today.cluster) && cluster.region == today.cluster.region;
}

void pick(Search& search, const Yardstick& yardstick, Quest& aim, bool today_competes, Picks& picks) {
  Choice choice = choose(search, yardstick, aim, today_competes);
  // Staying as it is, which is the answer when nothing else is as fast, is no answer for a job in trouble.
  if (!choice.pick && !yardstick.today_is_sound() && !aim.at_p90 && !aim.budget) {
    aim = {Goal().aim(std::nullopt), {}, search_slack};
    choice = choose(search, yardstick, aim, today_competes);
  }
  picks.recommended = choice.pick;
  picks.keeps_today = choice.keeps_today;
  picks.alternatives = passed_over(search, yardstick, aim, choice);
  Quest by_count = aim;
  by_count.admits = [&](const Point& point) { return is_resize(point, yardstick.today()); };
  picks.same_type = choice.pick && by_count.admits(*choice.pick)
                        ? choice.pick
                        : choose(search, yardstick, by_count, today_competes).pick;
  if (choice.pick && aim.time_limit && !aim.at_p90) {
    picks.nearly_as_fast =
        search.best({{.time_limit = from_seconds(to_seconds(*aim.time_limit) * (1 + noticeable)),
                      .budget = choice.pick->figures.cost * (1 - noticeable)},
                     [&](const Point& point) { return point.series == choice.pick->series; }});
    // One that is quicker too lost at the bad end of its assumptions.
    if (picks.nearly_as_fast && picks.nearly_as_fast->figures.time < choice.pick->figures.time)
      picks.nearly_as_fast = nullptr;
  }
}

/// The cheapest that a narrower range might show to meet the deadline, if it saves enough to be worth a run.
Point* near_miss(Search& search, const Quest& aim, const Point* recommended) {
  Quest hopeful{{.time_limit = aim.time_limit, .budget = aim.budget},
                [&](const Point& point) { return !search.series()[point.series].is_bold; }};
  if (recommended) hopeful.tighten(recommended->figures.cost.dollars * (1 - least_gain));
  Point* found = search.best(hopeful);
  search.draw_ranges({found});
  return found && aim.time_limit && often_misses(*found->prediction, *aim.time_limit) ? found : nullptr;
}

}  // namespace

Picks confirmed_picks(Search& search, const Yardstick& yardstick, Quest& aim, bool today_competes,
                      bool ranges) {
  const Quest asked = aim;
  while (true) {
    aim = asked;
    Picks picks;
    pick(search, yardstick, aim, today_competes, picks);
    if (aim.at_p90) picks.near_miss = near_miss(search, aim, picks.recommended);
    if (!search.confirm(picks.choices(), ranges) &&
        !search.confirm(search.rivals(picks.recommended, aim), false))
      return picks;
  }
}

void find_ends(Search& search, const Prediction& today, bool ranges, Picks& picks) {
  const Point* in_series = picks.recommended;
  for (const Point& point : search.points()) {
    if (search.is_sound(point) && is_resize(point, today)) in_series = &point;
  }
  if (in_series) picks.plateau = search.plateau(*in_series);
  for (const bool fastest : {false, true}) search.best({{.fastest = fastest}, {}, 0, true});
  for (bool holds = false; !holds;) {
    const std::vector<Point*> frontier = search.frontier();
    if (frontier.empty()) return;
    search.confirm({frontier.front(), frontier.back()}, ranges);
    holds = search.is_sound(*frontier.front()) && search.is_sound(*frontier.back());
  }
  search.confirm({picks.plateau}, false);
  if (picks.plateau && !search.is_sound(*picks.plateau)) picks.plateau = nullptr;
  picks.frontier = search.frontier(/*confirmed_ends=*/true);
  picks.cheapest = picks.frontier.front();
  picks.fastest = picks.frontier.back();
}

void draw_useful_ranges(Search& search, const Picks& picks, std::size_t affordable) {
  std::vector<Point*> wanted = picks.choices();
  wanted.insert(wanted.end(), {picks.cheapest, picks.fastest});
  const std::size_t size = picks.frontier.size(),
                    count = std::min(size, affordable == 0 ? least_of_a_huge_job
                                                           : std::max(affordable, least_frontier_ranges));
  for (std::size_t i = 0; i < count; ++i) wanted.push_back(picks.frontier[i * size / count]);
  search.draw_ranges(wanted);
}

const Point* best_for_flex(const Yardstick& yardstick, Search& search, const Point& recommended, Quest aim) {
  const glue::Catalogue& catalogue = yardstick.catalogue();
  aim.slack = 0;
  aim.admits = [&](const Point& point) {
    const glue::Cluster& cluster = point.prediction->cluster;
    return cluster.is_glue_type && catalogue.worker_type(cluster.worker_type).flex &&
           catalogue.version(cluster.glue_version).elastic && !point.prediction->config.execution_class &&
           cluster.execution_class == workload::ExecutionClass::standard &&
           cluster.auto_scaling == recommended.prediction->cluster.auto_scaling;
  };
  return aim.admits(recommended) ? &recommended : search.best(aim);
}

}  // namespace gluesim::whatif
