#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <utility>

#include "models/answers/advice.h"
#include "models/answers/fleet/summary.h"
#include "models/base/lists.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/base/timestamp.h"

namespace gluesim::answers {
namespace {

using whatif::Fleet, whatif::FleetFinding, whatif::FleetJob;

Cell cell(const std::optional<Usd>& amount) { return amount ? Cell(*amount) : Cell(); }

std::string resize_to(const FleetJob& job, bool for_people) {
  if (!job.recommended || !job.today) return "";
  return for_people && job.recommended->cluster == job.today->cluster ? "keep" : job.recommended->cluster;
}

/// People get a job's own waste and risks, and the offers in one line for the fleet.
std::string kinds_of(const FleetJob& job, bool for_people) {
  std::vector<std::string> kinds;
  for (const FleetFinding& finding : job.findings) {
    if (!for_people || !finding.is_offer()) add_once(kinds, name_of(finding.kind));
  }
  if (for_people && job.first_finding) add_once(kinds, job.first_finding->kind);
  if (for_people && job.left_alone) kinds.emplace_back("left alone");
  if (for_people && kinds.empty() && job.not_modelled) kinds.push_back(*job.not_modelled);
  return join(kinds, ", ");
}

std::string sentence_of(const FleetJob& job, const FleetFinding& finding, bool with_evidence) {
  const std::string worth =
      finding.saves ? fmt::format(" ({} a month{})", format_usd(*finding.saves), finding.safe ? ", safe" : "")
                    : "";
  return fmt::format("{}{}: {}. {}{}", job.name, worth, finding.title,
                     with_evidence ? finding.evidence + ' ' : "", finding.fix);
}

std::string further_text(const Fleet& fleet, const FleetSummary& summary) {
  Usd flex, version;
  for (const FleetJob& job : fleet.jobs) {
    for (const FleetFinding& finding : job.findings) {
      Usd& sum = finding.kind == FleetFinding::Kind::flex ? flex : version;
      if (finding.is_offer()) sum = sum + finding.saves.value_or(Usd());
    }
  }
  std::vector<std::string> parts;
  for (const auto& [amount, how] :
       {std::pair(summary.further_saving - flex - version, "by mending jobs"), std::pair(flex, "on Flex"),
        std::pair(version, "on a later Glue version")}) {
    if (whatif::microdollars(amount) > 0) parts.push_back(fmt::format("{} {}", format_usd(amount), how));
  }
  return fmt::format("Another {} needs work or a trial: {}", format_usd(summary.further_saving),
                     list_of(parts, "and"));
}

/// One remark may hold for hundreds of jobs.
class Remarks {
 public:
  void add(const std::string& remark, const std::string& job) {
    const auto [place, is_new] = places_.try_emplace(remark, remarks_.size());
    if (is_new) remarks_.emplace_back(remark, std::vector<std::string>());
    remarks_[place->second].second.push_back(job);
  }

  List list(std::string title, bool names_all) const {
    constexpr std::size_t most_names = 5;
    List list{std::move(title)};
    for (const auto& [remark, jobs] : remarks_) {
      const std::size_t named = names_all ? jobs.size() : std::min(jobs.size(), most_names);
      list.items.push_back(
          fmt::format("{}{}: {}", join(std::span(jobs).first(named), ", "),
                      named < jobs.size() ? fmt::format(" and {} more", jobs.size() - named) : "", remark));
    }
    return list;
  }

