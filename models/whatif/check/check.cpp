#include "models/whatif/check/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/base/json_value.h"
#include "models/base/lists.h"
#include "models/base/text.h"
#include "models/inputs/scenario/baseline_file.h"
#include "models/platform/parallel.h"
#include "models/whatif/check/criteria.h"
#include "models/whatif/check/plan.h"
#include "models/whatif/check/subject.h"
#include "models/whatif/pipeline/options.h"

namespace gluesim::whatif {
namespace {

/// All that one input adds to the report.
struct Findings {
  std::vector<CheckResult> results;
  std::vector<std::pair<std::string, Measurement>> to_save;  ///< By label.
  std::map<std::size_t, CostChange> changes;                 ///< By position in the plan.
  std::set<std::size_t> covered;
};

CheckResult unjudged(std::string subject, Standing standing, std::string reason) {
  return {.subject = std::move(subject), .standing = standing, .reasons = {std::move(reason)}};
}

bool is_planned(const Proposal& proposal) {
  return std::any_of(proposal.planned.begin(), proposal.planned.end(),
                     [](auto& job) { return job.has_value(); });
}

class SubjectCheck {
 public:
  SubjectCheck(Subject& subject, const CheckRequest& request, const inputs::Baselines& baselines,
               const glue::Catalogue& catalogue)
      : subject_(subject), request_(request), baselines_(baselines), catalogue_(catalogue) {}

  Findings run() {
    if (subject_.error) return {{unjudged(subject_.path, Standing::error, *subject_.error)}};
    if (subject_.skipped) return {{unjudged(subject_.path, Standing::skipped, *subject_.skipped)}};
    try {
      check_proposals();
    } catch (const InputError& error) {
      findings_.results = {
          unjudged(subject_.path, Standing::error, fmt::format("{}: {}", subject_.path, error.what()))};
      findings_.to_save.clear();
    }
    return std::move(findings_);
  }

 private:
  void check_proposals() {
    const std::vector<Proposal> proposals = request_.plan
                                                ? propose(subject_.pipeline, *request_.plan, catalogue_)
                                                : std::vector{Proposal{.after = subject_.pipeline}};
    has_instances_ = proposals.size() > 1;
    if (subject_.cases.empty() && (is_planned(proposals.front()) || request_.update_baseline))
      add_case(subject_, {}, {}, request_);
    if (subject_.cases.empty()) {
      const char* cause =
          R"(nothing to check; add "expect" to a scenario, or give ‹max_runtime› or ‹max_cost›)";
      if (!subject_.in_folder) throw InputError(cause);
      findings_.results.push_back(unjudged(subject_.path, Standing::skipped, R"(It has no "expect".)"));
    }
    if (request_.limits.max_monthly_cost && !subject_.pipeline.runs_per_month) {
      throw InputError("‹max_monthly_cost› needs the number of runs; give ‹runs_per_month›");
    }
    for (const Proposal& proposal : proposals) {
      for (const auto& position : proposal.planned) {
        if (position) findings_.covered.insert(*position);
      }
      if (std::optional<CheckResult> result = cannot_judge(proposal)) {
        result->label = proposal.label;
        findings_.results.push_back(*result);
        if (result->standing != Standing::skipped) continue;
      } else {
        for (const Case& one : subject_.cases) findings_.results.push_back(check_case(proposal, one));
      }
      add_changes(proposal);
    }
  }

  std::optional<CheckResult> cannot_judge(const Proposal& proposal) const {
    CheckResult result{.subject = subject_.path, .standing = Standing::failed, .reasons = proposal.refusals};
    if (!proposal.unknown.all().empty() && !request_.allow_unknown) {
      add_each_once(result.reasons, proposal.unknown.texts());
      result.reasons.emplace_back(
          "Make it known at plan time, or give ‹allow_unknown› to use the scenario's value.");
    }
    if (!result.reasons.empty()) return result;
    const auto only = proposal.planned.size() == 1 ? proposal.planned.front() : std::nullopt;
    if (only && request_.plan && !request_.plan->jobs[*only].after) {
      return unjudged(subject_.path, Standing::skipped, "The plan deletes this job.");
    }
    return std::nullopt;
  }

