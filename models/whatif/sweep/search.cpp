#include "models/whatif/sweep/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/platform/parallel.h"

namespace gluesim::whatif {
namespace {

/// A run that is this close to the fastest of its series counts as no slower.
constexpr double plateau_tolerance = 0.02;
/// An undrawn range is taken to be at least this share as wide as the narrowest of its series.
constexpr double margin_kept = 0.6;
/// Enough to keep some cores busy, and fixed so that the result does not depend on their number.
constexpr std::size_t ranges_at_once = 4;

std::vector<Point*> each_once(std::vector<Point*> points) {
  std::sort(points.begin(), points.end());
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

std::optional<Duration> high_wall_time(const Prediction& run) {
  return run.range ? std::optional(run.range->wall_time.high) : std::nullopt;
}

Quest any_sound() { return {{}, {}, 0, true}; }

/// Large clusters are the slowest to simulate, and the least likely to be picked.
int next_on_grid(int workers) { return workers < 16 ? (3 * workers + 1) / 2 : 2 * workers; }

/// What Auto Scaling costs at its bad end, besides its bill. AWS does not say when it starts to bill a
/// worker, so that is taken to be the moment that it is asked for, and the run's start for the first.
Usd cost_of_waiting(const Prediction& run) {
  const glue::Cluster& cluster = run.cluster;
  if (!cluster.auto_scaling) return {};
  const double executors = std::ceil(1.0 * run.peak_running_tasks * cluster.hardware.executors / run.slots);
  const double seconds = std::max(0.0, executors - 1) * glue::assumed(cluster, "scale_out_seconds") +
                         to_seconds(run.bill.execution_time - run.spark_time) +
                         glue::assumed(cluster, "executor_spread_seconds");
  return cluster.price_per_dpu_hour * (seconds * cluster.dpu_per_worker / 3600);
}

void mind_the_timeout(Prediction& run, Duration safe_time) {
  if (!run.succeeds() || run.verdict.near_limit || longest_time(run) <= safe_time) return;
  run.verdict = {
      Outcome::succeeds, true,
      fmt::format("it needs {}, and its Timeout of {} leaves too little for a slow or heavy run",
                  format_duration(longest_time(run)), format_duration(glue::stopped_after(run.cluster)))};
}

}  // namespace

bool often_misses(const Prediction& prediction, Duration deadline) {
  return prediction.range &&
         (prediction.range->wall_time.high > deadline || chance_within(prediction, deadline) < 0.9);
}

Search::Search(const Yardstick& yardstick, std::vector<Series> series, const Screen* screen)
    : yardstick_(yardstick),
      today_(yardstick.today()),
      screen_(screen),
      series_(std::move(series)),
      screening_error_(screen ? screen->error() : 0),
      margins_(series_.size()) {
  for (std::size_t s = 0; s < series_.size(); ++s) {
    for (const int workers : series_[s].workers) points_.push_back({.series = s, .workers = workers});
  }
}

void Search::simulate(const std::vector<Point*>& points, bool range, bool in_full) {
  for_each_index(points.size(), [&](std::size_t i) {
    Point& point = *points[i];
    workload::Config config = series_[point.series].config;
    config.workers = point.workers;
    point.tried = true;
    try {
      const Safety& safety = yardstick_.safety();
      const bool draws = range || (point.prediction && point.prediction->range);
      const bool may_screen = screen_ != nullptr && !in_full && (point.screened || !point.prediction);
      const predict::Abridged* const stand_in = may_screen ? screen_->stand_in_for(config) : nullptr;
      point.screened = stand_in != nullptr;
      Prediction run = yardstick_.simulate(config, draws, safety.needs_stages(), stand_in);
      mind_the_timeout(run, yardstick_.safe_time(run.cluster));
      point.figures = yardstick_.weigh(run);
      if (series_[point.series].is_at_bad_end) point.figures.cost = point.figures.cost + cost_of_waiting(run);
      point.risk = safety.risk_of_size(run);
      if (!point.risk && !series_[point.series].type_is_listed) point.risk = safety.risk_of_type(run);
      run.stages = {};
      point.prediction = std::make_unique<Prediction>(std::move(run));
    } catch (const InputError& error) {
      if (range && !in_full) throw;  // It has been simulated so before, so Glue allows it.
      point.screened = false;
      point.prediction.reset();
      point.refusal = error.what();
    }
  });
}

Point& Search::at(std::size_t series, int workers) {
  Point& point = *std::find_if(points_.begin(), points_.end(), [&](const Point& one) {
    return one.series == series && one.workers == workers;
  });
  if (!point.tried) simulate({&point}, false);
  return point;
}

bool Search::meets(Point& point, const Quest& aim) {
  if (!is_in(point, aim) || !aim.allows(point.figures.time, point.figures.cost)) return false;
  if (!aim.at_p90 || !aim.time_limit) return true;
  draw_ranges({&point});
  return !often_misses(*point.prediction, *aim.time_limit);
}

void Search::try_all() {
  std::vector<Point*> all;
  all.reserve(points_.size());
  for (Point& point : points_) all.push_back(&point);
  simulate(all, false);
}

void Search::try_grid(bool coarse) {
  may_skip_ranges_ = true;
  std::vector<Point*> landmarks, grid;
  int previous = 0;
  for (Point& point : points_) {
    const Series& series = series_[point.series];
    if (point.workers == series.workers.front() || point.workers == series.workers.back() ||
        point.workers == today_.cluster.workers ||
        std::count(series.telling.begin(), series.telling.end(), point.workers) > 0) {
      landmarks.push_back(&point);
    } else if (point.workers >= (coarse ? 4 * previous : next_on_grid(previous))) {
      grid.push_back(&point);
    } else {
      continue;
    }
    previous = point.workers;
  }
  simulate(landmarks, false);
  // More workers only ever help with the disk, so where the most run out of it, all do.
  std::vector<bool> hopeless(series_.size());
  for (const Point* point : landmarks)
    hopeless[point->series] = point->prediction && point->prediction->verdict.outcome == Outcome::out_of_disk;
  std::erase_if(grid, [&](const Point* point) { return hopeless[point->series]; });
  simulate(grid, false);
}

void Search::draw_ranges(std::vector<Point*> points) {
  std::erase_if(points,
                [](const Point* point) { return !point || !point->prediction || point->prediction->range; });
  simulate(each_once(points), true);
  for (const Point* point : points) {
    const Prediction& prediction = *point->prediction;
    if (!prediction.range) continue;
    const double margin =
        to_seconds(prediction.range->wall_time.high) / to_seconds(prediction.bill.wall_time) - 1;
    std::optional<double>& least = margins_[point->series];
    least = std::max(0.0, std::min(margin, least.value_or(margin)));
  }
}

bool Search::confirm(std::vector<Point*> points, bool range) {
  std::erase_if(points, [](const Point* point) { return !point || !point->screened; });
  points = each_once(std::move(points));
  std::vector<std::pair<glue::Bill, std::optional<Duration>>> screened;
  screened.reserve(points.size());
  for (const Point* point : points)
    screened.emplace_back(point->prediction->bill, high_wall_time(*point->prediction));
  simulate(points, range, /*in_full=*/true);
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!points[i]->prediction) continue;
    const Prediction& whole = *points[i]->prediction;
    const auto& [bill, slow] = screened[i];
    const double of_range = slow ? std::abs(Seconds(*slow) / high_wall_time(whole).value_or(*slow) - 1) : 0;
    screening_error_ = std::max({screening_error_, screening_error(bill, whole.bill), of_range});
  }
  return !points.empty();
}

