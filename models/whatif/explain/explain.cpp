#include "models/whatif/explain/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <set>

#include "models/base/json_value.h"
#include "models/base/lists.h"
#include "models/base/quantities.h"
#include "models/glue/arguments.h"
#include "models/platform/parallel.h"
#include "models/whatif/explain/findings/rules.h"
#include "models/whatif/sweep.h"
#include "models/whatif/sweep/yardstick.h"

namespace gluesim::whatif {
namespace {

using findings::Draft;
using findings::Proposal;
using findings::try_predict;

constexpr PredictOptions detailed{.range = false, .stages = false, .detail = true};

/// Resizing is a finding when it cuts the bill by this share, which is above the noise between runs.
constexpr double least_resizing_share = 0.15;

/// Lower is better.
int risk(const Verdict& verdict) {
  if (verdict.outcome != Outcome::succeeds) return 2;
  return verdict.near_limit ? 1 : 0;
}

/// What fixes are measured against. A recorded run replays its executors' comings and goings at their times,
/// which mean nothing to an edited job. Naming Auto Scaling, on or off, has them simulated instead.
Prediction reference_run(const LoadedJob& job, const Prediction& today, const glue::Catalogue& catalogue) {
  const std::vector<workload::RecordedExecutor>& executors = job.workload.baseline.executors;
  const bool steady =
      std::none_of(executors.begin(), executors.end(), [](const auto& one) { return one.left; });
  if (executors.empty() || (steady && !today.cluster.auto_scaling)) return today;
  workload::Config config = today.config;
  config.auto_scaling = today.cluster.auto_scaling;
  return predict(job.workload, config, detailed, catalogue);
}

/// A job with some fixes made. It is copied only once a fix edits it, since settings do not.
class Mended {
 public:
  Mended(const workload::Workload& job, workload::Config question)
      : config(std::move(question)), job_(&job) {}

  workload::Config config;

  const workload::Workload& job() const { return edited_ ? edited_->workload : *job_; }

  Mended with(const Proposal& proposal) const {
    Mended next = *this;
    for (const auto& [key, value] : proposal.conf) next.config.conf[key] = value;
    if (proposal.edits.empty()) return next;
    auto draft = edited_ ? std::make_shared<Draft>(*edited_) : std::make_shared<Draft>(*job_);
    for (const findings::Edit& edit : proposal.edits) edit(*draft);
    next.edited_ = std::move(draft);
    return next;
  }

 private:
  const workload::Workload* job_;
  std::shared_ptr<const Draft> edited_;
};

/// Nothing for a fix that puts the job at risk.
std::optional<Prediction> try_draft(const Mended& draft, const Prediction& today,
                                    const glue::Catalogue& catalogue) {
  std::optional<Prediction> fixed = try_predict(draft.job(), draft.config, catalogue);
  if (fixed && risk(fixed->verdict) > risk(today.verdict)) fixed.reset();
  return fixed;
}

Saving saving(const Prediction& today, const Prediction& fixed) {
  return {today.spark_time - fixed.spark_time, today.bill.cost - fixed.bill.cost};
}

/// A job, and the run of it that a fix is measured against.
struct Reference {
  const workload::Workload& workload;
  const Prediction& run;
};

/// Simulates the fixes that the rules propose.
class Trials {
 public:
  Trials(const LoadedJob& job, const Prediction& today, const workload::Config& config,
         const glue::Catalogue& catalogue)
      : job_(job),
        today_(today),
        catalogue_(catalogue),
        reference_(reference_run(job, today, catalogue)),
        subject_(job, reference_, config == workload::Config{}, catalogue) {}

  const findings::Subject& subject() const { return subject_; }

  /// Settings alone are measured as `predict` would, so that the user can repeat it.
  Reference reference(bool has_edits) const {
    return has_edits ? Reference{subject_.workload, reference_} : Reference{job_.workload, today_};
  }

