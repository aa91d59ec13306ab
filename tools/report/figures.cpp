#include "tools/report/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "models/base/quantities.h"
#include "tools/report/axis.h"

namespace gluesim::cli {
namespace {

using answers::Choices, answers::Schedule, answers::SlotUse;

/// In percent of the chart, about.
constexpr double mark_radius = 3;
/// The opacity of a bar that is nearly all gaps, and of one that looks pale.
constexpr double faintest = 0.15, pale = 0.8;

Html ruler(const Axis& axis) {
  Html words;
  for (const Axis::Tick& tick : axis.ticks())
    words += html(R"(<span style="left:{}%">{}</span>)", tick.place, tick.text);
  return html(R"(<div class="ruler">{}</div>)", words);
}

Html key(const std::string& style_class, const std::string& text) {
  return html(R"(<li><i class="{}"></i>{}</li>)", style_class, text);
}

class Chart {
 public:
  explicit Chart(const Choices& choices)
      : choices_(choices), x_(axis_of(Axis::Unit::seconds)), y_(axis_of(Axis::Unit::dollars)) {}

  Html draw() const {
    Html plot = lines();
    for (const Axis::Tick& tick : y_.ticks())
      plot += html(R"(<span class="price" style="bottom:{}%">{}</span>)", tick.place, tick.text);
    if (choices_.deadline) plot += time_limit(*choices_.deadline, "Deadline ", "");
    if (choices_.usual_deadline) plot += time_limit(*choices_.usual_deadline, "For heavy runs ", "second");
    if (choices_.budget)
      plot += html(R"(<div class="budget" style="bottom:{}%"><span>Budget {}</span></div>)",
                   y_.place(*choices_.budget), format_usd(*choices_.budget));
    // The first lie on top.
    for (std::size_t index = choices_.list.size(); index-- > 0;) plot += mark(index);
    return html(
        R"(<figure class="chart"><div class="plot" aria-hidden="true">{}</div>{}
<figcaption>Cost of a run against its time, on logarithmic scales. Lower left is better. The cross spans 8 runs of 10, as far as the chart reaches.{}</figcaption></figure>
)",
        plot, ruler(x_),
        choices_.others.size() > choices_.list.size() ? " Dots are other clusters that were tried." : "");
  }

 private:
  Axis axis_of(Axis::Unit unit) const {
    std::vector<double> times, costs;
    for (const Choices::Choice& choice : choices_.list) {
      if (!choice.spot) continue;
      times.push_back(to_seconds(choice.spot->time));
      costs.push_back(choice.spot->cost.dollars);
      // The first choice's cross is drawn as the page opens, and must not seem shorter than it is.
      if (&choice != &choices_.list.front() || !choice.spot->time_range || !choice.spot->cost_range) continue;
      times.insert(times.end(),
                   {to_seconds(choice.spot->time_range->low), to_seconds(choice.spot->time_range->high)});
      costs.insert(costs.end(),
                   {choice.spot->cost_range->low.dollars, choice.spot->cost_range->high.dollars});
    }
    for (const auto& limit : {choices_.deadline, choices_.usual_deadline}) {
      if (limit) times.push_back(to_seconds(*limit));
    }
    if (choices_.budget) costs.push_back(choices_.budget->dollars);
    return Axis::logarithmic(unit == Axis::Unit::seconds ? times : costs, unit);
  }

  Html point(Duration time, Usd cost) const { return html("{} {}", x_.place(time), 100 - y_.place(cost)); }

  Html lines() const {
    Html grid, dots, frontier, ranges;
    for (const Axis::Tick& tick : x_.ticks()) grid += html("M{} 0V100", tick.place);
    for (const Axis::Tick& tick : y_.ticks()) grid += html("M0 {}H100", 100 - tick.place);
    for (const Choices::Spot& spot : choices_.others) dots += html("M{}h.01", point(spot.time, spot.cost));
    for (const Choices::Spot& spot : choices_.frontier)
      frontier += html("{}{}", frontier.empty() ? "M" : "L", point(spot.time, spot.cost));
    for (std::size_t index = 0; index < choices_.list.size(); ++index) {
      const std::optional<Choices::Spot>& spot = choices_.list[index].spot;
      if (!spot || !spot->time_range || !spot->cost_range) continue;
      ranges += html(R"(<path class="range of-{}" d="M{}L{}M{}L{}"/>)", index + 1,
                     point(spot->time_range->low, spot->cost), point(spot->time_range->high, spot->cost),
                     point(spot->time, spot->cost_range->low), point(spot->time, spot->cost_range->high));
    }
    return html(R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="grid" d="{}"/>)"
                R"(<path class="frontier" d="{}"/><path class="dots" d="{}"/>{}</svg>)",
                grid, frontier, dots, ranges);
  }

