#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/whatif/sweep/screen.h"
#include "models/whatif/sweep/space.h"

namespace gluesim::whatif {

/// One configuration of a sweep, and what is known of it so far.
struct Point {
  std::size_t series = 0;
  int workers = 0;
  bool tried = false;
  bool screened = false;                   ///< Its figures are from the Screen.
  std::unique_ptr<Prediction> prediction;  ///< Null until it is tried, and when it is refused.
  std::string refusal;
  Figures figures;           ///< What it is ranked by.
  std::optional<Note> risk;  ///< The safety that it takes away.
};

/// An aim, and how to search for it.
struct Quest : Aim {
  std::function<bool(const Point&)> admits;  ///< If set, it must hold for a whole series or not at all.
  /// How much faster than its neighbours an untried count might be. File packing and AQE make time jump.
  double slack = 0;
  bool takes_risks = false;
};

/// Whether its range shows it late, or failed, in more than one run of ten.
bool often_misses(const Prediction& prediction, Duration deadline);

/// Simulates a space's configurations as they are needed, in batches that do not depend on the threads.
class Search {
 public:
  Search(const Yardstick& yardstick, std::vector<Series> series, const Screen* screen = nullptr);

  std::vector<Point>& points() { return points_; }
  const std::vector<Series>& series() const { return series_; }
  const Screen* screen() const { return screen_; }
  /// Simulates it if it has not been.
  Point& at(std::size_t series, int workers);
  /// Whether it is sound and meets the aim. It draws the range if that decides.
  bool meets(Point& point, const Quest& aim);

  void try_all();
  /// Counts that are 1.5 to 2 times apart, or 4 times if coarse, and today's.
  void try_grid(bool coarse = false);
  /// Tries counts that could be on the frontier, up to this many.
  void fill_frontier(std::size_t simulations);
  void draw_ranges(std::vector<Point*> points);
  /// Simulates in full those that were only screened. Returns whether there were any.
  bool confirm(std::vector<Point*> points, bool range);
  /// The screened points that might meet the aim and be as good as `pick`, were they off by as much as others
  /// have proved to be.
  std::vector<Point*> rivals(const Point* pick, const Quest& aim);

  /// Tries more counts until no untried one could be better. Null when none meets the aim.
  Point* best(const Quest& aim);
  /// Likewise, but the best is the smallest change from today.
  Point* nearest(const Quest& aim);
  /// Of the counts tried so far, cheapest first, with or without a risk. With `confirmed_ends` it leaves out
  /// screened ones that would be the cheapest or the fastest.
  std::vector<Point*> frontier(bool confirmed_ends = false);
  /// The least count of a point's series that is about as fast as any. Null when more would still help.
  Point* plateau(const Point& member);

  /// It succeeds with room to spare, on the data that the choice is made for.
  bool is_sound(const Point& point) const;

 private:
  /// Two tried counts of one series, with untried ones between them.
  struct Gap {
    std::size_t first = 0, last = 0;
  };

  void simulate(const std::vector<Point*>& points, bool range, bool in_full = false);
  std::vector<Gap> gaps() const;
  bool is_in(const Point& point, const Quest& aim) const;
  /// By cost and then time, or the reverse.
  bool ranks_before(const Point& a, const Point& b, bool fastest) const;
  /// The tried points that may meet the aim, best first.
  std::vector<Point*> ranked(const Quest& aim);
  Point* first_in_time(const std::vector<Point*>& ranked, const Quest& aim);
  Change least_change(const Gap& gap) const;
  double least_margin(const Point& point) const;
  void raise_to_load(const Prediction& first, const Prediction& last, const glue::Cluster& fewest,
                     const Quest& aim, glue::Bill& bill) const;
  std::optional<glue::Bill> best_case(const Gap& gap, const Quest& aim) const;
  bool could_beat(const Gap& gap, const Point* incumbent, const Quest& aim) const;

  const Yardstick& yardstick_;
  const Prediction& today_;
  const Screen* screen_;
  std::vector<Series> series_;
  std::vector<Point> points_;  ///< By series, then by count.
  bool may_skip_ranges_ = false;
  double screening_error_;  ///< The largest that has been seen, as a share.
  /// For each series, the least that a 90th percentile has been above its prediction, as a share of it.
  std::vector<std::optional<double>> margins_;
};

}  // namespace gluesim::whatif
