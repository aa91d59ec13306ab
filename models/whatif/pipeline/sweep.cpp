#include "models/whatif/pipeline/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/platform/parallel.h"
#include "models/whatif/pipeline/options.h"
#include "models/whatif/pipeline/search.h"

namespace gluesim::whatif {
namespace {

constexpr int most_rounds = 12;
/// For the searches that only show where to look closer.
constexpr double scouting_effort = 0.1;

bool is_faster(const JobSize& a, const JobSize& b) { return a.time < b.time; }

/// No choice ends later than this.
Duration one_by_one(const SizeOptions& sizes) {
  Duration total{};
  for (const auto& options : sizes)
    total += std::max_element(options.begin(), options.end(), is_faster)->time;
  return total;
}

/// A later deadline never costs more, so the earliest within the budget can be bisected for.
/// When nothing is within it, the result is the cheapest.
SizeChoice fastest_within(const Timetable& timetable, const SizeOptions& sizes, Usd budget, double effort) {
  constexpr double searches = 12;
  Duration late = one_by_one(sizes), early{};
  SizeChoice best = cheapest_sizes(timetable, sizes, late, effort / searches);
  while (best.cost <= budget && late - early > std::chrono::milliseconds(500)) {
    const Duration middle = (early + late) / 2;
    SizeChoice choice = cheapest_sizes(timetable, sizes, middle, effort / searches);
    const bool fits = choice.picks && choice.cost <= budget;
    (fits ? late : early) = middle;
    if (fits) best = std::move(choice);
  }
  return best;
}

using Yardsticks = std::vector<std::unique_ptr<const Yardstick>>;

/// Calls `work` for every job, on all cores. An error names its job.
template <class Work>
void for_each_job(const Pipeline& pipeline, Work work) {
  for_each_index("Sizing each job", pipeline.jobs.size(), [&](std::size_t i) {
    try {
      work(i, pipeline.jobs[i]);
    } catch (const InputError& error) {
      throw InputError(fmt::format("job {}: {}", in_quotes(pipeline.jobs[i].name), error.what()));
    }
  });
}

/// When the pipeline ends with each job on today's cluster, if that takes `time_of(yardstick)`.
template <class TimeOf>
Duration end_if(const Pipeline& pipeline, const Yardsticks& yardsticks, TimeOf time_of) {
  std::vector<JobSize> sizes;
  for (const auto& job : yardsticks)
    sizes.push_back({.time = time_of(*job), .dpu = cautious_size(job->today()).dpu});
  return end_of(pipeline, std::move(sizes));
}

class PipelineSearch {
 public:
  PipelineSearch(const Pipeline& pipeline, const Yardsticks& yardsticks, const SweepSpace& space,
                 const OptionRules& rules)
      : pipeline_(pipeline),
        timetable_(timetable_of(pipeline)),
        at_p90_(rules.at_p90),
        jobs_(pipeline.jobs.size()) {
    for_each_job(pipeline, [&](std::size_t i, const PipelineJob& job) {
      jobs_[i] = std::make_unique<JobOptions>(job, *yardsticks[i], space, rules);
    });
  }

