#include "tools/report/page.h"

#include <fmt/core.h>

#include <cstddef>
#include <vector>

#include "embedded/report_css.h"
#include "embedded/report_js.h"
#include "models/answers/explanation.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "tools/render/html.h"
#include "tools/report/figures.h"

namespace gluesim::cli {
namespace {

using answers::Choices, answers::Report, answers::Topic;

/// A pipeline with more changes has each folded away.
constexpr std::size_t most_open_picks = 2;

Html section(const char* id, const Html& content) {
  return content.empty() ? content : html("<section id=\"{}\">\n{}</section>\n", id, content);
}

Html copyable(const std::string& code) { return tagged("div", "code", code_html(code)); }

/// The caution stands where the reader acts.
Html snippets_html(const std::string& caution, const std::vector<answers::Snippet>& snippets) {
  Html all;
  for (const auto& [title, code, remark] : snippets)
    all += html("<div><h4>{}</h4>{}{}</div>\n", title, copyable(code), tagged("p", "muted", remark));
  return tagged("p", "caution", caution) += tagged("div", "snippets", all);
}

Html choice_row(const Choices::Choice& choice, std::size_t number) {
  Html figures = html(R"(<span class="fails">Fails</span>)");
  if (choice.spot) {
    figures = html("<span>{}{}</span><span>{}</span>", format_duration(choice.spot->time),
                   tagged("small", "", choice.chance.empty() ? "" : choice.chance + " in time"),
                   format_usd(choice.spot->cost));
  }
  return html(
      R"(<label class="row of-{0}"><input type="radio" name="choice" id="choice-{0}"{1}><span class="mark {2}">{0}</span>)"
      R"(<span class="what"><b>{3}</b>{4}</span>{5}{6}</label>)"
      "\n",
      number, number == 1 ? " checked" : "", mark_class(choice), choice.cluster,
      tagged("small", "", choice.role), figures, tagged("small", "warn", shorten(choice.caution, 160)));
}

Html choice_panel(const Choices& choices, std::size_t number) {
  const Choices::Choice& choice = choices.list[number - 1];
  const char* const standing =
      !choice.spot              ? "There is nothing to apply."
      : choice.is_today         ? "This is today's cluster, so there is nothing to apply."
      : choice.snippets.empty() ? "This is no Glue worker type, so there is nothing to apply."
      : choice.is_pick ? "This is the recommendation. Change the job in one of these ways, or try it once."
                       : "This is not the recommendation.";
  return html(
      "<div class=\"panel of-{0}\"><h3><span class=\"mark "
      "{1}\">{0}</span>{2}</h3>\n<p>{3}</p>\n{4}{5}</div>\n",
      number, mark_class(choice), choice.summary, standing, snippets_html(choice.caution, choice.snippets),
      choice.slots ? slots_figures(*choice.slots, choices) : Html());
}

Html choices_section(const Choices& choices) {
  Html rows, panels;
  for (std::size_t number = 1; number <= choices.list.size(); ++number) {
    rows += choice_row(choices.list[number - 1], number);
    panels += choice_panel(choices, number);
  }
  return section("choices", html(R"(<h2 id="choose">The choices</h2>
<div class="chooser">{}<div class="rows" role="radiogroup" aria-labelledby="choose">
{}</div></div>
<div id="apply">{}</div>
)",
                                 choices_chart(choices), rows, panels));
}

/// The radio buttons are the page's only state, and the style shows what follows from them. So the chart, the
/// list and the snippets agree however a button came to be checked, by Back too.
std::string choice_style(std::size_t choices) {
  std::string style;
  for (std::size_t number = 1; number <= choices; ++number) {
    style +=
        fmt::format("#choices:has(#choice-{0}:checked) .of-{0} {{ --chosen: 1; --shown: block; }}\n", number);
  }
  return style;
}

Html picks_section(const std::vector<answers::JobPick>& picks) {
  Html all;
  for (const auto& [title, caution, snippets] : picks) {
    all += html("<details{}><summary>{}</summary>{}</details>\n",
                picks.size() <= most_open_picks ? " open" : "", title, snippets_html(caution, snippets));
  }
  return all.empty() ? all : section("apply", html("<h2>How to apply each job's pick</h2>\n{}", all));
}

Html finding_html(const whatif::Finding& finding) {
  return html("<li><h3><span>{}</span>{}</h3>\n<p>{}</p>\n<p><b>Fix:</b> {}</p>\n{}{}{}</li>\n",
              finding.title, tagged("span", "gain", finding.saving ? answers::describe_saving(finding) : ""),
              finding.evidence, finding.advice, copyable(finding.fix),
              tagged("p", "caution", finding.caution),
              tagged("p", "muted", (finding.saving ? "Assumes: " : "") + finding.assumes));
}

Html findings_section(const answers::Diagnosis& diagnosis) {
  Html findings, remarks;
  for (const whatif::Finding& finding : diagnosis.findings) findings += finding_html(finding);
  for (const std::string& remark : diagnosis.remarks) remarks += tagged("p", "", remark);
  return section("findings",
                 html("<h2>In the job itself</h2>\n{}{}{}", tagged("p", "muted", diagnosis.caption),
                      tagged("ol", "findings", findings), remarks));
}

Html schedules_section(const Report& report) {
  Html all;
  for (const answers::Schedule& schedule : report.schedules) {
    if (!schedule.rows.empty())
      all += html("<h2>{}</h2>\n<p class=\"muted\">{}</p>\n{}", schedule.title, schedule.caption,
                  schedule_figure(schedule));
  }
  if (report.diagnosis) {
    all += tagged("div", "pair whole",
                  shares_table("Where the billed time goes", report.diagnosis->time) +=
                  shares_table("Where the money goes", report.diagnosis->cost));
  }
  return section("schedule", all);
}

Html header(const Report& report) {
  Html links;
  const bool changes = !report.picks.empty() || (report.choices && !report.choices->list.front().is_today);
  if (changes) links += html(R"(<a href="#apply">How to apply it</a>)");
  if (report.diagnosis && !report.diagnosis->findings.empty()) {
    const whatif::Finding& first = report.diagnosis->findings.front();
    if (first.saving)
      links += html(R"(<p><a href="#findings">In the job itself</a>: {}. Fixing that: {}.</p>)", first.title,
                    lowercase(answers::describe_saving(first)));
  }
  return tagged("header", "", head_html(report.answer) += tagged("nav", "", links));
}

Html grounds_section(const answers::Document& answer) {
  const Html detail = blocks_html(answer, Topic::detail);
  return section(
      "grounds",
      html("{}{}{}", blocks_html(answer, Topic::comparison), blocks_html(answer, Topic::assumptions),
           detail.empty() ? detail
                          : html("<details><summary>The figures in full</summary>\n{}</details>\n", detail)));
}

}  // namespace

std::string report_page(const Report& report) {
  Html body = header(report);
  if (report.choices) body += choices_section(*report.choices);
  if (report.diagnosis) body += findings_section(*report.diagnosis);
  body +=
      html("{}{}{}<footer>Predicted by gluesim, with prices as of {}.</footer>\n", schedules_section(report),
           picks_section(report.picks), grounds_section(report.answer), report.date);
  return whole_page(
      report.answer.title + ": gluesim report", body,
      std::string(embedded::report_css()) + choice_style(report.choices ? report.choices->list.size() : 0),
      embedded::report_js());
}

}  // namespace gluesim::cli
