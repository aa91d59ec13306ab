#include "models/answers/report/report.h"

#include <map>
#include <set>

#include "models/answers/explanation.h"
#include "models/answers/prediction.h"
#include "models/answers/report/pictures.h"
#include "models/answers/report/snippets.h"
#include "models/answers/sweep.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/platform/parallel.h"

namespace gluesim::answers {
namespace {

using whatif::Candidate;
using whatif::Prediction;

/// Each point has a timeline of up to 9 KB.
constexpr std::size_t most_points = 160;
constexpr std::size_t most_points_of_a_type = 10;
/// A range takes tens of simulations. Past this many tasks, only the sweep's own ranges are shown.
constexpr std::size_t most_tasks_for_every_range = 5'000;
/// Each point is simulated again for its timeline, so a large job gets fewer.
constexpr std::size_t most_tasks_over_points = 10'000'000;

/// Of one type's candidates, those that no other of them beats, thinned evenly.
std::vector<std::size_t> curve(const whatif::Sweep& sweep, const std::vector<std::size_t>& of_type,
                               std::size_t most) {
  std::multimap<std::pair<Usd, Duration>, std::size_t> by_cost;
  const auto sound = [&](std::size_t position) {
    return sweep.candidates[position].prediction.verdict.outcome == whatif::Outcome::succeeds;
  };
  const bool any_sound = std::any_of(of_type.begin(), of_type.end(), sound);
  for (const std::size_t position : of_type) {
    const glue::Bill& bill = sweep.candidates[position].prediction.bill;
    if (sound(position) || !any_sound) by_cost.emplace(std::pair(bill.cost, bill.wall_time), position);
  }
  std::vector<std::size_t> best;
  Duration quickest = Duration::max();
  for (const auto& [figures, position] : by_cost) {
    if (figures.second < quickest) best.push_back(position);
    quickest = std::min(quickest, figures.second);
  }
  if (best.size() <= most) return best;
  std::vector<std::size_t> thinned;
  for (std::size_t step = 0; step < most; ++step)
    thinned.push_back(best[step * (best.size() - 1) / (most - 1)]);
  return thinned;
}

std::vector<std::size_t> chosen_points(const whatif::Sweep& sweep, std::size_t tasks) {
  const std::size_t points = std::min(most_points, most_tasks_over_points / std::max<std::size_t>(1, tasks));
  std::set<std::size_t> chosen;
  for (const auto& pick : {sweep.recommended, sweep.cheapest, sweep.fastest, sweep.same_type}) {
    if (pick) chosen.insert(*pick);
  }
  for (const whatif::Alternative& alternative : sweep.alternatives) chosen.insert(alternative.candidate);
  std::map<std::pair<std::string, bool>, std::vector<std::size_t>> curves;
  for (std::size_t position = 0; position < sweep.candidates.size(); ++position) {
    const glue::Cluster& cluster = sweep.candidates[position].prediction.cluster;
    curves[{cluster.worker_type, cluster.auto_scaling}].push_back(position);
    if (sweep.candidates.size() <= 2 * most_points_of_a_type) chosen.insert(position);
  }
  for (const auto& entry : curves) {
    const std::size_t most = std::clamp<std::size_t>(points / curves.size(), 2, most_points_of_a_type);
    for (const std::size_t position : curve(sweep, entry.second, most)) chosen.insert(position);
  }
  return {chosen.begin(), chosen.end()};
}

struct PointWriter {
  const whatif::LoadedJob& job;
  const whatif::Sweep& sweep;
  const glue::Catalogue& catalogue;
  std::vector<whatif::Timeline::Stage> coloured;
  bool every_range = false;