  /// Replaces the result's reason when it can recommend nothing.
  void recommend(std::optional<Usd> budget, PipelineSweep& result) {
    for (std::size_t job = 0; job < jobs_.size(); ++job) {
      const std::string& name = pipeline_.jobs[job].name;
      for (const std::string& refusal : jobs_[job]->skipped())
        result.skipped.push_back(fmt::format("{}: {}", name, refusal));
      if (!jobs_[job]->list(true).empty()) continue;
      result.reason = fmt::format("No cluster that was tried suits {}: {}", name, jobs_[job]->why_none());
      return;
    }
    const auto solve = [&](const SizeOptions& sizes, double effort) {
      if (budget && !result.deadline) return fastest_within(timetable_, sizes, *budget, effort);
      return cheapest_sizes(timetable_, sizes, result.deadline.value_or(one_by_one(sizes)), effort);
    };
    for (int round = 0; round < most_rounds; ++round) {
      const SizeOptions estimates = list(true);
      if (!look_closer(pipeline_.without_waits(
              solve(estimates, scouting_effort).picks.value_or(fastest_of(estimates)))))
        break;
    }

    const SizeOptions sizes = list(false);
    const SizeChoice choice = solve(sizes, 1);
    if (!choice.picks) {
      result.reason = why_late(sizes, result.deadline.value_or(Duration{}), choice.proved);
      return;
    }
    const std::vector<std::size_t> picks = pipeline_.without_waits(*choice.picks);
    std::vector<Prediction> picked(jobs_.size());
    for_each_index(jobs_.size(),
                   [&](std::size_t job) { picked[job] = jobs_[job]->prediction_of(picks[job]); });
    PipelineRun run = assemble_run(pipeline_, std::move(picked));
    if (budget && run.cost > *budget) {
      result.reason = fmt::format("Nothing is within {}: the cheapest{} costs {}", format_usd(*budget),
                                  result.deadline ? " that is on time" : "", format_usd(run.cost));
      return;
    }
    result.recommended = std::move(run);
    double handicap = 1;
    for (const auto& job : jobs_) handicap = std::max(handicap, job->most_handicap());
    if (!choice.proved) result.least_possible = choice.least_possible * (1 / handicap);
  }

 private:
  SizeOptions list(bool estimates) {
    SizeOptions sizes;
    for (const auto& job : jobs_) sizes.push_back(job->list(estimates));
    return pipeline_.with_waits(
        std::move(sizes), [](const workload::PipelineWait& wait) { return std::vector{size_of_wait(wait)}; });
  }

  bool look_closer(const std::vector<std::size_t>& picks) {
    std::vector<int> learnt(jobs_.size());
    for_each_index(jobs_.size(),
                   [&](std::size_t job) { learnt[job] = jobs_[job]->look_closer(picks[job]) ? 1 : 0; });
    return std::count(learnt.begin(), learnt.end(), 1) > 0;
  }

  static std::vector<std::size_t> fastest_of(const SizeOptions& sizes) {
    std::vector<std::size_t> picks;
    for (const auto& options : sizes)
      picks.push_back(std::min_element(options.begin(), options.end(), is_faster) - options.begin());
    return picks;
  }

  std::string why_late(const SizeOptions& sizes, Duration deadline, bool proved) const {
    std::vector<JobSize> fastest;
    for (const std::size_t pick : fastest_of(sizes)) fastest.push_back(sizes[fastest.size()][pick]);
    const Duration best = timetable_.without_quota().end(fastest);
    if (best > deadline) {
      return fmt::format("Nothing ends within {}: with every job at its fastest safe size, {} {}",
                         format_duration(deadline), at_p90_ ? "the 90th percentile is" : "it takes",
                         format_duration(best));
    }
    return fmt::format(
        "Nothing {} within {} under the quota of {:g} DPU; if no job had to wait for room, it could end in "
        "{}",
        proved ? "ends" : "was found that ends", format_duration(deadline),
        timetable_.dpu_quota().value_or(0), format_duration(best));
  }