  Html time_limit(Duration limit, const char* name, const char* style_class) const {
    const double place = x_.place(limit);
    return html(R"(<div class="deadline {} {}" style="left:{}%"><span>{}{}</span></div>)", style_class,
                place > 50 ? "late" : "", place, name, format_duration(limit));
  }

  Html mark(std::size_t index) const {
    const Choices::Choice& choice = choices_.list[index];
    if (!choice.spot) return {};
    const double place = x_.place(choice.spot->time);
    // One that an earlier mark would hide peeps out beside it.
    const std::size_t hidden_by =
        std::count_if(choices_.list.begin(), choices_.list.begin() + index, [&](const auto& other) {
          return other.spot &&
                 std::hypot(x_.place(other.spot->time) - place,
                            y_.place(other.spot->cost) - y_.place(choice.spot->cost)) < mark_radius;
        });
    const char* const name = choice.is_pick ? "Recommended" : choice.is_today ? "Today's cluster" : "";
    return html(
        R"(<label for="choice-{0}" class="mark of-{0} {1}" style="left:{2}%;bottom:{3}%;--behind:{6}" title="{4}">{0}{5}</label>)"
        "\n",
        index + 1, mark_class(choice), place, y_.place(choice.spot->cost), choice.summary,
        tagged("span",
               place < 25   ? "early"
               : place > 75 ? "late"
                            : "",
               name),
        std::min<std::size_t>(hidden_by, 2));
  }

  const Choices& choices_;
  Axis x_, y_;
};

/// The area between two heights, period by period. `band` gives both for a period.
template <class Band>
Html band_path(const SlotUse& use, const std::string& style_class, double width, double top, Band band) {
  Html path;
  const double step = width / static_cast<double>(use.periods.size());
  const auto heights = [&](std::size_t period) {
    const auto [low, high] = band(use.periods[period]);
    const double floor = std::round(100 * (1 - low / top)), roof = std::round(100 * (1 - high / top));
    // A lone straggler among many slots still shows.
    return std::pair(floor, high - low > 0.5 ? std::min(roof, floor - 2) : roof);
  };
  for (std::size_t first = 0, end = 0; first < use.periods.size(); first = end) {
    const auto level = heights(first);
    while (end < use.periods.size() && heights(end) == level) ++end;
    const double left = std::round(static_cast<double>(first) * step),
                 right = std::round(static_cast<double>(end) * step);
    if (level.first > level.second && right > left)
      path += html("M{0} {1}V{2}H{3}V{1}z", left, level.first, level.second, right);
  }
  return path.empty() ? path : html(R"(<path class="{}" d="{}"/>)", style_class, path);
}

Html slots_figure(const SlotUse& use, Duration length, double top) {
  const double width = 960 * (Seconds(use.length) / length);
  Html paths = band_path(use, "idle", width, top,
                         [](const SlotUse::Period& period) { return std::pair(0.0, period.offered); });
  for (std::size_t colour = 0; colour <= answers::stage_colours; ++colour) {
    paths += band_path(use, fmt::format("c{}", colour), width, top, [&](const SlotUse::Period& period) {
      const double below = std::accumulate(period.busy.begin(), period.busy.begin() + colour, 0.0);
      return std::pair(below, below + period.busy[colour]);
    });
  }
  return html(
      R"(<figure class="slots"><figcaption><b>{0}</b>{1}</figcaption>)"
      R"(<svg viewBox="0 0 960 100" preserveAspectRatio="none" role="img" aria-label="Busy slots over time">{2}</svg>{3}</figure>)"
      "\n",
      use.title, use.caption, paths, ruler(Axis::linear(length)));
}