  JsonValue operator()(const Prediction& known, const std::optional<std::string>& ruled_out) const {
    Prediction run = whatif::predict(
        job.workload, known.config,
        {.range = every_range && !known.range, .stages = false, .detail = true, .replay = false}, catalogue);
    if (known.range) run.range = known.range;
    JsonValue point =
        JsonValue::object({{"type", run.cluster.worker_type},
                           {"workers", run.cluster.workers},
                           {"auto_scaling", run.cluster.auto_scaling},
                           {"cluster", label(run, sweep.today)},
                           {"summary", summary(run, label(run, sweep.today))},
                           {"seconds", run.bill.wall_time},
                           {"usd", run.bill.cost},
                           {"time_text", format_duration(run.bill.wall_time)},
                           {"cost_text", format_usd(run.bill.cost)},
                           {"ruled_out", ruled_out},
                           {"timeline", timeline_picture(whatif::simulated_timeline(run), coloured)},
                           {"cli", aws_cli_snippet(job.workload.name, run, sweep.today)},
                           {"terraform", terraform_snippet(run, sweep.today)},
                           {"cloudformation", cloudformation_snippet(run, sweep.today)}});
    if (run.range) {
      point.set("seconds_range", pair_json(run.range->wall_time));
      point.set("usd_range", pair_json(run.range->cost));
    }
    return point;
  }
};

JsonValue page_data(const whatif::LoadedJob& job, const whatif::Sweep& sweep,
                    const glue::Catalogue& catalogue) {
  const whatif::Explanation explanation = whatif::explain(job, sweep.today.config, catalogue);
  const whatif::Timeline simulated = whatif::simulated_timeline(explanation.today);
  std::optional<whatif::Timeline> recorded;
  if (!job.recordings.empty()) recorded = whatif::recorded_timeline(job.recordings.front());
  const PointWriter write_point{job, sweep, catalogue, coloured_stages(simulated),
                                simulated.attempts.size() <= most_tasks_for_every_range};

  // Today's point comes first.
  const std::vector<std::size_t> chosen = chosen_points(sweep, simulated.attempts.size());
  std::vector<JsonValue> points(chosen.size() + 1);
  for_each_index(points.size(), [&](std::size_t index) {
    const Candidate& candidate = index == 0 ? Candidate{sweep.today} : sweep.candidates[chosen[index - 1]];
    points[index] = write_point(candidate.prediction, text_of(candidate.ruled_out));
  });
  std::optional<std::int64_t> recommended;
  if (sweep.recommended)
    recommended = std::find(chosen.begin(), chosen.end(), *sweep.recommended) - chosen.begin() + 1;

  std::vector<std::string> legend, savings, warnings = sweep.notes.warnings();
  for (const auto& stage : write_point.coloured)
    legend.push_back(std::to_string(stage.id) + " " + shorten(stage.name, 60));
  for (const whatif::Finding& finding : explanation.findings) savings.push_back(describe_saving(finding));
  for (const auto& [candidate, risk] : sweep.alternatives) {
    const Prediction& other = sweep.candidates[candidate].prediction;
    warnings.push_back("Not picked: " + summary(other, label(other, sweep.today)) + ". " + risk.text());
  }
  if (sweep.trial) warnings.push_back(sweep.trial->reason);
  return JsonValue::object(
      {{"points", points},
       {"recommended", recommended},
       {"recorded", recorded ? timeline_picture(*recorded, write_point.coloured) : JsonValue()},
       {"legend", legend},
       {"stages", stage_picture(explanation, simulated, recorded ? &*recorded : nullptr)},
       {"explanation", to_json(explanation)},
       {"savings", savings},
       {"together", describe_together(explanation)},

       {"warnings", warnings}});
}

}  // namespace

Report report(const Subject& subject, const SweepRequest& request, const glue::Catalogue& catalogue) {
  if (!std::holds_alternative<whatif::LoadedJob>(subject.evidence))
    throw InputError(subject.inputs.front() + ": a report needs one job's event log or scenario");
  const auto& job = std::get<whatif::LoadedJob>(subject.evidence);
  const whatif::Sweep sweep =
      whatif::sweep(job.workload, request.space, request.goal, request.options, catalogue);
  const auto described = [&](const Prediction& run) { return summary(run, label(run, sweep.today)); };
  const std::string today = described(sweep.today);
  const std::string pick = sweep.keeps_today   ? "Keep " + today
                           : sweep.recommended ? described(sweep.candidates[*sweep.recommended].prediction)
                                               : "No recommendation";
  return {job.workload.name, sweep.reason, pick, today, catalogue.date, page_data(job, sweep, catalogue),
          sweep.notes};
}

}  // namespace gluesim::answers
