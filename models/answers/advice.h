#pragma once

#include <optional>
#include <string>

#include "models/answers/answer.h"
#include "models/whatif/goal.h"
#include "models/whatif/predict.h"

/// What the answers of `sweep` share, for a log, for records and for a pipeline.
namespace gluesim::answers {

/// An answer, with the value that it words.
template <class Result>
class AnswerOf : public Answer {
 public:
  virtual const Result& result() const = 0;
};

/// What the head of a page says of a sweep.
struct Decision {
  struct Run {
    Duration time{};
    Usd cost;
  };

  std::string name;           ///< Of the job or the pipeline.
  std::string action;         ///< "Change to 7 x G.1X". With no pick it is empty, or says that today's fails.
  workload::Config question;  ///< Its data counts.
  std::optional<Run> today;   ///< Nothing where it fails, or only a part of it is known.
  std::optional<Run> pick;    ///< Nothing where today's stays.
  std::optional<whatif::Savings> saving;
  std::optional<double> runs_per_month;
  std::string chance;  ///< Of meeting the deadline.
  std::optional<Duration> timeout;
  std::optional<KeyFigure> nearest;  ///< Where nothing meets the deadline.
  bool has_today = true;             ///< False where the job has no cluster yet.
};

/// "Today", or "Today's cluster on 10 times the data".
std::string today_name(const workload::Config& question);

/// A document that stays within a terminal's screen, unless the details were asked for.
class Screen {
 public:
  explicit Screen(bool details) : details_(details) {}

  /// Gives the page its headline and its key figures.
  Screen& head(const Decision& decision);
  /// What the parts that follow are about, unless they say so themselves.
  Screen& turn_to(Topic topic);
  /// Says how today's cluster does or, where it stays and has been described, only on what data.
  Screen& say_today(const workload::Config& question, bool stays, const std::string& summary);
  /// A sentence that is always shown.
  Screen& say(const std::string& text);
  bool has_room(const Document& part) const;
  /// A part that is always shown.
  Screen& insist(const Document& part);
  /// Adds all of the part if there is room, and says whether there was.
  bool offer(const Document& part);
  /// Adds as many of its items as there is room for.
  void offer_items(List list);
  /// `rest` is what only the details show, and `about` says in a line what that is.
  Document finish(const Document& rest, const std::string& about) &&;

 private:
  bool details_;
  Document page_;
};

/// "That saves $1.84 a run (58%), and $56 a month at 30 runs"
std::string saving_text(const whatif::Savings& saving, Usd today, std::optional<double> runs_per_month);

/// Sets "keep_today", "saves_usd_per_run", "saves_usd_per_month" and "runs_per_month".
JsonValue& set_saving(JsonValue& json, bool keeps_today, const std::optional<whatif::Savings>& saving,
                      std::optional<double> runs_per_month);

std::string timeout_text(Duration timeout);

/// Moves the notes on heavy runs and on the slowdown to Answer::stated, since the document says them itself.
void state_notes_on_runs(Answer& answer);
/// Says those.
void say_notes_on_runs(const Answer& answer, Screen& screen);

/// The change as lines of the job's Terraform resource.
Document change_to_make(const whatif::Prediction& pick, const whatif::Prediction& today);
JsonValue change_json(const std::string& job_name, const whatif::Prediction& pick,
                      const whatif::Prediction& today);

}  // namespace gluesim::answers
