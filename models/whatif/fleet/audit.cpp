#include "models/whatif/fleet/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/base/timestamp.h"
#include "models/glue/question.h"

namespace gluesim::whatif {
namespace {

using Kind = FleetFinding::Kind;

/// Every executor but one is in question, unless the metrics have settled that already.
Usd what_a_log_decides(const Audit& audit) {
  const fit::Tariff* today = audit.ledger.today;
  if (audit.job.not_modelled || audit.job.evidence == "event log" || today == nullptr || !today->workers)
    return {};
  const int workers = audit.sizing.pick ? audit.sizing.pick->workers : today->workers->workers;
  const double least_dpu = 2 * today->workers->dpu_per_worker;
  return audit.price([&](const Ledger::Entry& entry) {
    const fit::PastRun& run = *entry.run;
    if (!run.succeeded()) return 0.0;
    // Under Auto Scaling a run holds fewer workers than it may.
    const double held = run.dpu_seconds / to_seconds(std::max(run.execution_time, today->minimum));
    const bool scales = entry.recorded && !entry.on_left_cluster && today->workers->auto_scaling && held > 0;
    return std::max(0.0, 1 - (scales ? least_dpu / held : 2.0 / workers));
  });
}

/// A setting that a run is started with wins over the job's own.
void mind_callers(Audit& audit) {
  const workload::Config* ran = audit.config();
  const std::optional<workload::Config>& defined = audit.history.defined;
  if (!defined || ran == nullptr) return;
  PlannedChange& change = audit.change;
  const auto mind = [&](std::string_view what, bool changes, auto member) {
    if (!changes || !((*defined).*member) || !(ran->*member) || (*defined).*member == ran->*member) return;
    change.steps.push_back(fmt::format(
        "Its newest run had another {} than its definition. If what starts it sets that, change it there.",
        what));
  };
  mind("number of workers", change.resized.has_value(), &workload::Config::workers);
  mind("worker type", change.resized.has_value(), &workload::Config::worker_type);
  mind("Timeout", change.timeout.has_value(), &workload::Config::timeout);
}

}  // namespace

std::string_view name_of(FleetFinding::Kind kind) {
  constexpr std::string_view names[] = {"timeout",        "resize",   "failed_runs", "regression",
                                        "minimum_charge", "start_up", "flex",        "version",
                                        "growth",         "deadline", "worker_type"};
  return names[static_cast<int>(kind)];
}

const workload::Config* Audit::config() const {
  if (ledger.today != nullptr) return &ledger.today->config;
  return history.defined ? &*history.defined : nullptr;
}

std::optional<Duration> Audit::timeout() const {
  if (config() == nullptr || history.streams) return std::nullopt;
  if (config()->timeout || !config()->record) return config()->timeout;
  return glue::version_of(catalogue, *config()).timeout;
}

void Audit::add(FleetFinding finding) {
  if (finding.due_epoch_ms)
    finding.urgent = static_cast<double>(*finding.due_epoch_ms - now_ms) <= days_per_month * day_ms;
  if (finding.safe) {
    job.monthly_saving = job.monthly_saving.value_or(Usd()) + finding.saves.value_or(Usd());
    change.reasons.push_back(
        finding.title + (finding.saves ? fmt::format(": saves {} a month", format_usd(*finding.saves)) : ""));
  } else {
    job.further_saving = job.further_saving + finding.saves.value_or(Usd());
  }
  job.findings.push_back(std::move(finding));
}

void find_resize(Audit& audit) {
  const Sizing& sizing = audit.sizing;
  FleetJob& job = audit.job;
  if (sizing.saving && job.monthly_cost) job.monthly_saving = job.monthly_saving.value_or(Usd());
  if (!sizing.pick || !job.today || !job.recommended) return;
  const FleetJob::Size &today = *job.today, &pick = *job.recommended;
  const double share = sizing.saving ? sizing.saving->share : 0;
  FleetFinding finding{
      .kind = share > 0 || !audit.terms.deadline ? Kind::resize : Kind::deadline,
      .title = share > 0 ? "it overpays on " + today.cluster : today.cluster + " does not suit it",
      .evidence = fmt::format("From its {}, a run takes {} for {}, against {} for {} today. {}.",
                              job.evidence, format_duration(pick.wall_time), format_usd(pick.cost),
                              format_duration(today.wall_time), format_usd(today.cost), sizing.reason),
      .fix = fmt::format("Run it on {}.", pick.cluster),
      .safe = true};
  if (audit.room && audit.room->stretch > 1 && audit.slowdown > 1)
    finding.evidence += fmt::format(" It is off the critical path of {}.", in_quotes(audit.room->pipeline));
  // Failures and retries are taken to shrink by the same share as a good run.
  if (share > 0) finding.saves = audit.take([&](const Ledger::Entry&) { return share; });
  if (audit.terms.deadline && job.what_if && job.what_if->monthly_cost)
    job.what_if->monthly_cost = *job.what_if->monthly_cost * (1 - share);
  audit.change.resized = sizing.pick;
  audit.add(std::move(finding));
}

void check_terms(Audit& audit) {
  const inputs::Terms& terms = audit.terms;
  const workload::Config* config = audit.config();
  // A pick from records keeps the job's type, allowed or not.
  std::optional<std::string> left_on = config != nullptr ? config->worker_type : std::nullopt;
  if (audit.change.resized) left_on = audit.change.resized->worker_type;
  if (terms.worker_types && left_on &&
      std::none_of(terms.worker_types->begin(), terms.worker_types->end(),
                   [&](const std::string& type) { return equal_ignoring_case(type, *left_on); })) {
    audit.add(
        {.kind = Kind::worker_type,
         .title = "a worker type that the policy does not allow",
         .evidence = fmt::format("It runs on {}, and the policy allows {}.", *left_on,
                                 list_of(*terms.worker_types, "or")),
         .fix = "Try it on an allowed type, or give an event log, which shows what another type would do."});
  }
  if (!terms.deadline || audit.history.streams || audit.job.recommended) return;
  std::int64_t good = 0, late = 0;
  for (const Ledger::Entry& entry : audit.ledger.entries) {
    if (entry.on_left_cluster || !entry.run->succeeded()) continue;
    ++good;
    late += entry.run->wall_time > *terms.deadline ? 1 : 0;
  }
  if (late == 0) return;
  const std::string deadline = format_duration(*terms.deadline);
  audit.add(
      {.kind = Kind::deadline,
       .title = "runs that miss the deadline of " + deadline,
       .evidence = fmt::format("{} of its {} ended later, and the longest took {}.", format_count(late),
                               count_of(good, "good run"), format_duration(audit.ledger.longest_success)),
       .fix = "No size is shown to meet it. Give an event log of a late run, or allow more time.",
       .due_epoch_ms = audit.now_ms});
  if (audit.job.what_if)
    audit.job.what_if->left_out.push_back("no size is shown to meet the deadline of " + deadline);
}

void audit_job(Audit audit) {
  FleetJob& job = audit.job;
  const inputs::Terms& terms = audit.terms;
  drop_past_waste(audit);
  if (job.left_alone) return;
  if (terms.glue_version || terms.execution_class || terms.deadline)
    job.what_if = WhatIf{.monthly_cost = job.monthly_cost};
  audit.left.reserve(audit.ledger.entries.size());
  for (const Ledger::Entry& entry : audit.ledger.entries) audit.left.push_back(entry.monthly);
  if (audit.sizing.pick && job.today && job.recommended && job.today->wall_time > Duration())
    audit.slowdown = to_seconds(job.recommended->wall_time) / to_seconds(job.today->wall_time);

  for (const auto step : {find_hangs, find_resize, apply_asked_class}) step(audit);
  job.log_decides = what_a_log_decides(audit);
  for (const auto step : {find_failures, judge_last_change, find_short_runs, offer_flex, review_version,
                          find_growth, check_terms})
    step(audit);

  if (audit.change.reasons.empty()) return;
  mind_callers(audit);
  audit.change.today = audit.change.resized            ? audit.sizing.today
                       : audit.ledger.today != nullptr ? audit.ledger.today->workers
                                                       : std::nullopt;
  job.change = std::make_shared<const PlannedChange>(std::move(audit.change));
}

}  // namespace gluesim::whatif
