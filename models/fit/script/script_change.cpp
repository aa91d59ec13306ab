#include "models/fit/script/script_change.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/fit/script/action_diff.h"
#include "models/spark/settings.h"
#include "models/spark/step_work.h"

namespace gluesim::fit {
namespace {

using namespace workload;

constexpr std::size_t most_versions = 10;  ///< Each is simulated. Further changes are priced together.
constexpr std::size_t least_loop = 3;  ///< Assumed: so many like actions are a loop, and not a repeated call.
constexpr double most_comparisons = 250'000;  ///< Of actions that differ.
constexpr double new_work_deviation = 0.4;    ///< About the error of the changes in docs/accuracy.md.

/// Which of production's actions each of the sample's is.
struct Pairing {
  std::vector<std::optional<std::size_t>> in_production;  ///< Beside the sample's actions, like the next.
  std::vector<std::optional<std::size_t>> most_like;      ///< For a new action.
  std::set<std::size_t> kept;                             ///< Production's.
  std::set<std::size_t> repeats;                          ///< The sample's, in a loop that is longer there.
  Notes notes;
};

void pair_equal_actions(const std::vector<Outline>& production, const std::vector<Outline>& sample,
                        Pairing& pairing) {
  std::map<std::string, std::pair<std::vector<std::size_t>, std::vector<std::size_t>>> groups;
  for (std::size_t a = 0; a < production.size(); ++a) groups[production[a].signature()].first.push_back(a);
  for (std::size_t a = 0; a < sample.size(); ++a) groups[sample[a].signature()].second.push_back(a);
  for (const auto& [signature, group] : groups) {
    const auto& [ours, theirs] = group;
    const bool is_loop = ours.size() >= least_loop && !theirs.empty() && theirs.size() < ours.size();
    // Footers, listings and a few rows cost the same on any data, so production's stand.
    if (signature.empty() || is_loop) {
      pairing.kept.insert(ours.begin(), ours.end());
      pairing.repeats.insert(theirs.begin(), theirs.end());
    }
    if (signature.empty()) continue;
    if (is_loop)
      pairing.notes.add(Code::loop_kept, production[ours.front()].action->name, ours.size(), theirs.size());
    for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
      pairing.in_production[theirs[i]] = ours[i];
      pairing.kept.insert(ours[i]);
    }
  }
}

Pairing pair_actions(const std::vector<Outline>& production, const std::vector<Outline>& sample) {
  Pairing pairing;
  pairing.in_production.resize(sample.size());
  pairing.most_like.resize(sample.size());
  pair_equal_actions(production, sample, pairing);
  std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
  double comparisons = 0;
  const bool has_plans =
      std::all_of(production.begin(), production.end(), [](const Outline& one) { return one.has_plan; });
  for (std::size_t now = 0; now < sample.size(); ++now) {
    // A written scenario has such a pass inside the action that needs it.
    const std::vector<Step>& steps = sample[now].action->steps;
    if (!has_plans && !steps.empty() && steps.back().shape.role == Role::schema_inference)
      pairing.repeats.insert(now);
    if (pairing.in_production[now] || pairing.repeats.contains(now)) continue;
    if ((comparisons += static_cast<double>(production.size())) > most_comparisons)
      throw InputError(
          "too many of the sample's actions differ from production's to compare them; predict from the "
          "sample alone, with ‹source›");
    for (std::size_t old = 0; old < production.size(); ++old) {
      if (const double like = likeness(production[old], sample[now]); like > 0)
        pairs.emplace_back(-like, now, old);
    }
  }
  std::sort(pairs.begin(), pairs.end());
  for (const auto& [unlike, now, old] : pairs) {
    if (!pairing.most_like[now]) pairing.most_like[now] = old;
    if (!pairing.in_production[now] && pairing.kept.insert(old).second) pairing.in_production[now] = old;
  }
  return pairing;
}

/// A join that found no rows hides the operators after it, which must not be taken for gone.
void require_whole(const Workload& sample, const Workload& production) {
  if (sample.evidence != Evidence::event_log)
    throw InputError("this is no event log; give that of the run on the sample");
  if (sample.partial) throw InputError("it covers only a part of the script: " + *sample.partial);
  const auto is_pruned = [](const Action& action) { return action.pruned; };
  const std::vector<Action>&theirs = sample.actions, &ours = production.actions;
  if (std::count_if(theirs.begin(), theirs.end(), is_pruned) <=
      std::count_if(ours.begin(), ours.end(), is_pruned))
    return;
  throw InputError(fmt::format(
      "\"{}\" found no rows in the sample, so Spark skipped the rest of that query and the sample cannot "
      "tell; sample one table and keep the others' matching rows, or run ten times as large a sample",
      std::find_if(theirs.begin(), theirs.end(), is_pruned)->name));
}

double work_seconds(const Workload& job) {
  double seconds = 0;
  for (const Action& action : job.actions) {
    for (const Step& step : action.steps) {
      for (const Work& work : spark::work_of(job, action, step)) seconds += work.seconds;
    }
  }
  return seconds;
}

class ScriptDiff {
 public:
  ScriptDiff(const Workload& production, const Workload& sample)
      : production_(production),
        sample_(sample),
        names_(pair_tables(production, sample)),
        ours_(outline(production, names_.production)),
        theirs_(outline(sample, names_.sample)),
        pairing_(pair_actions(ours_, theirs_)) {}