Html schedule_rows(const Schedule& schedule, std::span<const Schedule::Row> rows, const Axis& axis,
                   const Html& backdrop) {
  const auto bar = [&](const char* style_class, const Schedule::Bar& span) {
    if (span.to <= span.from) return Html();
    return html(R"(<i class="{}" style="left:{}%;width:{}%;opacity:{}"></i>)", style_class,
                axis.place(span.from), axis.place(span.to - span.from), std::max(faintest, span.density));
  };
  Html body;
  for (const Schedule::Row& row : rows) {
    Html bars = backdrop;
    for (const auto& span : row.waiting) bars += bar("waits", span);
    if (!row.running.empty())
      bars += bar("slack", {row.running.back().to, row.running.back().to + row.slack});
    for (const auto& span : row.running) bars += bar(row.is_critical ? "critical" : "runs", span);
    body += html(
        R"(<tr><th scope="row"><b>{}</b>{}{}</th><td class="figure">{}</td><td><div class="track">{}</div></td></tr>)"
        "\n",
        row.name, tagged("small", "", row.detail + (row.is_critical ? " On the critical path." : "")),
        tagged("small", "warn", row.caution), format_duration(row.time), bars);
  }
  return html(
      R"(<table class="schedule"><thead><tr><th scope="col">{}</th><th scope="col" class="figure">Runs for</th><td>{}</td></tr></thead>
<tbody>{}</tbody></table>
)",
      schedule.noun, ruler(axis), body);
}

}  // namespace

const char* mark_class(const Choices::Choice& choice) {
  return choice.is_pick ? "pick" : choice.is_today ? "today" : choice.caution.empty() ? "plain" : "risky";
}

Html choices_chart(const Choices& choices) {
  const auto spots = std::count_if(choices.list.begin(), choices.list.end(),
                                   [](const auto& one) { return one.spot.has_value(); });
  return spots < 2 ? Html() : Chart(choices).draw();
}

Html slots_figures(const SlotUse& run, const Choices& choices) {
  const SlotUse& before = choices.before ? *choices.before : run;
  const Duration length = std::max(run.length, before.length);
  const double top = std::max(run.most, before.most);
  Html figures = before.title == run.title ? Html() : slots_figure(before, length, top), legend;
  for (std::size_t colour = 0; colour < choices.legend.size(); ++colour)
    legend += key(fmt::format("c{}", colour), choices.legend[colour]);
  figures += slots_figure(run, length, top);
  return tagged(
      "div", "whole",
      tagged("div", "pair", figures) += tagged("ul", "legend", legend += key("idle", "Idle slots")));
}

Html schedule_figure(const Schedule& schedule) {
  // A deadline much further off would squeeze the rows into a corner.
  const bool shows_deadline = schedule.deadline && *schedule.deadline <= 3 * schedule.length;
  const Duration last = std::max(schedule.length, shows_deadline ? *schedule.deadline : Duration());
  const Axis axis = Axis::linear(last + last / 100);
  Html backdrop, legend = key("critical", "On the critical path");
  for (const Axis::Tick& tick : axis.ticks())
    backdrop += html(R"(<i class="tick" style="left:{}%"></i>)", tick.place);
  const std::span<const Schedule::Row> rows = schedule.rows;
  const auto any = [&](auto has) { return std::any_of(rows.begin(), rows.end(), has); };
  if (any([](const auto& row) { return !row.is_critical; })) legend += key("runs", "Off it");
  const auto is_pale = [](const Schedule::Bar& bar) { return bar.density < pale; };
  if (any([&](const auto& row) { return std::any_of(row.running.begin(), row.running.end(), is_pale); }))
    legend += key("critical pale", "Paler: it runs on and off");
  if (any([](const auto& row) { return !row.waiting.empty(); }))
    legend += key("waits", "Waiting for " + schedule.wait_for);
  if (any([](const auto& row) { return row.slack > Duration(); }))
    legend += key("slack", "Slack: how much longer it alone could take");
  if (shows_deadline) {
    backdrop += html(R"(<i class="deadline" style="left:{}%"></i>)", axis.place(*schedule.deadline));
    legend += key("deadline", "Deadline " + format_duration(*schedule.deadline));
  }
  const std::size_t leading = std::min(schedule.leading, rows.size());
  Html figure = tagged("ul", "legend", legend);
  figure += schedule_rows(schedule, rows.first(leading), axis, backdrop);
  if (leading == rows.size()) return figure;
  return figure += html("<details><summary>The next {} longest</summary>{}{}</details>\n",
                        rows.size() - leading, schedule_rows(schedule, rows.subspan(leading), axis, backdrop),
                        tagged("p", "muted", schedule.rest));
}

Html shares_table(const std::string& title, const std::vector<answers::Diagnosis::Share>& shares) {
  Html rows;
  for (const auto& [label, amount, share] : shares) {
    rows +=
        html(R"(<tr><th scope="row">{}</th><td class="figure">{}</td><td><i style="width:{}%"></i></td></tr>)"
             "\n",
             label, amount, 100 * share);
  }
  return rows.empty() ? rows : html(R"(<table class="shares"><caption>{}</caption>{}</table>)", title, rows);
}

}  // namespace gluesim::cli
