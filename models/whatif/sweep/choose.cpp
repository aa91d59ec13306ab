#include "models/whatif/sweep/choose.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <utility>

namespace gluesim::whatif {
namespace {

double merit_of(const Point& point, const Aim& aim) {
  return aim.merit(point.figures.time, point.figures.cost);
}

Quest narrowed(Quest aim, std::function<bool(const Point&)> admits) {
  aim.admits = [wider = std::move(aim.admits), admits = std::move(admits)](const Point& point) {
    return (!wider || wider(point)) && admits(point);
  };
  return aim;
}

/// The plain candidates or the bold ones, judged at their bad end where they have one.
class Field {
 public:
  /// Nothing with a merit above `bar` is of interest.
  Field(Search& search, const Yardstick& yardstick, const Quest& aim, bool bold, std::optional<double> bar)
      : search_(search), aim_(narrowed(aim, [&search, bold](const Point& point) {
          return search.series()[point.series].is_bold == bold;
        })) {
    if (bar) aim_.tighten(*bar);
    best_ = search.best(aim_);
    if (!best_ || (!bold && search.series()[best_->series].bad_end == workload::Config())) return;

    Quest others = narrowed(aim_, [this](const Point& point) { return !doubted_.contains(point.series); });
    aim_.admits = {};
    // Each series in turn, for as long as one looks better as assumed than the best does at its bad end.
    for (const Point* next = std::exchange(best_, nullptr); next; next = search.best(others)) {
      doubted_.insert(next->series);
      auto wary = std::make_unique<Search>(yardstick, std::vector{at_bad_end(search.series()[next->series])},
                                           search.screen());
      wary->try_grid(/*coarse=*/true);
      Point* const found = wary->best(aim_);
      if (!found || (best_ && merit_of(*found, aim_) >= merit_of(*best_, aim_))) continue;
      best_ = found;
      wary_ = std::move(wary);
      series_ = next->series;
      others.tighten(merit_of(*best_, aim_));
    }
  }

  /// The worse of both ends, since a worker that comes late is also billed for less.
  std::optional<double> merit() {
    if (!best_) return std::nullopt;
    const Point& assumed = as_assumed(*best_);
    return assumed.prediction ? std::optional(std::max(merit_of(*best_, aim_), merit_of(assumed, aim_)))
                              : std::nullopt;
  }

  /// The smallest change within the bound. Null if, by some accident of packing, it holds only at its bad
  /// end.
  Point* pick(double bound) {
    Quest near = aim_;
    near.tighten(bound);
    for (Point* found : {(wary_ ? *wary_ : search_).nearest(near), best_}) {
      if (found && search_.meets(as_assumed(*found), near)) return &as_assumed(*found);
    }
    return nullptr;
  }

 private:
  Point& as_assumed(Point& point) { return wary_ ? search_.at(series_, point.workers) : point; }

  Search& search_;
  Quest aim_;
  Point* best_ = nullptr;
  std::set<std::size_t> doubted_;
  std::unique_ptr<Search> wary_;  ///< The bad end of the series that holds best_.
  std::size_t series_ = 0;        ///< Its position in search_.
};

std::optional<double> todays_merit(const Yardstick& yardstick, const Aim& aim) {
  const Figures today = yardstick.weigh(yardstick.today());
  if (!yardstick.today_is_sound() || !aim.allows(today.time, today.cost)) return std::nullopt;
  if (aim.at_p90 && aim.time_limit && often_misses(yardstick.today(), *aim.time_limit)) return std::nullopt;
  return aim.merit(today.time, today.cost);
}

Point* todays_point(Search& search, const Yardstick& yardstick) {
  for (Point& point : search.points()) {
    if (search.is_sound(point) && yardstick.is_today(point.prediction->cluster)) return &point;
  }
  return nullptr;
}

}  // namespace

Choice choose(Search& search, const Yardstick& yardstick, const Quest& aim, bool today_competes) {
  using Take = Ruling::Take;
  Merits merits{.today = today_competes ? todays_merit(yardstick, aim) : std::nullopt};
  Field plain(search, yardstick, aim, false, std::nullopt);
  merits.plain = plain.merit();
  std::optional<double> bar = merits.plain ? merits.plain : merits.today;
  if (bar) bar = std::min(*bar, merits.today.value_or(*bar)) * (1 - bold_margin);
  Field bold(search, yardstick, aim, true, bar);
  merits.bold = bold.merit();
  while (true) {
    const Ruling ruling = rule_on(merits);
    if (ruling.take == Take::nothing) return {};
    if (ruling.take == Take::today) return {todays_point(search, yardstick), true};
    const bool is_bold = ruling.take == Take::bold;
    if (Point* pick = (is_bold ? bold : plain).pick(ruling.bound)) return {pick};
    (is_bold ? merits.bold : merits.plain).reset();
  }
}

std::vector<std::pair<Point*, Note>> passed_over(Search& search, const Yardstick& yardstick, const Quest& aim,
                                                 const Choice& choice) {
  const Prediction& today = yardstick.today();
  Quest better = aim;
  better.takes_risks = true;
  better.slack = 0;  // What is not picked need not be the very best of its kind.
  if (choice.keeps_today) {
    better.tighten(todays_merit(yardstick, aim).value_or(0) * (1 - least_gain));
  } else if (choice.pick) {
    better.tighten(merit_of(*choice.pick, aim) * (1 - least_gain));
  }
  std::vector<std::pair<Point*, Note>> found;
  for (const auto& kind : {std::pair(false, false), std::pair(false, true), std::pair(true, false)}) {
    Point* point = search.best(narrowed(better, [&](const Point& one) {
      const glue::Cluster& cluster = one.prediction->cluster;
      return kind == std::pair(cluster.worker_type != today.cluster.worker_type,
                               cluster.auto_scaling != today.cluster.auto_scaling);
    }));
    if (!point || (choice.pick && !point->risk && point->series == choice.pick->series)) continue;
    const bool scales = point->prediction->cluster.auto_scaling && kind.second;
    found.emplace_back(
        point, point->risk.value_or(Note{scales ? Code::risk_of_auto_scaling : Code::risk_of_other_setup}));
  }
  return found;
}

}  // namespace gluesim::whatif