  /// Production with the first `count` changes. `changes` gets the words of all of them.
  Workload with_changes(std::size_t count, std::vector<std::string>& changes) const {
    changes.clear();
    // A change in a loop is one change.
    const TakeChange take = [&](const std::string& words) {
      add_once(changes, words);
      return static_cast<std::size_t>(std::find(changes.begin(), changes.end(), words) - changes.begin()) <
             count;
    };
    Workload job = production_;
    StepIds ids(job);
    FullSize full_size(job, sample_, names_, ids);
    for (std::size_t now = 0; now < theirs_.size(); ++now) {
      if (const auto old = pairing_.in_production[now]) {
        job.actions[*old] =
            change_action(production_, ours_[*old], sample_, theirs_[now], full_size, ids, take);
        take_settings(*theirs_[now].action, job.actions[*old], take);
      } else if (!pairing_.repeats.contains(now) &&
                 take(fmt::format("a new action, {}, {} {}{}", shorten(theirs_[now].action->name, 80),
                                  theirs_[now].reads_cache ? "reads the cached rows of" : "computes",
                                  list_tables(theirs_[now].tables),
                                  pairing_.most_like[now] ? " again" : ""))) {
        add_action(now, full_size, ids, job);
      }
    }
    follow_loops(job, full_size, ids, take);
    for (std::size_t old = 0; old < ours_.size(); ++old) {
      if (pairing_.kept.contains(old) ||
          !take(fmt::format("the action {} is gone", shorten(ours_[old].action->name, 80))))
        continue;
      job.actions[old].steps.clear();
      job.actions[old].planning = job.actions[old].driver_after = {};
    }
    forget_missing_steps(job);
    job.notes.add(pairing_.notes);
    return job;
  }

 private:
  /// Rounds that only production ran change as the sample's last did.
  void follow_loops(Workload& job, FullSize& full_size, StepIds& ids, const TakeChange& take) const {
    std::map<std::string, std::size_t> last;
    std::set<std::size_t> paired;
    for (std::size_t now = 0; now < theirs_.size(); ++now) {
      if (const auto old = pairing_.in_production[now]) {
        last[ours_[*old].signature()] = now;
        paired.insert(*old);
      }
    }
    for (const std::size_t old : pairing_.kept) {
      const auto like = paired.contains(old) ? last.end() : last.find(ours_[old].signature());
      if (like != last.end())
        job.actions[old] =
            change_action(production_, ours_[old], sample_, theirs_[like->second], full_size, ids, take);
    }
  }