  CheckResult check_case(const Proposal& proposal, const Case& one) {
    const std::string space = proposal.label.empty() ? "" : " ";
    CheckResult result{.subject = subject_.path,
                       .label = proposal.label + (one.label == own_cluster ? "" : space + one.label)};
    result.notes.add(proposal.unknown).add(proposal.notes);
    const bool needs_range =
        std::any_of(one.expectations.begin(), one.expectations.end(),
                    [](const Expectation& it) { return it.max_runtime && it.percentile == 90; });
    try {
      const PipelineRun run =
          predict_pipeline(proposal.after, one.config, {.range = needs_range}, catalogue_);
      result.notes.add(run.notes);
      for (const JobRun& job : run.jobs) result.notes.add(job.prediction.notes.of(NoteLevel::warning));
      for (const JobRun& job : run.jobs) {
        if (job.prediction.notes.has(Code::script_unchanged)) result.notes.add(Code::script_unchanged);
      }
      result.measured = measure(run);
      if (const std::optional<Duration> heavy = end_with_heavy_runs(proposal.after, run, catalogue_)) {
        result.measured->of_heavy_runs = heavy > result.measured->runtime_p90;
        result.measured->runtime_p90 = heavy;
      }
      if (!subject_.script.empty()) {
        result.script = price_changes(subject_.script, run.jobs.front().prediction.config, catalogue_);
        result.runs_per_month = subject_.pipeline.runs_per_month
                                    ? subject_.pipeline.runs_per_month
                                    : subject_.script.front().job->runs_per_month;
        spark_time_ = run.jobs.front().prediction.spark_time;
      }
      judge_case(proposal, one, *result.measured, result);
    } catch (const InputError& error) {
      // What Glue would refuse to deploy is the plan's failure, and no fault in the input.
      result.standing = is_planned(proposal) ? Standing::failed : Standing::error;
      result.reasons = {fmt::format("{}: {}", subject_.path, error.what())};
    }
    return result;
  }

  void judge_case(const Proposal& proposal, const Case& one, const Measurement& measured,
                  CheckResult& result) {
    if (measured.partial) {
      result.standing = Standing::failed;
      result.reasons = {"It covers only a part of the job, so no limit can be trusted. " + *measured.partial,
                        "Use the log of a run that succeeded."};
      return;
    }
    // Instances of one scenario differ, so each may have its own baseline.
    const std::string key = has_instances_ ? proposal.label + " " + one.label : one.label;
    const SavedRun* saved = baselines_.find(subject_.path, key);
    if (saved == nullptr) saved = baselines_.find(subject_.path, one.label);
    if (saved == nullptr) saved = baselines_.find(subject_.path, one.label_without_flags);
    if (!measured.failure) findings_.to_save.emplace_back(key, measured);

    bool lacks_baseline = false;
    for (const Expectation& expectation : one.expectations) {
      const SavedRun* reference = request_.update_baseline ? &measured : saved;
      // With a sample, production itself is a baseline.
      lacks_baseline = lacks_baseline ||
                       (expectation.max_drift && reference == nullptr && !measured.failure && !result.script);
      std::vector<Criterion> criteria =
          judge(measured, expectation, reference, subject_.pipeline.runs_per_month);
      if (result.script && expectation.max_drift && !measured.failure && !request_.update_baseline)
        judge_script(*result.script, spark_time_, *expectation.max_drift, criteria);
      for (Criterion& criterion : criteria) {
        const auto same = [&](const Criterion& other) { return other.text == criterion.text; };
        if (std::any_of(result.criteria.begin(), result.criteria.end(), same)) continue;
        if (!criterion.met) result.reasons.push_back(criterion.text);
        result.criteria.push_back(std::move(criterion));
      }
    }
    if (!result.reasons.empty()) {
      result.standing = Standing::failed;
      if (!measured.failure && (!result.script || result.script->empty()))
        explain_failure(proposal, one, measured, saved, result);
    }
    if (lacks_baseline) {
      result.standing = Standing::error;
      result.reasons.insert(
          result.reasons.begin(),
          fmt::format("{}: no baseline is saved in {} for the case {}; run check with ‹update_baseline› and "
                      "commit that file",
                      subject_.path, baselines_.file_of(subject_.path).string(), in_quotes(one.label)));
    }
  }