std::vector<Point*> Search::rivals(const Point* pick, const Quest& aim) {
  constexpr double negligible = 0.001;
  std::vector<Point*> found;
  if (screening_error_ < negligible) return found;
  const double at_best = 1 / (1 + 2 * screening_error_);
  for (Point& point : points_) {
    if (!point.screened || !is_in(point, aim) ||
        (series_[point.series].is_bold && (!pick || point.series != pick->series)))
      continue;
    Duration time = point.figures.time;
    if (aim.at_p90)
      time = high_wall_time(*point.prediction)
                 .value_or(from_seconds(to_seconds(time) * (1 + least_margin(point))));
    time = from_seconds(to_seconds(time) * at_best);
    const Usd cost = point.figures.cost * at_best;
    if (aim.allows(time, cost) &&
        (!pick || aim.merit(time, cost) <= aim.merit(pick->figures.time, pick->figures.cost)))
      found.push_back(&point);
  }
  return found;
}

double Search::least_margin(const Point& point) const {
  return may_skip_ranges_ ? margin_kept * margins_[point.series].value_or(0) : 0;
}

bool Search::is_sound(const Point& point) const {
  if (!point.prediction) return false;
  const Verdict& verdict = point.prediction->verdict;
  return verdict.outcome == Outcome::succeeds && !verdict.near_limit &&
         point.prediction->config.data_scale.value_or(1) == today_.config.data_scale.value_or(1);
}

bool Search::is_in(const Point& point, const Quest& aim) const {
  return is_sound(point) && (aim.takes_risks || !point.risk) && (!aim.admits || aim.admits(point));
}

bool Search::ranks_before(const Point& a, const Point& b, bool fastest) const {
  const auto rank = [&](const Point& point) {
    return Aim{.fastest = fastest}.rank(point.figures.time, point.figures.cost);
  };
  if (rank(a) != rank(b)) return rank(a) < rank(b);
  return std::pair(size_of_change(today_.cluster, a.prediction->cluster), &a) <
         std::pair(size_of_change(today_.cluster, b.prediction->cluster), &b);
}

std::vector<Point*> Search::ranked(const Quest& aim) {
  std::vector<Point*> ranked;
  for (Point& point : points_) {
    if (is_in(point, aim) && aim.allows(point.figures.time, point.figures.cost)) ranked.push_back(&point);
  }
  std::sort(ranked.begin(), ranked.end(),
            [&](const Point* a, const Point* b) { return ranks_before(*a, *b, aim.fastest); });
  return ranked;
}