 private:
  std::map<std::string, std::size_t> places_;
  std::vector<std::pair<std::string, std::vector<std::string>>> remarks_;
};

Document what_if_part(const Fleet& fleet) {
  Remarks changes, left_out;
  for (const FleetJob& job : fleet.jobs) {
    if (!job.what_if) continue;
    for (const whatif::WhatIf::Default& change : job.what_if->changes) {
      changes.add(fmt::format("{} from {} to {}{}{}", change.setting, change.from, change.to,
                              change.note.empty() ? "" : "; ", change.note),
                  job.name);
    }
    for (const std::string& why : job.what_if->left_out) left_out.add(why, job.name);
  }
  return Document() << changes.list("What changes as asked", true) << left_out.list("Not as asked", true);
}

List logs_list(const FleetSummary& summary) {
  List list{"Where an event log would decide most"};
  for (const FleetJob* job : summary.logs_to_turn_on) {
    list.items.push_back(fmt::format(
        "{}: up to {} a month. {}", job->name, format_usd(job->log_decides),
        job->logs_events ? "It writes logs, so fetch one." : fmt::format("Add {}", log_arguments)));
  }
  return list;
}

std::string logs_text(const FleetSummary& summary) {
  std::vector<std::string> names;
  Usd stake;
  for (const FleetJob* job : summary.logs_to_turn_on) {
    names.push_back(job->name);
    stake = stake + job->log_decides;
  }
  return fmt::format("Event logs of {} would decide up to {} a month. To get them, add {}",
                     list_of(names, "and"), format_usd(stake), log_arguments);
}

List changes_list(const Fleet& fleet) {
  constexpr const char* verdicts[] = {"it worked", "no change beyond the noise", "WORSE, it costs more",
                                      "WORSE, it fails more", "it fails less"};
  List list{"Did it work?"};
  for (const FleetJob& job : fleet.jobs) {
    if (!job.last_change) continue;
    const whatif::ClusterChange& change = *job.last_change;
    std::string text = fmt::format("{}: from {} to {} on {}: {}.", job.name, change.from, change.to,
                                   format_day(change.epoch_ms), verdicts[static_cast<int>(change.verdict)]);
    if (change.saved) {
      text += fmt::format(
          " It {} {} a month, give or take {}, and takes {} of the time.",
          change.saved >= Usd() ? "saves" : "adds", format_usd({std::abs(change.saved->dollars)}),
          format_usd(change.noise.value_or(Usd())), format_percent(change.time_ratio.value_or(1)));
    }
    list.items.push_back(std::move(text));
  }
  return list;
}

Document bill_part(const whatif::Spending& spent) {
  const auto table_of = [&](const char* heading, const std::map<std::string, Usd>& amounts) {
    Table table{.columns = {{heading}, {"Billed"}, {"Share"}}};
    for (const auto& [name, amount] : amounts)
      table.rows.push_back({name, amount, Cell::percent(amount.dollars / spent.total.dollars)});
    return table;
  };
  Document part;
  if (spent.total <= Usd()) return part;
  return part << Heading{fmt::format("The bill: {} for the runs on record, of which {} for retries",
                                     format_usd(spent.total), format_usd(spent.on_retries))}
              << table_of("Month", spent.by_month) << Gap{} << table_of("Outcome", spent.by_outcome);
}

List loads_list(const Fleet& fleet) {
  List list{"Jobs with several loads"};
  for (const FleetJob& job : fleet.jobs) {
    if (job.loads.size() < 2) continue;
    std::vector<std::string> loads;
    loads.reserve(job.loads.size());
    for (const whatif::JobLoad& load : job.loads)
      loads.push_back(fmt::format("{} of {} ({} a month)", count_of(load.runs, "run"),
                                  format_duration(load.typical), format_usd(load.monthly_cost)));
    std::vector<std::string> ways = job.load_arguments;
    ways.emplace_back("length");
    list.items.push_back(fmt::format("{}, by {}: {}", job.name, list_of(ways, "and"), join(loads, ", ")));
  }
  return list;
}

List pipelines_list(const Fleet& fleet) {
  List list{"Pipelines"};
  for (const whatif::FleetPipeline& pipeline : fleet.pipelines) {
    std::vector<std::string> slack;
    for (const whatif::FleetPipeline::Member& member : pipeline.members) {
      if (member.slack > Duration())
        slack.push_back(fmt::format("{} {}", member.job, format_duration(member.slack)));
    }
    list.items.push_back(
        fmt::format("{}: {} through {}. Slack: {}.{}", pipeline.name, format_duration(pipeline.wall_time),
                    pipeline.critical_path.empty() ? "no job" : join(pipeline.critical_path, ", "),
                    slack.empty() ? "none known" : join(slack, ", "),
                    pipeline.unmapped.empty() ? "" : " Not mapped: " + join(pipeline.unmapped, "; ") + '.'));
  }
  return list;
}

Document rest_of(const Fleet& fleet, const FleetSummary& summary, const std::string& scope) {
  Document rest = bill_part(summary.spent);
  List findings{"Findings"}, offers{"Lower prices"};
  for (const FleetJob& job : fleet.jobs) {
    for (const FleetFinding& finding : job.findings)
      (finding.is_offer() ? offers : findings).items.push_back(sentence_of(job, finding, true));
    if (job.first_finding)
      findings.items.push_back(fmt::format("{}, from its log: {}", job.name, job.first_finding->title));
  }
  return rest << findings << offers << logs_list(summary) << loads_list(fleet) << pipelines_list(fleet)
              << Gap{} << scope;
}

void lay_out_page(const Fleet& fleet, const FleetSummary& summary, Document& page) {
  const bool saves = whatif::microdollars(summary.safe_saving) > 0;
  page.title = "Where the Glue bill goes";
  page.headline = saves ? fmt::format("Save {} a month with safe changes", format_usd(summary.safe_saving))
                        : "There is no safe saving";
  page.key_figures = {{"Safe saving", format_usd(summary.safe_saving), "a month", saves},
                      {"Glue costs", format_usd(summary.monthly_cost),
                       "a month, over " + count_of(std::ssize(fleet.jobs), "job")}};
  if (summary.further_saving > Usd())
    page.key_figures.push_back({"With work or a trial", format_usd(summary.further_saving), "more a month"});
  if (summary.what_if_cost)
    page.key_figures.push_back({"As asked", format_usd(*summary.what_if_cost), "a month"});
  for (Block& block : page.blocks) {
    if (List* list = std::get_if<List>(&block.content)) list->is_keyed = true;
  }
}

}  // namespace

Table job_table(const Fleet& fleet, bool for_people) {
  Table table{.columns = {{"Job", "job", 32},
                          {"Safe saving", "saves_usd_per_month"},
                          {"A month", "usd_per_month"},
                          {"", "runs_per_month"},
                          {"Today", "today", 32},
                          {"Resize to", "recommended", 24},
                          {"", "evidence"},
                          {"", "finding"},
                          {"", "finding_kind"},
                          {"", "runs"},
                          {"", "failed_runs"},
                          {"", "retries"},
                          {"", "not_modelled"},
                          {"", "notes"},
                          {"Findings", "findings", 30},
                          {"", "further_usd_per_month"},
                          {"", "billed_usd"},
                          {"", "what_if_usd_per_month"}}};
  for (const FleetJob& job : fleet.jobs) {
    const FleetJob::Lead finding = job.first_finding.value_or(FleetJob::Lead());
    table.rows.push_back({job.name, cell(job.monthly_saving), cell(job.monthly_cost),
                          Cell::number(job.runs_per_month, ""), job.today ? job.today->cluster : job.cluster,
                          resize_to(job, for_people), job.evidence, finding.title, finding.kind,
                          Cell::count(job.runs), Cell::count(job.failed_runs), Cell::count(job.retries),
                          job.not_modelled.value_or(""), join(job.notes, "; "), kinds_of(job, for_people),
                          job.further_saving, job.spent.total,
                          cell(job.what_if ? job.what_if->monthly_cost : std::nullopt)});
  }
  return table;
}

Document fleet_document(const Fleet& fleet, const FleetSummary& summary, const std::string& scope,
                        bool details) {
  Screen screen(details);
  screen.say(fmt::format("Glue costs {} a month, over {}. The safe saving is {}",
                         format_usd(summary.monthly_cost), count_of(std::ssize(fleet.jobs), "job"),
                         format_usd(summary.safe_saving)));
  if (summary.further_saving > Usd()) screen.say(further_text(fleet, summary));
  if (summary.what_if_cost)
    screen.say(fmt::format("As asked, and with no other change, a month costs {}",
                           format_usd(*summary.what_if_cost)));
  List first{"Do first"}, unread{"Not read", {}, details ? 0U : 3U};
  for (const Action& action : summary.first)
    first.items.push_back(sentence_of(*action.job, *action.finding, false));
  for (const inputs::Problem& problem : fleet.problems) unread.items.push_back(problem.message);
  screen.insist(Document() << first).insist(what_if_part(fleet)).insist(Document() << unread);

  Table jobs = job_table(fleet, true);
  jobs.title = "Every job";
  if (details) jobs.columns.front().most_in_text = 0;
  constexpr std::size_t most_rows = 10, fewest_rows = 3;
  if (!details) jobs.rows.resize(std::min(jobs.rows.size(), most_rows));
  while (jobs.rows.size() > fewest_rows &&
         !screen.has_room(Document() << Gap{} << jobs << Gap{} << Line{} << Line{}))
    jobs.rows.pop_back();
  screen.insist(Document() << Gap{} << jobs);
  if (!details && !summary.logs_to_turn_on.empty()) screen.offer(Document() << Gap{} << logs_text(summary));
  Remarks remarks;
  for (const FleetJob& job : fleet.jobs) {
    for (const std::string& note : job.notes) remarks.add(note, job.name);
  }
  const List changes = changes_list(fleet), notes = remarks.list("Notes", details);
  Document rest;
  if (details) {
    rest = rest_of(fleet, summary, scope);
    rest.blocks.insert(rest.blocks.end() - 2, {{changes}, {notes}});
  } else {
    for (List list : {changes, notes}) {
      list.items.resize(std::min(list.items.size(), most_rows));
      screen.offer_items(std::move(list));
    }
  }
  Document page = std::move(screen).finish(
      rest, "every job and finding, and the bill. ‹changes=terraform› writes the safe changes");
  lay_out_page(fleet, summary, page);
  return page;
}

}  // namespace gluesim::answers
