#include "models/answers/report/choices.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <utility>

#include "models/answers/prediction.h"
#include "models/answers/records.h"
#include "models/answers/report/snippets.h"
#include "models/answers/sweep.h"
#include "models/answers/sweep_tables.h"
#include "models/whatif/sweep/search.h"

namespace gluesim::answers {
namespace {

using whatif::Candidate, whatif::Prediction, whatif::Sweep;

/// The list is filled up to this. Those that the answer names are always in it.
constexpr std::size_t usual_choices = 8;
constexpr std::size_t most_dots = 120;
/// On logarithmic scales. A closer run is no different a choice.
constexpr double least_distance = 0.08;

Choices::Spot spot_of(const Prediction& run) {
  Choices::Spot spot{run.bill.wall_time, run.bill.cost};
  if (run.range) {
    spot.time_range = run.range->wall_time;
    spot.cost_range = run.range->cost;
  }
  return spot;
}

double distance(const Choices::Spot& a, const Choices::Spot& b) {
  const auto apart = [](double x, double y) { return x > 0 && y > 0 ? std::log(x / y) : 0; };
  return std::hypot(apart(to_seconds(a.time), to_seconds(b.time)), apart(a.cost.dollars, b.cost.dollars));
}

std::vector<Choices::Spot> thinned(const std::vector<Choices::Spot>& spots) {
  if (spots.size() <= most_dots) return spots;
  std::vector<Choices::Spot> kept;
  kept.reserve(most_dots);
  for (std::size_t step = 0; step < most_dots; ++step)
    kept.push_back(spots[step * (spots.size() - 1) / (most_dots - 1)]);
  return kept;
}

class Lister {
 public:
  Lister(const Sweep& sweep, const std::string& job_name) : sweep_(sweep), job_name_(job_name) {}

  std::vector<Choices::Choice> list() && {
    if (sweep_.recommended && !sweep_.keeps_today)
      add_pick(sweep_.candidates[*sweep_.recommended].prediction);
    if (sweep_.has_today) add_today();
    if (list_.empty()) add("The smallest cluster", sweep_.today, std::nullopt);
    for (const auto& [candidate, risk] : sweep_.alternatives)
      add("Not picked, for its risk", sweep_.candidates[candidate].prediction, risk);
    for (const OtherChoice& other : other_choices(sweep_)) add(other.title, *other.run, other.against);
    if (sweep_.trial) add("Worth a trial run", sweep_.candidates[sweep_.trial->candidate]);
    const std::ptrdiff_t named = std::ssize(list_);
    if (tables_.shows_all()) {
      for (const Candidate& candidate : sweep_.candidates) add("", candidate);
    } else if (sweep_.is_judged) {
      fill();
    }
    const auto cost = [](const Choices::Choice& one) {
      return std::pair(!one.spot, one.spot ? one.spot->cost : Usd());
    };
    std::stable_sort(list_.begin() + named, list_.end(),
                     [&](const auto& a, const auto& b) { return cost(a) < cost(b); });
    return std::move(list_);
  }

 private:
  Choices::Choice& append(std::string role, const Prediction& run, const std::optional<Note>& against) {
    const std::string cluster = label(run, sweep_.today);
    Choices::Choice choice{
        .role = std::move(role), .cluster = cluster, .summary = summary(run, cluster), .config = run.config};
    if (run.succeeds()) {
      choice.spot = spot_of(run);
      choice.snippets = snippets_for(job_name_, run, sweep_.today);
      // An estimate from records has a range but no draws.
      if (run.range && !run.range->draws.empty() && !run.partial) choice.chance = tables_.chance(run);
    }
    choice.caution = text_of(against ? against : trouble_of(run)).value_or("");
    return list_.emplace_back(std::move(choice));
  }

  /// For the runs that are no candidates: today's and the offer of Flex.
  std::optional<Note> trouble_of(const Prediction& run) const {
    if (!run.succeeds()) return Note{Code::candidate_fails, {run.verdict.cause}};
    if (run.verdict.near_limit) return Note{Code::near_limit, {run.verdict.cause}};
    if (run.partial) return Note{Code::partial_evidence};
    if (sweep_.deadline && whatif::often_misses(run, *sweep_.deadline)) return Note{Code::often_late};
    return std::nullopt;
  }

  void add_pick(const Prediction& run) {
    const std::vector<Note>& notes = sweep_.notes.all();
    const auto risk = std::find_if(notes.begin(), notes.end(),
                                   [](const Note& note) { return note.code == Code::pick_has_risk; });
    append("Recommended", run, risk == notes.end() ? std::nullopt : std::optional(*risk)).is_pick = true;
  }