  /// Gives the proposal its saving, if that is worth a change and can be priced.
  void judge(Proposal& proposal) const {
    if (!proposal.can_simulate()) return;
    const Reference before = reference(!proposal.edits.empty());
    const Mended draft = Mended(before.workload, before.run.config).with(proposal);
    const std::optional<Prediction> fixed = try_draft(draft, before.run, catalogue_);
    if (!fixed) return;
    const Saving saved = saving(before.run, *fixed);
    const Duration least = findings::worth_changing(before.run);
    if (subject_.failure || rests_on_failed_tasks(proposal)) {
      const bool mends = !before.run.succeeds() && fixed->succeeds();
      proposal.always_shown = mends || saved.time >= findings::unsimulated_margin * least;
      proposal.finding.assumes += mends ? " With it, the simulated job no longer fails."
                                        : " No saving is priced against work that fails.";
      if (mends) proposal.wasted = before.run.spark_time;
    } else if (saved.time >= least) {
      proposal.finding.saving = saved;
      if (saved.time > proposal.at_stake) name_other_stages(before, draft, proposal.finding);
    }
  }

 private:
  bool rests_on_failed_tasks(const Proposal& proposal) const {
    const std::set<int> stages(proposal.finding.stages.begin(), proposal.finding.stages.end());
    return std::any_of(subject_.steps.begin(), subject_.steps.end(), [&](const findings::StepRun& run) {
      return run.never_succeeded && stages.contains(run.stage);
    });
  }

  /// A fix may reach further than its evidence, as when later stages inherit a number of partitions.
  void name_other_stages(const Reference& before, const Mended& draft, Finding& finding) const {
    const auto spans = [&](const workload::Workload& job, const workload::Config& config) {
      std::map<int, Duration> by_id;
      for (const StagePrediction& stage : predict(job, config, {.range = false}, catalogue_).stages)
        by_id[stage.id] += stage.end - stage.start;
      return by_id;
    };
    std::map<int, Duration> now = spans(before.workload, before.run.config),
                            after = spans(draft.job(), draft.config);
    for (const int stage : finding.stages) now.erase(stage);
    std::vector<int> others;
    Duration total{};
    for (const auto& [stage, span] : now) {
      constexpr double unchanged = 0.99;
      if (after[stage] >= findings::scaled(span, unchanged)) continue;
      others.push_back(stage);
      total += span;
    }
    if (others.empty()) return;
    finding.evidence += fmt::format(" The fix also shortens {}, of {} in all.",
                                    recording::name_some("stage", others), format_duration(total));
    finding.stages.insert(finding.stages.end(), others.begin(), others.end());
  }