  void take_settings(const Action& sampled, Action& action, const TakeChange& take) const {
    for (const auto& [key, value] : sampled.settings) {
      const Properties& known =
          action.settings.contains(key) ? action.settings : production_.baseline.config.conf;
      const auto before = known.find(key);
      if ((before == known.end() || before->second != value) &&
          take(fmt::format("the script now sets {} to {}", key, value)))
        action.settings[key] = value;
    }
    std::erase_if(action.settings, [&](const auto& setting) {
      // A log does not show a script's setting that repeats the start-up value.
      Properties at_start = sample_.baseline.config.conf;
      if (const auto usual = spark::default_value(setting.first, sample_.runs.front().slots))
        at_start.try_emplace(setting.first, *usual);
      return !sampled.settings.contains(setting.first) && at_start[setting.first] != setting.second &&
             take("the script no longer sets " + setting.first);
    });
  }

  /// It runs last, which takes as long as anywhere else in a script of one thread.
  void add_action(std::size_t now, FullSize& full_size, StepIds& ids, Workload& job) const {
    const Outline& sampled = theirs_[now];
    Action action = *sampled.action;
    if (const auto old = pairing_.most_like[now]) {
      const auto known = full_size.counterparts;
      action = change_action(production_, ours_[*old], sample_, sampled, full_size, ids,
                             [](const std::string&) { return true; });
      std::map<StepId, StepId> new_ids;
      for (Step& step : action.steps) renumber(step, ids, new_ids);
      for (auto& [theirs, ours] : full_size.counterparts) {
        if (!known.contains(theirs) && new_ids.contains(ours)) ours = new_ids.at(ours);
      }
      action.name = sampled.action->name;
      action.driver_after += sampled.action->driver_after - ours_[*old].action->driver_after;
      action.planning = sampled.action->planning;
    } else {
      action.steps.clear();
      for (std::size_t s = 0; s < sampled.work.size(); ++s) full_size.copy(sampled, s, action.steps);
    }
    action.driver_before = action.external_wait = {};
    action.after_count.reset();
    action.after.resize(job.actions.size());
    std::iota(action.after.begin(), action.after.end(), 0);
    job.actions.push_back(std::move(action));
  }

  const Workload& production_;
  const Workload& sample_;
  TableNames names_;
  std::vector<Outline> ours_, theirs_;
  Pairing pairing_;
};

}  // namespace

std::vector<ScriptVersion> follow_script(const Workload& production, const Workload& sample) {
  require_whole(sample, production);
  const ScriptDiff diff(production, sample);
  std::vector<std::string> changes, seen;
  Workload last = diff.with_changes(SIZE_MAX, changes);
  if (changes.empty()) {
    if (!last.notes.has(Code::loop_kept)) last.notes.add(Code::script_unchanged);
    return {{"", std::make_shared<const Workload>(std::move(last))}};
  }
  std::vector<ScriptVersion> versions;
  for (std::size_t count = 0; count < std::min(changes.size(), most_versions); ++count)
    versions.push_back({count == 0 ? "" : changes[count - 1],
                        std::make_shared<const Workload>(diff.with_changes(count, seen))});
  const std::size_t left = changes.size() + 1 - versions.size();
  const double before = work_seconds(production), after = work_seconds(last);
  last.misfit = std::hypot(last.misfit,
                           new_work_deviation * std::abs(after - before) / std::max({after, before, 1e-9}));
  last.notes.add(Code::script_changed, shorten(join(changes, "; "), 600));
  versions.push_back(
      {left == 1 ? changes.back() : count_of(static_cast<std::int64_t>(left), "further change"),
       std::make_shared<const Workload>(std::move(last))});
  return versions;
}

}  // namespace gluesim::fit