  void add_today() {
    const std::string name = today_name(sweep_.today.config);
    std::optional<Note> against;
    for (const Candidate& candidate : sweep_.candidates) {
      if (label(candidate.prediction, sweep_.today) == label(sweep_.today, sweep_.today))
        against = candidate.ruled_out;
    }
    Choices::Choice& today =
        append(sweep_.keeps_today ? name + ", and recommended" : name, sweep_.today, against);
    today.is_today = true;
    today.is_pick = sweep_.keeps_today;
    today.snippets.clear();
  }

  bool has(const Prediction& run) const {
    const std::string cluster = label(run, sweep_.today);
    return std::any_of(list_.begin(), list_.end(), [&](const auto& one) { return one.cluster == cluster; });
  }

  void add(std::string role, const Prediction& run, const std::optional<Note>& against) {
    if (has(run)) return;
    Choices::Choice& choice = append(std::move(role), run, against);
    if (!sweep_.is_judged && choice.caution.empty()) choice.caution = sweep_.reason + '.';
  }
  void add(std::string role, const Candidate& candidate) {
    add(std::move(role), candidate.prediction, candidate.ruled_out);
  }

  /// Of those that could be recommended and were simulated whole, the ones that none beats.
  std::vector<const Candidate*> safe_frontier() const {
    std::multimap<std::pair<Usd, Duration>, const Candidate*> by_cost;
    for (const Candidate& candidate : sweep_.candidates) {
      const glue::Bill& bill = candidate.prediction.bill;
      if (!candidate.ruled_out && !candidate.screened)
        by_cost.emplace(std::pair(bill.cost, bill.wall_time), &candidate);
    }
    std::vector<const Candidate*> best;
    for (const auto& [figures, candidate] : by_cost) {
      if (best.empty() || figures.second < best.back()->prediction.bill.wall_time) best.push_back(candidate);
    }
    return best;
  }

  /// Fills the widest gaps between the choices, and those near the first choice sooner.
  void fill() {
    const std::optional<Choices::Spot> first = list_.front().spot;
    const auto worth = [&](const Candidate* candidate) {
      const Choices::Spot spot = spot_of(candidate->prediction);
      double gap = 1;
      for (const Choices::Choice& choice : list_)
        gap = choice.spot ? std::min(gap, distance(spot, *choice.spot)) : gap;
      return gap < least_distance ? 0 : gap / (least_distance + distance(spot, first.value_or(spot)));
    };
    for (std::vector<const Candidate*> pool = safe_frontier();
         list_.size() < usual_choices && !pool.empty();) {
      const auto best = std::max_element(pool.begin(), pool.end(),
                                         [&](const auto* a, const auto* b) { return worth(a) < worth(b); });
      if (worth(*best) == 0) return;
      add("", **best);
      pool.erase(best);
    }
  }

  const Sweep& sweep_;
  const std::string& job_name_;
  SweepTables tables_{sweep_};
  std::vector<Choices::Choice> list_;
};

}  // namespace

std::vector<Snippet> snippets_for(const std::string& job_name, const Prediction& choice,
                                  const Prediction& today) {
  if (!change_between(today, choice)) return {};
  return {{"Terraform", terraform_snippet(choice, today)},
          {"CloudFormation", cloudformation_snippet(choice, today)},
          {"One trial run", aws_cli_snippet(job_name, choice, today), trial_warning}};
}

Choices choices_of(const Sweep& sweep, const std::string& job_name, const whatif::Goal& goal) {
  Choices choices{.list = Lister(sweep, job_name).list(), .deadline = goal.deadline, .budget = goal.budget};
  if (sweep.deadline > Duration() && sweep.deadline < goal.deadline) choices.usual_deadline = sweep.deadline;
  for (const std::size_t position : sweep.frontier)
    choices.frontier.push_back(spot_of(sweep.candidates[position].prediction));
  for (const Candidate& candidate : sweep.candidates) {
    if (candidate.prediction.succeeds()) choices.others.push_back(spot_of(candidate.prediction));
  }
  choices.frontier = thinned(choices.frontier);
  choices.others = thinned(choices.others);
  return choices;
}

Choices choices_of(const whatif::Advice& advice, const std::string& job_name, const whatif::Goal& goal) {
  Sweep sweep{.today = as_prediction(advice.today),
              .recommended = advice.recommended,
              .keeps_today = advice.keeps_today,
              .notes = advice.notes};
  for (const whatif::Estimate& estimate : advice.candidates) {
    Candidate& candidate = sweep.candidates.emplace_back(Candidate{as_prediction(estimate)});
    if (estimate.ruled_out) candidate.ruled_out = Note{Code::estimate_ruled_out, {*estimate.ruled_out}};
  }
  return choices_of(sweep, job_name, goal);
}

}  // namespace gluesim::answers
