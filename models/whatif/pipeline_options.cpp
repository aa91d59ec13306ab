#include "models/whatif/pipeline_options.h"

#include <algorithm>
#include <cmath>

#include "models/base/error.h"

namespace gluesim::whatif {
namespace {

/// Up to this many configurations of a job, every one is simulated with its range.
constexpr std::size_t small_space = 32;

std::vector<Series> series_of(const PipelineJob& job, const Prediction& today, SweepSpace space,
                              const glue::Catalogue& catalogue) {
  if (!job.resize) return {};
  if (space.variants.empty()) space.variants.emplace_back();
  for (workload::Config& variant : space.variants) variant = workload::overlay(job.config, variant);
  return lay_out(space, today.cluster, catalogue);
}

bool leaves_all_open(const SweepSpace& space) {
  return is_open(space) && space.worker_types.empty() &&
         (space.variants.empty() || space.variants == std::vector{todays_config(space)});
}

/// Its time, raised by the margin of the drawn range that is nearest in time.
Duration estimated_p90(const Prediction& undrawn, const std::vector<const Prediction*>& drawn) {
  const auto distance = [&](const Prediction* other) {
    return std::chrono::abs(other->bill.wall_time - undrawn.bill.wall_time);
  };
  const auto nearest = std::min_element(drawn.begin(), drawn.end(),
                                        [&](auto* a, auto* b) { return distance(a) < distance(b); });
  if (nearest == drawn.end()) return undrawn.bill.wall_time;
  const double margin = to_seconds(cautious_size(**nearest).time) / to_seconds((*nearest)->bill.wall_time);
  return from_seconds(to_seconds(undrawn.bill.wall_time) * margin);
}

}  // namespace

JobOptions::JobOptions(const PipelineJob& job, const Prediction& today, const SweepSpace& space,
                       bool exhaustive, std::optional<double> dpu_quota, const glue::Catalogue& catalogue)
    : today_(today),
      dpu_quota_(dpu_quota),
      search_(*job.workload, catalogue, today, series_of(job, today, space, catalogue)),
      today_is_option_(today.verdict.outcome == Outcome::succeeds &&
                       (!job.resize || (leaves_all_open(space) && !today.verdict.near_limit))) {
  std::vector<Point>& points = search_.points();
  if (points.empty()) return;
  std::vector<Point*> to_draw;
  if (exhaustive || points.size() <= small_space) {
    search_.try_all();
    for (Point& point : points) to_draw.push_back(&point);
  } else {
    search_.try_grid();
    to_draw = {search_.best({.fastest = true})};
  }
  search_.draw_ranges(to_draw);
  if (leaves_all_open(space)) return;
  if (std::none_of(points.begin(), points.end(),
                   [](const Point& point) { return point.prediction != nullptr; })) {
    throw InputError(points.back().refusal + R"(; "resize": false keeps a job's own cluster)");
  }
  for (const Point& point : points) {
    const bool is_new = std::count(skipped_.begin(), skipped_.end(), point.refusal) == 0;
    if (!point.refusal.empty() && is_new) skipped_.push_back(point.refusal);
  }
}

bool JobOptions::fits(const Prediction& prediction) const {
  return !dpu_quota_ || cautious_size(prediction).dpu <= *dpu_quota_;
}

std::vector<JobSize> JobOptions::list(bool estimates) {
  listed_.clear();
  std::vector<const Prediction*> undrawn;
  if (today_is_option_ && fits(today_)) listed_.push_back(&today_);
  for (const Point& point : search_.points()) {
    if (!search_.is_sound(point) || !fits(*point.prediction)) continue;
    (point.prediction->range ? listed_ : undrawn).push_back(point.prediction.get());
  }
  const std::vector<const Prediction*> drawn = listed_;
  std::vector<JobSize> sizes;
  for (const Prediction* option : drawn) sizes.push_back(cautious_size(*option));
  if (!estimates) return sizes;

  std::stable_sort(undrawn.begin(), undrawn.end(),
                   [](auto* a, auto* b) { return a->bill.cost < b->bill.cost; });
  for (const Prediction* option : undrawn) {
    JobSize size = cautious_size(*option);
    size.time = estimated_p90(*option, drawn);
    const auto beats = [&](const JobSize& other) {
      return other.time <= size.time && other.cost <= size.cost && (!dpu_quota_ || other.dpu <= size.dpu);
    };
    if (std::any_of(sizes.begin(), sizes.end(), beats)) continue;
    listed_.push_back(option);
    sizes.push_back(size);
  }
  return sizes;
}

bool JobOptions::look_closer(std::size_t position) {
  std::vector<Point>& points = search_.points();
  const auto tried = [&] {
    return std::count_if(points.begin(), points.end(), [](const Point& it) { return it.tried; });
  };
  const auto tried_before = tried();
  const Prediction* pick = listed_[position];
  const bool was_drawn = pick->range.has_value();
  const double seconds = to_seconds(pick->bill.wall_time);
  for (const double factor : {0.9, 1.0, 1.1}) search_.best({.time_limit = from_seconds(seconds * factor)});
  for (Point& point : points) {
    if (point.prediction.get() == pick) search_.draw_ranges({&point});
  }
  return !was_drawn || tried() > tried_before;
}

std::string JobOptions::why_none() {
  std::string cause = today_.verdict.cause;
  for (const Point& point : search_.points()) {
    if (search_.is_sound(point)) return "each that succeeds is larger than the quota";
    if (point.prediction) cause = point.prediction->verdict.cause;
  }
  return today_is_option_ ? "its cluster is larger than the quota" : cause;
}

}  // namespace gluesim::whatif
