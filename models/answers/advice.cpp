#include "models/answers/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "models/answers/report/job_change.h"
#include "models/answers/report/snippets.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/base/timestamp.h"

namespace gluesim::answers {
namespace {

constexpr std::size_t screen_lines = 30, closing_lines = 2;
/// A little under the width that a terminal's text is wrapped at, since an option's name grows as it is
/// spelt.
constexpr std::size_t line_width = 97;

constexpr std::array notes_on_runs = {Code::heavy_runs_not_covered, Code::heavy_runs_failed,
                                      Code::heavy_runs_judged, Code::slowdown_spent};

bool is_on_runs(const Note& note) {
  return std::count(notes_on_runs.begin(), notes_on_runs.end(), note.code) > 0;
}

struct Height {
  static std::size_t wrapped(const std::string& text, std::size_t indent) {
    std::size_t lines = 1, used = indent;
    for (const std::string_view word : split(text, ' ')) {
      if (used > indent && used + word.size() > line_width) {
        ++lines;
        used = indent;
      }
      used += word.size() + 1;
    }
    return lines;
  }

  std::size_t operator()(const Paragraph& part) const { return wrapped(part.text, part.indent); }
  std::size_t operator()(const Listing& part) const {
    return 2 + std::count(part.text.begin(), part.text.end(), '\n');
  }
  std::size_t operator()(const Table& part) const { return 1 + part.rows.size(); }
  std::size_t operator()(const Heading& /*part*/) const { return 2; }
  std::size_t operator()(const Chart& /*part*/) const { return screen_lines; }
  std::size_t operator()(const Line& /*part*/) const { return 1; }
  std::size_t operator()(const Gap& /*part*/) const { return 1; }
  std::size_t operator()(const List& part) const {
    std::size_t lines = part.items.empty() ? 0 : 2;
    for (const std::string& item : part.items) lines += wrapped(item, 4);
    return lines;
  }
};

std::size_t height_of(const Document& page) {
  std::size_t lines = 0;
  for (const Block& block : page.blocks)
    lines += block.markdown_only ? 0 : std::visit(Height(), block.content);
  return lines;
}

void append(Document& page, const Document& part) {
  for (const Block& block : part.blocks) {
    page.blocks.push_back(block);
    if (block.topic == Topic::decision) page.blocks.back().topic = page.topic;
  }
}

std::string size_of(Usd amount) { return format_usd({std::abs(amount.dollars)}); }

Usd monthly(const whatif::Savings& saving, std::optional<double> runs_per_month) {
  return saving.per_mean_run * runs_per_month.value_or(days_per_month);
}

std::string how_often(std::optional<double> runs_per_month) {
  if (!runs_per_month) return "if it runs daily";
  return *runs_per_month < 2 ? fmt::format("at {:.2g} runs", *runs_per_month)
                             : "at " + count_of(std::llround(*runs_per_month), "run");
}

std::string minutes_of(Duration timeout) { return count_of(timeout / std::chrono::minutes(1), "minute"); }

/// " on 10 times the data". Empty for the data as it is.
std::string on_data(const workload::Config& question) {
  if (!question.changes_data()) return "";
  return question.source_sizes.empty()
             ? fmt::format(" on {:g} times the data", question.data_scale.value_or(1))
             : " on data of the sizes given";
}

std::vector<KeyFigure> key_figures(const Decision& decision) {
  const std::optional<Decision::Run>&today = decision.today, &pick = decision.pick;
  const std::string before = today_name(decision.question);
  std::vector<KeyFigure> figures;
  if (pick && decision.saving && whatif::microdollars(decision.saving->per_run) != 0) {
    const Usd month = monthly(*decision.saving, decision.runs_per_month);
    figures.push_back({month > Usd() ? "Saves a month" : "Adds a month", size_of(month),
                       how_often(decision.runs_per_month), month > Usd()});
  }
  if (const std::optional<Decision::Run>& run = pick ? pick : today) {
    const auto add = [&](const char* label, const Cell& figure, const Cell& todays) {
      figures.push_back({label, figure.shown,
                         !decision.has_today ? ""
                         : !pick             ? before
                                             : before + ": " + (today ? todays.shown : "it fails")});
    };
    add("Cost of a run", run->cost, today.value_or(*run).cost);
    add("Time", run->time, today.value_or(*run).time);
  }
  if (!decision.chance.empty()) figures.push_back({"Chance", decision.chance, "of meeting the deadline"});
  if (decision.nearest) figures.push_back(*decision.nearest);
  if (decision.timeout)
    figures.push_back({"Timeout", minutes_of(*decision.timeout), "to stop a run that hangs"});
  return figures;
}

}  // namespace

std::string today_name(const workload::Config& question) {
  return question.changes_data() ? "Today's cluster" + on_data(question) : "Today";
}

Screen& Screen::head(const Decision& decision) {
  page_.title = decision.name;
  page_.headline =
      (decision.action.empty() ? "Nothing is recommended" : decision.action) + on_data(decision.question);
  page_.key_figures = key_figures(decision);
  return *this;
}

Screen& Screen::turn_to(Topic topic) {
  page_ << topic;
  return *this;
}

Screen& Screen::say_today(const workload::Config& question, bool stays, const std::string& summary) {
  if (!stays) return say(today_name(question) + ": " + summary);
  return question.changes_data() ? say("That is" + on_data(question)) : *this;
}

Screen& Screen::say(const std::string& text) {
  page_ << (text.ends_with('.') ? text : text + '.') << paragraph_break;
  return *this;
}

Screen& Screen::insist(const Document& part) {
  append(page_, part);
  return *this;
}

bool Screen::has_room(const Document& part) const {
  return details_ || height_of(page_) + height_of(part) + closing_lines <= screen_lines;
}

bool Screen::offer(const Document& part) {
  if (!has_room(part)) return false;
  append(page_, part);
  return true;
}

void Screen::offer_items(List list) {
  while (!offer(Document() << list) && !list.items.empty()) list.items.pop_back();
}

Document Screen::finish(const Document& rest, const std::string& about) && {
  if (details_) {
    append(page_ << Topic::detail, rest);
  } else {
    page_ << Gap{} << fmt::format("‹details› adds {}.", about);
  }
  return std::move(page_);
}

std::string saving_text(const whatif::Savings& saving, Usd today, std::optional<double> runs_per_month) {
  if (whatif::microdollars(saving.per_run) == 0) return "That costs the same as today";
  const auto verb = [](Usd amount) { return amount > Usd() ? "saves " : "adds "; };
  const Usd month = monthly(saving, runs_per_month);
  return fmt::format(
      "That {}{} a run{}, and {}{} a month {}", verb(saving.per_run), size_of(saving.per_run),
      today > Usd() ? " (" + format_percent(std::abs(saving.per_run.dollars) / today.dollars) + ')' : "",
      (month > Usd()) == (saving.per_run > Usd()) ? "" : verb(month), size_of(month),
      how_often(runs_per_month));
}

JsonValue& set_saving(JsonValue& json, bool keeps_today, const std::optional<whatif::Savings>& saving,
                      std::optional<double> runs_per_month) {
  return json.set("keep_today", keeps_today)
      .set("saves_usd_per_run", saving ? JsonValue(saving->per_run) : JsonValue())
      .set("saves_usd_per_month",
           saving && runs_per_month ? JsonValue(saving->per_mean_run * *runs_per_month) : JsonValue())
      .set("runs_per_month", runs_per_month);
}

std::string timeout_text(Duration timeout) {
  return fmt::format("Suggested Timeout: {}, twice a slow run and above any that succeeded",
                     minutes_of(timeout));
}

void state_notes_on_runs(Answer& answer) {
  for (const Note& note : answer.notes.all()) {
    if (is_on_runs(note)) answer.stated.add(note);
  }
  for (const Code code : notes_on_runs) answer.notes.remove(code);
}

void say_notes_on_runs(const Answer& answer, Screen& screen) {
  for (const Note& note : answer.stated.all()) {
    if (is_on_runs(note)) screen.offer(Document() << note.text() << paragraph_break);
  }
}

Document change_to_make(const whatif::Prediction& pick, const whatif::Prediction& today) {
  Document part;
  if (!change_between(today, pick)) return part;
  return part << Topic::snippet << Gap{}
              << Line{"The change to make, in Terraform (‹format=json› has it for other tools):"}
              << Listing{terraform_snippet(pick, today), 2};
}

JsonValue change_json(const std::string& job_name, const whatif::Prediction& pick,
                      const whatif::Prediction& today) {
  return JsonValue::object({{"cli", aws_cli_snippet(job_name, pick, today)},
                            {"terraform", terraform_snippet(pick, today)},
                            {"cloudformation", cloudformation_snippet(pick, today)}});
}

}  // namespace gluesim::answers
