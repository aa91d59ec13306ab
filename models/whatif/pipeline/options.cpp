#include "models/whatif/pipeline/options.h"

#include <algorithm>

#include "models/base/error.h"
#include "models/base/lists.h"
#include "models/platform/parallel.h"
#include "models/whatif/sweep/space.h"

namespace gluesim::whatif {
namespace {

/// Up to this many configurations of a job, every one is simulated with its range.
constexpr std::size_t small_space = 32;

std::vector<Series> series_of(const PipelineJob& job, const Yardstick& yardstick, const SweepSpace& space,
                              std::optional<double> dpu_quota) {
  if (!job.resize) return {};
  const Prediction& today = yardstick.today();
  const glue::Catalogue& catalogue = yardstick.catalogue();
  std::vector<Series> all = lay_out(space, yardstick, job.config);
  for (Series& series : all) {
    const workload::Config& config = series.config;
    const bool is_flex =
        config.execution_class.value_or(today.cluster.execution_class) == workload::ExecutionClass::flex;
    if (!dpu_quota || is_flex) continue;
    const double dpu =
        config.worker_type ? catalogue.worker_type(*config.worker_type).dpu : today.cluster.dpu_per_worker;
    // The first stays, so that there is a cause to give when nothing fits.
    while (series.workers.size() > 1 && series.workers.back() * dpu > *dpu_quota) series.workers.pop_back();
  }
  return all;
}

std::vector<Series> all_at_bad_end(std::vector<Series> all) {
  for (Series& series : all) series = at_bad_end(series);
  return all;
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

Duration with_heavy_runs(Duration time, const Yardstick& yardstick) {
  const HeavyRuns& heavy = yardstick.heavy();
  const glue::Bill& today = yardstick.today().bill;
  time = heavy.stretch > 1 ? from_seconds(to_seconds(time) * heavy.stretch) : time;
  return heavy.uncovered ? std::max(time, *heavy.uncovered + today.wall_time - today.execution_time) : time;
}

std::optional<Duration> end_with_heavy_runs(const Pipeline& pipeline, const PipelineRun& run,
                                            const glue::Catalogue& catalogue) {
  if (!run.wall_range) return std::nullopt;
  std::vector<JobSize> sizes(run.jobs.size());
  for_each_index(sizes.size(), [&](std::size_t i) {
    const Prediction& asked = run.jobs[i].prediction;
    const workload::Workload& job = *pipeline.jobs[i].workload;
    sizes[i] = cautious_size(asked);
    if (job.history.empty()) return;
    const Yardstick own(job, todays_config({.variants = {asked.config}}), false, catalogue);
    sizes[i].time = with_heavy_runs(sizes[i].time, own);
    // No log shows these runs, so a cluster that slows the usual one is taken to slow them as much.
    if (const std::optional<Duration> uncovered = own.heavy().uncovered;
        uncovered && own.today().spark_time > Duration()) {
      const double slowdown = to_seconds(asked.spark_time) / to_seconds(own.today().spark_time);
      sizes[i].time = std::max(sizes[i].time, from_seconds(to_seconds(*uncovered) * slowdown));
    }
  });
  return end_of(pipeline, std::move(sizes));
}

JobOptions::JobOptions(const PipelineJob& job, const Yardstick& yardstick, const SweepSpace& space,
                       const OptionRules& rules)
    : yardstick_(yardstick),
      today_(yardstick.today()),
      rules_(rules),
      series_(series_of(job, yardstick, space, rules.dpu_quota)),
      search_(yardstick, all_at_bad_end(series_)),
      today_is_option_(job.resize ? leaves_all_open(space) && yardstick.today_is_sound()
                                  : today_.succeeds()) {
  std::vector<Point>& points = search_.points();
  if (points.empty()) return;
  std::vector<Point*> to_draw;
  if (rules.exhaustive || points.size() <= small_space) {
    search_.try_all();
    for (Point& point : points) to_draw.push_back(&point);
  } else {
    search_.try_grid();
    to_draw = {search_.best({{.fastest = true}}), search_.best({{.fastest = true}, [&](const Point& point) {
                                                                  return !series_[point.series].is_bold;
                                                                }})};
  }
  if (rules.at_p90) search_.draw_ranges(to_draw);
  if (leaves_all_open(space)) return;
  if (std::none_of(points.begin(), points.end(),
                   [](const Point& point) { return point.prediction != nullptr; })) {
    throw InputError(points.back().refusal + R"(; "resize": false keeps a job's own cluster)");
  }
  for (const Point& point : points) {
    if (!point.refusal.empty()) add_once(skipped_, point.refusal);
  }
}

bool JobOptions::fits(const Prediction& prediction) const {
  return !rules_.dpu_quota || cautious_size(prediction).dpu <= *rules_.dpu_quota;
}

bool JobOptions::is_unchecked(const Point* option) const {
  return option && series_[option->series].bad_end != workload::Config() && !as_assumed_.contains(option);
}

JobSize JobOptions::size_of(const Point* option, std::optional<Duration> estimated_p90) {
  const Prediction& run = run_of(option);
  JobSize size = cautious_size(run);
  size.time = rules_.at_p90 ? with_heavy_runs(estimated_p90.value_or(size.time), yardstick_)
              : option      ? option->figures.time
                            : run.bill.wall_time;
  size.cost = option ? option->figures.cost : yardstick_.weigh(today_).cost;
  if (const auto found = as_assumed_.find(option); found != as_assumed_.end()) {
    // The worse of both ends, since a worker that comes late is also billed for less.
    const Prediction& assumed = found->second;
    size.cost = std::max(size.cost, yardstick_.weigh(assumed).cost);
    size.time = std::max(size.time, rules_.at_p90 ? with_heavy_runs(cautious_size(assumed).time, yardstick_)
                                                  : assumed.bill.wall_time);
  }
  if (!option || yardstick_.is_today(run.cluster)) return size;
  const double handicap =
      (today_is_option_ ? 1 + tie_margin : 1) / (series_[option->series].is_bold ? 1 - bold_margin : 1);
  most_handicap_ = std::max(most_handicap_, handicap);
  size.cost = size.cost * handicap;
  return size;
}

std::vector<JobSize> JobOptions::list(bool estimates) {
  listed_.clear();
  std::vector<Point*> others;
  if (today_is_option_ && fits(today_)) listed_.push_back(nullptr);
  const bool keeps_all = search_.points().size() <= small_space;
  for (Point& point : search_.points()) {
    if (!search_.is_sound(point) || point.risk || !fits(*point.prediction)) continue;
    if (!estimates && is_unchecked(&point)) continue;
    (keeps_all || point.prediction->range ? listed_ : others).push_back(&point);
  }
  std::vector<const Prediction*> drawn;
  std::vector<JobSize> sizes;
  for (const Point* option : listed_) {
    drawn.push_back(&run_of(option));
    sizes.push_back(size_of(option));
  }
  if (rules_.at_p90 && !estimates) return sizes;

  std::stable_sort(others.begin(), others.end(),
                   [&](const Point* a, const Point* b) { return size_of(a).cost < size_of(b).cost; });
  for (Point* option : others) {
    const JobSize size = size_of(option, estimated_p90(*option->prediction, drawn));
    const auto beats = [&](const JobSize& other) {
      return other.time <= size.time && other.cost <= size.cost &&
             (!rules_.dpu_quota || other.dpu <= size.dpu);
    };
    if (std::any_of(sizes.begin(), sizes.end(), beats)) continue;
    listed_.push_back(option);
    sizes.push_back(size);
  }
  return sizes;
}

bool JobOptions::look_closer(std::size_t position) {
  const std::vector<Point>& points = search_.points();
  const auto tried = [&] {
    return std::count_if(points.begin(), points.end(), [](const Point& it) { return it.tried; });
  };
  const auto tried_before = tried();
  const Prediction& pick = run_of(listed_[position]);
  const bool needs_range = rules_.at_p90 && !pick.range;
  const double seconds = to_seconds(pick.bill.wall_time);
  const auto is_plain = [&](const Point& point) { return !series_[point.series].is_bold; };
  for (const double factor : {0.9, 1.0, 1.1}) {
    const Aim aim{.time_limit = from_seconds(seconds * factor)};
    search_.best({aim, is_plain});
    search_.best({aim});
  }
  Point* const option = listed_[position];
  if (needs_range) search_.draw_ranges({option});
  const bool needs_check = is_unchecked(option);
  if (needs_check)
    as_assumed_[option] =
        yardstick_.simulate(overlay(series_[option->series].config, {.workers = option->workers}), true);
  return needs_range || needs_check || tried() > tried_before;
}

Prediction JobOptions::prediction_of(std::size_t position) {
  Point* const option = listed_[position];
  if (const auto found = as_assumed_.find(option); found != as_assumed_.end()) return found->second;
  search_.draw_ranges({option});
  Prediction run = run_of(option);
  run.stages.clear();
  return run;
}

std::string JobOptions::why_none() {
  const Verdict* verdict = &today_.verdict;
  for (const Point& point : search_.points()) {
    if (search_.is_sound(point))
      return point.risk ? "none is safe. " + point.risk->text()
                        : "each that succeeds is larger than the quota";
    if (point.prediction) verdict = &point.prediction->verdict;
  }
  if (today_is_option_) return "its cluster is larger than the quota";
  return (verdict->near_limit ? "even the largest is too close to a limit: " : "") + verdict->cause;
}

}  // namespace gluesim::whatif
