
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "models/answers/prediction.h"
#include "models/answers/questions.h"
#include "models/base/escape.h"
#include "models/base/lists.h"
#include "models/base/quantities.h"
#include "models/base/text.h"

namespace gluesim::answers {
namespace {

using whatif::CheckReport;
using whatif::CheckResult;
using whatif::CostChange;
using whatif::Measurement;
using whatif::Standing;

std::string name_of(Standing standing) {
  constexpr std::array names{"skipped", "passed", "failed", "error"};
  return names[static_cast<int>(standing)];
}

std::string title_of(const CheckResult& result) {
  return result.label.empty() ? result.subject : fmt::format("{} ({})", result.subject, result.label);
}

bool has_figures(const std::optional<Measurement>& measured) {
  return measured && !measured->failure && !measured->partial;
}

/// A job that does not exist costs nothing. One that fails has no known cost.
std::optional<Usd> monthly(const std::optional<Measurement>& side, const CostChange& change) {
  if (!change.runs_per_month || (side && !has_figures(side))) return std::nullopt;
  return (side ? side->cost : Usd{}) * *change.runs_per_month;
}

struct MonthlyTotal {
  Usd before, after;
  std::size_t jobs = 0;  ///< Those with both figures.
};

MonthlyTotal total_of(const std::vector<CostChange>& changes) {
  MonthlyTotal total;
  for (const CostChange& change : changes) {
    const auto before = monthly(change.before, change), after = monthly(change.after, change);
    if (before && after) total = {total.before + *before, total.after + *after, total.jobs + 1};
  }
  return total;
}

std::string signed_usd(Usd amount) {
  if (amount == Usd{}) return "no change";
  return amount < Usd{} ? "-" + format_usd(amount * -1) : "+" + format_usd(amount);
}

std::string headline(const CheckReport& report) {
  std::vector<std::string> counts;
  if (const int errors = report.count(Standing::error)) counts.push_back(count_of(errors, "error"));
  for (const Standing standing : {Standing::failed, Standing::passed, Standing::skipped}) {
    if (const int count = report.count(standing))
      counts.push_back(fmt::format("{} {}", count, name_of(standing)));
  }
  std::string text =
      fmt::format("{}: {}.", report.standing() > Standing::passed ? "FAILED" : "Passed", join(counts, ", "));
  if (const MonthlyTotal total = total_of(report.changes); total.jobs > 0) {
    const bool is_whole = total.jobs == report.changes.size();
    text +=
        fmt::format(" {} a month before, {} after ({}){}.", format_usd(total.before), format_usd(total.after),
                    signed_usd(total.after - total.before),
                    is_whole ? "" : fmt::format(", for {} of {} jobs", total.jobs, report.changes.size()));
  }
  return text;
}

Table results_table(const CheckReport& report) {
  Table table{.columns = {{"Result"}, {"Cluster"}, {"Runtime"}, {"p90"}, {"Cost"}, {"Check"}}};
  for (const CheckResult& result : report.results) {
    const std::optional<Measurement>& measured = result.measured;
    std::vector<Cell> row{name_of(result.standing), measured ? measured->cluster : "", {}, {}, {},
                          title_of(result)};
    if (measured && measured->failure) row[2] = "fails";
    if (measured && has_figures(measured)) {
      row[2] = measured->runtime;
      if (measured->runtime_p90) row[3] = *measured->runtime_p90;
      row[4] = measured->cost;
    }
    table.rows.push_back(std::move(row));
  }
  const auto has_p90 = [](const std::vector<Cell>& row) { return !row[3].shown.empty(); };
  if (std::none_of(table.rows.begin(), table.rows.end(), has_p90)) table.columns[3].heading.clear();
  return table;
}

Table changes_table(const std::vector<CostChange>& changes) {
  Table table{.columns = {{"Job"}, {"Plan"}, {"Cluster"}, {"Runtime"}, {"A run"}, {"A month"}, {"Change"}}};
  for (const CostChange& change : changes) {
    const auto add = [&](const std::string& job, const char* when, const std::optional<Measurement>& side) {
      std::vector<Cell> row{job, when, side ? side->cluster : "no job", side ? "fails" : "", {}, {}, {}};
      if (side && has_figures(side)) {
        row[3] = side->runtime;
        row[4] = side->cost;
      }
      if (const auto cost = monthly(side, change)) row[5] = *cost;
      table.rows.push_back(std::move(row));
    };
    add(change.job, "before", change.before);
    add("", "after", change.after);
    const auto before = monthly(change.before, change), after = monthly(change.after, change);
    if (before && after) table.rows.back()[6] = signed_usd(*after - *before);
    if (!change.runs_per_month) table.rows.back()[6] = "needs runs_per_month";
  }
  return table;
}

/// Each warning once, after the inputs that it is about.
Notes all_notes(const CheckReport& report) {
  Notes all = report.notes, each;
  for (const CheckResult& result : report.results) each.add(result.notes);
  for (const Note& note : each.all()) {
    std::set<std::string> about;
    for (const CheckResult& result : report.results) {
      if (result.notes.has(note)) about.insert(result.subject);
    }
    const std::string& first = *about.begin();
    const std::string text = note.text();
    const bool names_it =
        about.size() == 1 && (text.starts_with(first + ':') || text.starts_with(first + ' '));
    all.add(Notes().add(note),
            names_it ? "" : first + (about.size() > 1 ? fmt::format(" and {} more", about.size() - 1) : ""));
  }
  return all;
}

Document document_of(const CheckReport& report, const Notes& notes) {
  Document page;
  page << Block{Heading{"gluesim check"}, true} << headline(report);
  for (const Standing standing : {Standing::error, Standing::failed}) {
    for (const CheckResult& result : report.results) {
      if (result.standing == standing) page << List{title_of(result), result.reasons};
    }
  }
  for (const CheckResult& result : report.results) {
    if (!result.script) continue;
    if (result.notes.has(Code::script_unchanged)) page << Gap{} << Note{Code::script_unchanged}.text();
    page << script_list("What the script changes" + (result.label.empty() ? "" : " (" + result.label + ")"),
                        *result.script, result.runs_per_month);
  }
  if (!report.changes.empty()) page << Gap{} << changes_table(report.changes);
  Table results = results_table(report);
  constexpr std::size_t most_shown = 10;  // A pull request's comment should stay short.
  if (report.results.size() > most_shown) results.folded_as = "Every check";
  List skipped{"Skipped"};
  for (const CheckResult& result : report.results) {
    if (result.standing == Standing::skipped)
      skipped.items.push_back(title_of(result) + ": " + join(result.reasons, " "));
  }
  // Whoever reads the pull request does not see standard error.
  page << Gap{} << results << skipped << Block{List{"Warnings", notes.warnings()}, true};
  if (const auto remarks = notes.of(NoteLevel::info).texts(); !remarks.empty())
    page << Gap{} << join(remarks, " ");
  return page;
}

JsonValue measurement_json(const std::optional<Measurement>& measured) {
  if (!measured) return {};
  const auto figure = [&](const JsonValue& value) { return has_figures(measured) ? value : JsonValue(); };
  const bool cannot_start = measured->failure && measured->outcome == whatif::Outcome::succeeds;
  return JsonValue::object({{"cluster", measured->cluster},
                            {"outcome", cannot_start ? "cannot_start" : outcome_name(measured->outcome)},
                            {"cause", measured->failure},
                            {"partial", measured->partial},
                            {"wall_seconds", figure(measured->runtime)},
                            {"wall_seconds_p90", figure(measured->runtime_p90)},
                            {"cost_usd", figure(measured->cost)}});
}

JsonValue result_json(const CheckResult& result) {
  const auto rounded = [](std::optional<double> value) {
    return value ? JsonValue::rounded(*value, 6) : JsonValue();
  };
  JsonValue criteria = JsonValue::array();
  for (const whatif::Criterion& criterion : result.criteria) {
    criteria.push(JsonValue::object({{"kind", criterion.kind},
                                     {"met", criterion.met},
                                     {"value", rounded(criterion.value)},
                                     {"limit", rounded(criterion.limit)},
                                     {"percentile", criterion.percentile},
                                     {"text", criterion.text}}));
  }
  return JsonValue::object(
      {{"subject", result.subject},
       {"case", result.label},
       {"status", name_of(result.standing)},
       {"prediction", measurement_json(result.measured)},
       {"criteria", criteria},
       {"stage", result.stage},
       {"script_changes", result.script ? to_json(*result.script, result.runs_per_month) : JsonValue()},
       {"reasons", result.reasons},
       {"warnings", result.notes.warnings()}});
}

JsonValue report_json(const CheckReport& report) {
  JsonValue results = JsonValue::array(), changes = JsonValue::array(), counts = JsonValue::object();
  for (const Standing standing : {Standing::passed, Standing::failed, Standing::error, Standing::skipped}) {
    counts.set(name_of(standing), report.count(standing));
  }
  for (const CheckResult& result : report.results) results.push(result_json(result));
  for (const CostChange& change : report.changes) {
    changes.push(JsonValue::object({{"job", change.job},
                                    {"runs_per_month", change.runs_per_month},
                                    {"before", measurement_json(change.before)},
                                    {"after", measurement_json(change.after)},
                                    {"before_usd_per_month", monthly(change.before, change)},
                                    {"after_usd_per_month", monthly(change.after, change)}}));
  }
  return JsonValue::object({{"passed", report.standing() <= Standing::passed},
                            {"counts", counts},
                            {"results", results},
                            {"changes", changes},
                            {"saved", report.saved},

                            {"warnings", report.notes.warnings()}});
}

std::string xml_lines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += (text.empty() ? "" : "\n") + escape_xml(line);
  return text;
}

/// It has no times or host name, so that the same inputs give the same bytes.
std::string render_junit(const CheckReport& report) {
  const std::string totals =
      fmt::format(R"(name="gluesim check" tests="{}" failures="{}" errors="{}")", report.results.size(),
                  report.count(Standing::failed), report.count(Standing::error));
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} skipped=\"{1}\">\n",
      totals, report.count(Standing::skipped));
  for (const CheckResult& result : report.results) {
    xml += fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n", escape_xml(result.subject),
                       escape_xml(title_of(result)));
    if (result.standing != Standing::passed) {
      const std::string element = result.standing == Standing::failed ? "failure" : name_of(result.standing);
      xml += fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n", element,
                         escape_xml(result.reasons.front()), xml_lines(result.reasons));
    }
    std::vector<std::string> details;
    for (const whatif::Criterion& criterion : result.criteria) details.push_back(criterion.text);
    if (result.script) add_each_once(details, script_list("", *result.script, result.runs_per_month).items);
    add_each_once(details, result.notes.warnings());
    xml += fmt::format("      <system-out>{}</system-out>\n    </testcase>\n", xml_lines(details));
  }
  std::vector<std::string> summary{headline(report)};
  add_each_once(summary, report.notes.of(NoteLevel::info).texts());
  add_each_once(summary, report.notes.warnings());
  return xml +
         fmt::format("    <system-out>{}</system-out>\n  </testsuite>\n</testsuites>\n", xml_lines(summary));
}

struct CheckAnswer : Answer {
  CheckReport report;

  explicit CheckAnswer(CheckReport checked) : report(std::move(checked)) {
    notes = all_notes(report);
    met = report.standing() != Standing::failed;
    saved = report.saved;
    const int errors = report.count(Standing::error);
    for (const CheckResult& result : report.results) {
      if (result.standing == Standing::error && !error)
        error = result.reasons.front() + (errors > 1 ? fmt::format(" (and {} more)", errors - 1) : "");
    }
    is_only_error = error && report.results.size() == 1;
  }

  JsonValue figures() const override { return report_json(report); }
  Document document() const override { return document_of(report, notes); }
  std::string junit(OptionSpelling spelling) const override {
    return spell_options(render_junit(report), spelling);
  }
};

}  // namespace

AnyAnswer check(const whatif::CheckRequest& request, const glue::Catalogue& catalogue) {
  return std::make_unique<CheckAnswer>(whatif::check(request, catalogue));
}

}  // namespace gluesim::answers