  void explain_failure(const Proposal& proposal, const Case& one, const Measurement& measured,
                       const SavedRun* saved, CheckResult& result) const {
    std::optional<Blame> blame;
    const auto compare = [&](const std::optional<Measurement>& before, std::string_view since) {
      if (blame || !before || before->failure) return;
      blame = stage_that_moved(*before, measured, since);
      if (before->cluster != measured.cluster) {
        add_once(result.reasons,
                 fmt::format("The cluster went from {} to {}.", before->cluster, measured.cluster));
      }
    };
    if (saved != nullptr) compare(Measurement{*saved}, "the baseline");
    if (!blame && is_planned(proposal))
      compare(try_measure(proposal.before, one.config), "the job before this plan");
    if (!blame && one.config != request_.config) {
      const Measurement usual = try_measure(proposal.after, request_.config);
      constexpr double noticeably_slower = 1.05;  // Assumed, from Glue's noise between runs.
      if (measured.runtime > usual.runtime * noticeably_slower) compare(usual, "its usual run");
    }
    if (!blame) blame = longest_stage(measured);
    if (blame) {
      result.stage = blame->stage;
      result.reasons.push_back(blame->text);
    }
    const auto drifted = [](const Criterion& it) { return !it.met && it.kind.ends_with("drift"); };
    if (std::any_of(result.criteria.begin(), result.criteria.end(), drifted)) {
      result.reasons.emplace_back("If the change is meant, run check with ‹update_baseline›.");
    }
  }

  /// A configuration that Glue refuses counts as a failure.
  Measurement try_measure(const Pipeline& pipeline, const workload::Config& config) const {
    try {
      return measure(predict_pipeline(pipeline, config, {.range = false}, catalogue_));
    } catch (const InputError& error) {
      return {{.cluster = "not allowed"}, Outcome::succeeds, error.what()};
    }
  }

  void add_changes(const Proposal& proposal) {
    for (std::size_t index = 0; index < proposal.planned.size(); ++index) {
      const std::optional<std::size_t> position = proposal.planned[index];
      if (!position || !request_.plan || proposal.after.jobs[index].workload->partial) continue;
      const auto alone = [&](const Pipeline& pipeline) {
        PipelineJob job = pipeline.jobs[index];
        job.after.clear();
        return try_measure({.jobs = {job}}, request_.config);
      };
      const inputs::PlannedJob& planned = request_.plan->jobs[*position];
      CostChange change{.job = planned.name.value_or(planned.address),
                        .runs_per_month = subject_.pipeline.runs_per_month};
      if (planned.before || !request_.plan->has_history) change.before = alone(proposal.before);
      if (planned.after) change.after = alone(proposal.after);
      findings_.changes.emplace(*position, std::move(change));
    }
  }