  const LoadedJob& job_;
  const Prediction& today_;
  const glue::Catalogue& catalogue_;
  Prediction reference_;
  findings::Subject subject_;
};

Duration time_saved(const Proposal& proposal) {
  return proposal.finding.saving ? proposal.finding.saving->time : proposal.wasted;
}

/// Those to report, by time saved and then by stake.
std::vector<const Proposal*> ranked(const std::vector<Proposal>& proposals) {
  std::vector<const Proposal*> shown;
  for (const Proposal& proposal : proposals) {
    if (proposal.finding.saving || !proposal.can_simulate() || proposal.always_shown)
      shown.push_back(&proposal);
  }
  std::stable_sort(shown.begin(), shown.end(),
                   [](const Proposal* a, const Proposal* b) { return time_saved(*a) > time_saved(*b); });
  return shown;
}

/// Steps down from today's workers, and keeps the cheapest count on which Spark takes at most `limit`.
std::optional<Prediction> shrunk(const workload::Workload& job, workload::Config config, int workers,
                                 Duration limit, const glue::Catalogue& catalogue) {
  std::optional<Prediction> cheapest;
  const int fewest = config.auto_scaling.value_or(false) ? findings::fewest_workers_to_scale : 2;
  for (; workers >= fewest; workers -= std::max(1, workers / 8)) {
    config.workers = workers;
    std::optional<Prediction> run = try_predict(job, config, catalogue);
    // Waves make time uneven in the count, so one slow count does not rule out the smaller ones.
    if (!run || run->spark_time > findings::scaled(limit, 1.5)) break;
    // But too little room for the tasks' time does, however they are packed.
    if (run->load.task_time / run->slots + run->load.idle > limit) break;
    if (run->spark_time > limit || risk(run->verdict) > 0) continue;
    if (!cheapest || run->bill.cost < cheapest->bill.cost) cheapest = std::move(run);
  }
  return cheapest;
}

/// Fewer workers of today's type, with Auto Scaling too unless the user said. Other types are sweep's
/// question.
std::optional<Prediction> resized(const workload::Workload& job, const workload::Config& config,
                                  const Prediction& today, Duration limit, const glue::Catalogue& catalogue) {
  if (job.partial) return std::nullopt;
  std::array<std::optional<Prediction>, 2> best;
  for_each_index(best.size(), [&](std::size_t scales) {
    workload::Config variant = config;
    variant.auto_scaling = scales == 1;
    const bool allowed =
        glue::may_change_scaling(today.cluster) || variant.auto_scaling == today.cluster.auto_scaling;
    if (allowed && (!config.auto_scaling || config == variant))
      best[scales] = shrunk(job, variant, today.cluster.workers, limit, catalogue);
  });
  const std::optional<Prediction>&plain = best[today.cluster.auto_scaling ? 1 : 0],
        &bold = best[today.cluster.auto_scaling ? 0 : 1];
  return !plain || (bold && bold->bill.cost < plain->bill.cost * (1 - bold_margin)) ? bold : plain;
}

/// What `sweep` picks of today's type, so that the two never name different sizes.
std::optional<Prediction> swept(workload::Workload job, const workload::Config& config,
                                const glue::Cluster& today, const glue::Catalogue& catalogue) {
  job.changes = overlay(job.changes, config);
  try {
    Sweep result = sweep(job, {.variants = {{.auto_scaling = config.auto_scaling}}, .keeps_type = true}, {},
                         {.ranges = false, .effort = 0}, catalogue);
    if (!result.recommended) return std::nullopt;
    Prediction& pick = result.candidates[*result.recommended].prediction;
    const bool is_less =
        pick.cluster.workers < today.workers || pick.cluster.auto_scaling != today.auto_scaling;
    return is_less ? std::optional(std::move(pick)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // No cluster can be picked for a stream, or on a version that Glue has retired.
  }
}

std::optional<Finding> capacity(const Explanation& explanation, const Prediction& smaller) {
  const Prediction& today = explanation.today;
  const Saving saved = saving(today, smaller);
  if (saved.cost < today.bill.cost * least_resizing_share) return std::nullopt;
  const glue::Cluster& cluster = smaller.cluster;
  std::string fix = fmt::format("--number-of-workers {}", cluster.workers);
  if (cluster.is_glue_type) fix = fmt::format("--worker-type {} {}", cluster.worker_type, fix);
  if (cluster.auto_scaling != today.cluster.auto_scaling) {
    JsonValue arguments = JsonValue::object();
    for (const auto& [key, value] : glue::scaling_arguments(today.cluster, cluster))
      arguments.set(key, value);
    fix += fmt::format(" --arguments '{}'", arguments.dump_compact());
  }
  return Finding{
      .kind = FindingKind::capacity,
      .rule = "idle_workers",
      .title = "Workers are billed while they stand idle",
      .evidence = fmt::format("The slots of {} are busy {} of the time.", glue::describe(today.cluster),
                              format_percent(explanation.spent.busy_share)),
      .advice = fmt::format("Run it on {}. `gluesim sweep` also tries other types.", glue::describe(cluster)),
      .fix = "aws glue start-job-run --job-name JOB " + fix,
      .assumes = "The script stays as it is.",
      .saving = saved};
}

/// Takes each fix in turn, and keeps it if it still helps beside those before it.
std::optional<FixesTogether> together(const std::vector<const Proposal*>& proposals, const Trials& trials,
                                      const workload::Config& asked, const glue::Catalogue& catalogue) {
  const auto edits = [](const Proposal* proposal) {
    return proposal->finding.saving && !proposal->edits.empty();
  };
  const Reference before = trials.reference(std::any_of(proposals.begin(), proposals.end(), edits));
  const Prediction& today = before.run;
  Mended best(before.workload, today.config);
  FixesTogether set{.same_cluster = today};
  for (std::size_t position = 0; position < proposals.size(); ++position) {
    if (!proposals[position]->finding.saving) continue;
    Mended draft = best.with(*proposals[position]);
    std::optional<Prediction> fixed = try_draft(draft, today, catalogue);
    if (!fixed || 2 * saving(set.same_cluster, *fixed).time < findings::worth_changing(set.same_cluster))
      continue;
    best = std::move(draft);
    set.same_cluster = std::move(*fixed);
    set.findings.push_back(position);
  }
  if (set.findings.empty()) return std::nullopt;
  set.saving = saving(today, set.same_cluster);
  best.config.auto_scaling = asked.auto_scaling;
  set.resized = resized(best.job(), best.config, today, today.spark_time, catalogue);
  if (set.resized && set.resized->bill.cost > set.same_cluster.bill.cost * (1 - least_resizing_share))
    set.resized.reset();
  return set;
}

}  // namespace

std::string_view name_of(FindingKind kind) {
  static constexpr std::array<std::string_view, 12> names{"scan",     "parallelism", "shuffle",  "skew",
                                                          "planning", "udf",         "memory",   "driver",
                                                          "cache",    "external",    "capacity", "failure"};
  return names.at(static_cast<std::size_t>(kind));
}

Explanation explain(const LoadedJob& job, const workload::Config& config, const glue::Catalogue& catalogue) {
  Explanation explanation{.today = predict(job.workload, config, detailed, catalogue)};
  explanation.spent = time_spent(explanation.today);
  if (job.workload.partial)
    explanation.unseen.push_back("This covers only the recorded part of the job: " + *job.workload.partial);
  if (job.workload.evidence == workload::Evidence::driver_log) {
    explanation.unseen.emplace_back(
        "A driver log has no sizes or plans, so it cannot show hot keys, scans, joins, spill or Python. An "
        "event log can.");
  }

  const Trials trials(job, explanation.today, config, catalogue);
  std::vector<Proposal> proposals = findings::propose_all(trials.subject());
  for_each_index("Trying fixes", proposals.size(),
                 [&](std::size_t index) { trials.judge(proposals[index]); });
  const std::vector<const Proposal*> shown = ranked(proposals);
  if (trials.subject().failure) explanation.findings.push_back(*trials.subject().failure);
  for (const Proposal* proposal : shown) explanation.findings.push_back(proposal->finding);
  if (trials.subject().failure) return explanation;

  bool may_resize = true;
  if (!job.workload.history.empty()) {
    const Yardstick yardstick(job.workload, config, false, catalogue);
    may_resize = !yardstick.heavy().uncovered;
    if (!may_resize) add_each_once(explanation.unseen, yardstick.heavy().notes.warnings());
  }
  std::optional<Prediction> smaller;
  for_each_index(may_resize ? 2 : 1, [&](std::size_t part) {
    if (part == 0) explanation.together = together(shown, trials, config, catalogue);
    if (part == 1 && explanation.spent.busy_share < 1 - least_resizing_share)
      smaller = swept(job.workload, config, explanation.today.cluster, catalogue);
  });
  if (explanation.together && !may_resize) explanation.together->resized.reset();
  if (std::optional<Finding> finding = smaller ? capacity(explanation, *smaller) : std::nullopt)
    explanation.findings.push_back(std::move(*finding));
  return explanation;
}

std::optional<Finding> first_finding(const LoadedJob& job, const workload::Config& config,
                                     const glue::Catalogue& catalogue) {
  const Prediction today = predict(job.workload, config, detailed, catalogue);
  const Trials trials(job, today, config, catalogue);
  if (trials.subject().failure) return trials.subject().failure;
  std::vector<Proposal> proposals = findings::propose_all(trials.subject());
  Duration best{};
  for (Proposal& proposal : proposals) {
    if (proposal.at_stake <= best) break;
    trials.judge(proposal);
    best = std::max(best, time_saved(proposal));
  }
  const std::vector<const Proposal*> shown = ranked(proposals);
  return shown.empty() ? std::nullopt : std::optional(shown.front()->finding);
}

}  // namespace gluesim::whatif