Point* Search::first_in_time(const std::vector<Point*>& ranked, const Quest& aim) {
  if (!aim.at_p90 || !aim.time_limit) return ranked.empty() ? nullptr : ranked.front();

  const Duration limit = *aim.time_limit;
  const auto misses = [&](const Point* point) {
    const Prediction& run = *point->prediction;
    return run.range ? often_misses(run, limit) : run.bill.wall_time * (1 + least_margin(*point)) > limit;
  };
  for (auto next = ranked.begin(); (next = std::find_if_not(next, ranked.end(), misses)) != ranked.end();) {
    if ((*next)->prediction->range) return *next;
    std::vector<Point*> batch;
    for (auto later = next; later != ranked.end() && batch.size() < ranges_at_once; ++later) {
      if (misses(*later)) continue;
      if ((*later)->prediction->range) break;
      batch.push_back(*later);
    }
    draw_ranges(batch);
    if (!(*next)->prediction->range) return *next;
  }
  return nullptr;
}

Point* Search::best(const Quest& aim) {
  while (true) {
    Point* incumbent = first_in_time(ranked(aim), aim);
    std::vector<Point*> middles;
    for (const Gap& gap : gaps()) {
      if (could_beat(gap, incumbent, aim)) middles.push_back(&points_[(gap.first + gap.last) / 2]);
    }
    if (middles.empty()) return incumbent;
    simulate(middles, false);
  }
}

Point* Search::nearest(const Quest& aim) {
  const auto change = [&](const Point* point) {
    return size_of_change(today_.cluster, point->prediction->cluster);
  };
  while (true) {
    std::vector<Point*> by_change = ranked(aim);
    std::stable_sort(by_change.begin(), by_change.end(),
                     [&](const Point* a, const Point* b) { return change(a) < change(b); });
    Point* found = first_in_time(by_change, aim);
    std::vector<Point*> middles;
    for (const Gap& gap : gaps()) {
      if (could_beat(gap, nullptr, aim) && (!found || least_change(gap) < change(found)))
        middles.push_back(&points_[(gap.first + gap.last) / 2]);
    }
    if (middles.empty()) return found;
    simulate(middles, false);
  }
}

std::vector<Point*> Search::frontier(bool confirmed_ends) {
  std::vector<Point*> sound = ranked(any_sound());
  // It is of the run that is shown, whatever the job's other runs make of it.
  const auto rank = [](const Point* point) {
    return Aim().rank(point->prediction->bill.wall_time, point->prediction->bill.cost);
  };
  std::stable_sort(sound.begin(), sound.end(),
                   [&](const Point* a, const Point* b) { return rank(a) < rank(b); });
  Duration least = confirmed_ends ? Duration::max() : Duration();
  for (const Point* point : sound) {
    if (!point->screened) least = std::min(least, point->prediction->bill.wall_time);
  }
  std::vector<Point*> frontier;
  for (Point* point : sound) {
    if (confirmed_ends && point->screened && (frontier.empty() || point->prediction->bill.wall_time <= least))
      continue;
    if (frontier.empty() || point->prediction->bill.wall_time < frontier.back()->prediction->bill.wall_time) {
      frontier.push_back(point);
    }
  }
  return frontier;
}

void Search::fill_frontier(std::size_t simulations) {
  while (true) {
    const std::vector<Point*> known = frontier();
    std::vector<Point*> middles;
    for (const Gap& gap : gaps()) {
      const std::optional<glue::Bill> hope = best_case(gap, any_sound());
      if (!hope) continue;
      const auto covers = [&](const Point* point) {
        return point->prediction->bill.wall_time <= hope->wall_time &&
               point->prediction->bill.cost <= hope->cost;
      };
      if (std::none_of(known.begin(), known.end(), covers))
        middles.push_back(&points_[(gap.first + gap.last) / 2]);
    }
    if (middles.empty() || middles.size() > simulations) return;
    simulations -= middles.size();
    simulate(middles, false);
  }
}

Point* Search::plateau(const Point& member) {
  while (true) {
    std::vector<Point*> sound;
    Duration fastest = Duration::max();
    for (Point& point : points_) {
      if (point.series != member.series || !is_sound(point)) continue;
      sound.push_back(&point);
      fastest = std::min(fastest, point.prediction->spark_time);
    }
    const auto knee = std::find_if(sound.begin(), sound.end(), [&](const Point* point) {
      return point->prediction->spark_time <= fastest * (1 + plateau_tolerance);
    });
    // The last few counts of a list are always close to its fastest, which says nothing of larger ones.
    if (knee == sound.end() || 4 * sound.back()->workers < 5 * (*knee)->workers) return nullptr;
    const std::vector<Gap> open = gaps();
    const auto before =
        std::find_if(open.begin(), open.end(), [&](const Gap& gap) { return &points_[gap.last] == *knee; });
    if (before == open.end()) return *knee;
    simulate({&points_[(before->first + before->last) / 2]}, false);
  }
}

}  // namespace gluesim::whatif