  const Pipeline& pipeline_;
  Timetable timetable_;
  bool at_p90_;
  std::vector<std::unique_ptr<JobOptions>> jobs_;
};

Savings saving_of(const PipelineRun& run, const Yardsticks& yardsticks) {
  Savings total;
  Usd mean_run;
  for (std::size_t i = 0; i < yardsticks.size(); ++i) {
    const Yardstick& job = *yardsticks[i];
    const Savings own = job.saving(run.jobs[i].prediction);
    total = {total.per_run + own.per_run, total.per_mean_run + own.per_mean_run};
    mean_run = mean_run + job.weigh(job.today()).cost * job.heavy().mean_run;
  }
  if (mean_run > Usd()) total.share = total.per_mean_run.dollars / mean_run.dollars;
  return total;
}

/// Puts today's clusters in the place of a choice that gains too little over them.
void weigh_against_today(const Pipeline& pipeline, const Yardsticks& yardsticks, const SweepSpace& space,
                         const Aim& aim, PipelineSweep& result) {
  const PipelineRun& today = result.today;
  if (today.failure) return;
  Merits merits;
  if (const std::optional<PipelineRun>& best = result.recommended) {
    result.saving = saving_of(*best, yardsticks);
    merits.plain = aim.merit(best->wall_time, today.cost * (1 - result.saving->share));
  }
  const Duration time =
      !aim.at_p90 ? today.wall_time : end_if(pipeline, yardsticks, [](const Yardstick& job) {
        return with_heavy_runs(cautious_size(job.today()).time, job);
      });
  bool competes = aim.allows(time, today.cost);
  for (std::size_t i = 0; i < yardsticks.size(); ++i) {
    const Yardstick& job = *yardsticks[i];
    competes = competes && (!pipeline.jobs[i].resize || (job.today_is_sound() && admits_today(space, job)));
  }
  if (competes) merits.today = aim.merit(today.wall_time, today.cost);
  if (rule_on(merits).take != Ruling::Take::today) return;
  result.recommended = today;
  result.keeps_today = true;
  result.saving.emplace();
  result.least_possible.reset();
  result.reason = aim.reason_to_keep();
}

PipelineSweep run_sweep(const Pipeline& pipeline, const SweepSpace& space, const Goal& goal, bool exhaustive,
                        const glue::Catalogue& catalogue) {
  Yardsticks yardsticks(pipeline.jobs.size());
  std::vector<Prediction> today(pipeline.jobs.size());
  std::vector<std::optional<std::string>> unjudged(pipeline.jobs.size());
  for_each_job(pipeline, [&](std::size_t i, const PipelineJob& job) {
    unjudged[i] = why_not_judged(*job.workload);
    yardsticks[i] = std::make_unique<Yardstick>(
        *job.workload, workload::overlay_scaling(job.config, todays_config(space)), true, catalogue);
    today[i] = yardsticks[i]->today();
    today[i].stages.clear();
  });
  PipelineSweep result{.today = assemble_run(pipeline, std::move(today)), .deadline = goal.deadline};
  for (std::size_t i = 0; i < pipeline.jobs.size(); ++i) {
    result.notes.add(yardsticks[i]->heavy().notes, pipeline.jobs[i].name);
    if (yardsticks[i]->notes().has(Code::seed_not_used)) result.notes.add(Code::seed_not_used);
    if (const std::optional<std::string>& why = unjudged[i]; why && result.reason.empty())
      result.reason = fmt::format("{} (job {})", *why, pipeline.jobs[i].name);
  }
  if (!result.reason.empty()) return result;

  std::optional<Duration> time, earlier;
  if (!result.today.failure && !goal.deadline && !goal.budget) {
    time = result.today.wall_time;
    earlier = end_if(pipeline, yardsticks, [](const Yardstick& job) {
      return job.earlier_time().value_or(job.today().bill.wall_time);
    });
  }
  const Aim aim = goal.aim(time, earlier);
  if (earlier && aim.time_limit != goal.aim(time).time_limit)
    result.notes.add(Code::slowdown_spent, *earlier);
  result.reason = aim.reason();
  result.deadline = aim.time_limit;
  PipelineSearch(pipeline, yardsticks, space, {pipeline.dpu_quota, aim.at_p90, exhaustive})
      .recommend(goal.budget, result);
  weigh_against_today(pipeline, yardsticks, space, aim, result);
  for (std::size_t i = 0; result.recommended && i < yardsticks.size(); ++i) {
    const Prediction& pick = result.recommended->jobs[i].prediction;
    if (const std::optional<Note> risk = yardsticks[i]->safety().risk_of_type(pick))
      result.notes.add(Notes().add(Code::pick_has_risk, pick.cluster.worker_type, risk->text()),
                       pipeline.jobs[i].name);
  }
  return result;
}

}  // namespace

PipelineSweep sweep_pipeline(const Pipeline& pipeline, const SweepSpace& space, const Goal& goal,
                             const SweepOptions& options, const glue::Catalogue& catalogue) {
  Goal own = goal;
  if (!own.deadline) own.deadline = pipeline.deadline;
  PipelineSweep result;
  with_threads(options.threads,
               [&] { result = run_sweep(pipeline, space, own, options.exhaustive, catalogue); });
  return result;
}

}  // namespace gluesim::whatif