  Subject& subject_;
  const CheckRequest& request_;
  const inputs::Baselines& baselines_;
  const glue::Catalogue& catalogue_;
  bool has_instances_ = false;
  Duration spark_time_{};  ///< Of the case in hand, where there is a sample.
  Findings findings_;
};

/// For a planned job that no input describes. Nothing when the plan leaves it as it is.
std::optional<CheckResult> check_uncovered(const inputs::PlannedJob& job,
                                           const std::vector<std::string>& ignored) {
  if (!inputs::is_changed(job) && job.after && job.after->unknown.empty()) return std::nullopt;
  if (!job.after)
    return unjudged(job.address, Standing::skipped, "The plan deletes it, and it has no scenario.");
  if (const auto kind = glue::why_not_modelled(job.after->definition)) {
    return unjudged(job.address, Standing::skipped,
                    fmt::format("It is {}, which gluesim does not model.", *kind));
  }
  if (std::any_of(ignored.begin(), ignored.end(),
                  [&](auto& pattern) { return inputs::is_named_by(job, pattern); })) {
    return unjudged(job.address, Standing::skipped, "It has no scenario, and ‹ignore_job› names it.");
  }
  return unjudged(
      job.address, Standing::failed,
      fmt::format(
          R"(The plan {} this job, and no scenario describes it. Add one with "job": {}, or give ‹ignore_job›.)",
          job.before ? "changes" : "defines", json_string(job.name.value_or(job.address))));
}

void add_plan(const inputs::InfrastructurePlan& plan, const CheckRequest& request,
              std::vector<Findings>& findings, CheckReport& report) {
  std::set<std::size_t> covered;
  std::map<std::size_t, CostChange> changes;
  for (Findings& found : findings) {
    covered.merge(found.covered);
    // A job counts once, by the first input that says how often it runs.
    for (auto& [position, change] : found.changes) {
      const auto [kept, is_new] = changes.try_emplace(position, change);
      if (!is_new && !kept->second.runs_per_month) kept->second = change;
    }
  }
  for (auto& entry : changes) report.changes.push_back(std::move(entry.second));
  for (std::size_t position = 0; position < plan.jobs.size(); ++position) {
    if (covered.contains(position)) continue;
    if (auto result = check_uncovered(plan.jobs[position], request.ignored_jobs))
      report.results.push_back(*result);
  }
  report.notes.add(plan.notes);
  if (!request.sample) report.notes.add(Code::scripts_not_seen);
  if (!plan.has_history) {
    report.notes.add(Code::template_has_no_history);
  }
}

void note_percentiles(const std::vector<CheckResult>& results, Notes& notes) {
  std::set<int> percentiles;
  bool judged = false;
  for (const CheckResult& result : results) {
    judged = judged || !result.criteria.empty();
    for (const Criterion& criterion : result.criteria) {
      if (criterion.percentile) percentiles.insert(*criterion.percentile);
    }
  }
  if (!judged) return;
  notes.add(percentiles.contains(90) ? Code::judged_at_p90 : Code::judged_at_p50,
            percentiles.size() > 1 ? " unless they name the 50th" : "");
}

}  // namespace

int CheckReport::count(Standing standing) const {
  return static_cast<int>(std::count_if(results.begin(), results.end(), [&](const CheckResult& result) {
    return result.standing == standing;
  }));
}

Standing CheckReport::standing() const {
  Standing worst = Standing::skipped;
  for (const CheckResult& result : results) worst = std::max(worst, result.standing);
  return worst;
}

CheckReport check(const CheckRequest& request, const glue::Catalogue& catalogue) {
  std::vector<Subject> subjects = read_subjects(request, catalogue);
  std::vector<std::string> paths;
  paths.reserve(subjects.size());
  for (const Subject& subject : subjects) paths.push_back(subject.path);
  inputs::Baselines baselines(paths, request.baseline);

  std::vector<Findings> findings(subjects.size());
  for_each_index("Checking", subjects.size(), [&](std::size_t i) {
    findings[i] = SubjectCheck(subjects[i], request, baselines, catalogue).run();
  });

  CheckReport report;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    for (CheckResult& result : findings[i].results) report.results.push_back(std::move(result));
    if (!request.update_baseline) continue;
    for (auto& [label, measured] : findings[i].to_save) baselines.set(paths[i], label, std::move(measured));
  }
  note_percentiles(report.results, report.notes);
  if (request.plan) add_plan(*request.plan, request, findings, report);
  if (report.standing() == Standing::skipped && report.changes.empty()) {
    throw InputError(fmt::format(
        R"({}: nothing to check; add "expect" to a scenario, or give ‹max_runtime› or ‹max_cost›)",
        shorten(join(request.inputs, ", "), 200)));
  }
  report.saved = baselines.save();
  return report;
}

}  // namespace gluesim::whatif
