#include "models/predict/sample_limits.h"

#include <algorithm>
#include <cmath>

#include "models/base/quantities.h"
#include "models/workload/table_sizes.h"

namespace gluesim::predict {
namespace {

using namespace workload;

// These are all assumed.
constexpr double telling_rows = 10'000;
constexpr double telling_seconds = 10;  ///< Of a stage's steady work, which then outweighs its warm-up.
constexpr double telling_reducers = 20;
constexpr double heavy_stage = 0.2;  ///< Of all task time.

bool has_empty_join(const Action& action) {
  return action.pruned || std::any_of(action.steps.begin(), action.steps.end(), [](const Step& step) {
           return std::any_of(step.work.begin(), step.work.end(), [](const Work& work) {
             return is_join(work.kind) && work.kept == 0 && work.form != anti_join_form;
           });
         });
}

bool hides_skew(const Step& step) {
  const auto* read = step.rule<ShuffleRead>();
  return read != nullptr && step.cost.prior_share > 0 && !read->balanced && !read->local &&
         !step.shape.aggregates && static_cast<double>(step.recorded.samples.size()) < telling_reducers &&
         std::all_of(read->sides.begin(), read->sides.end(),
                     [](const ShuffleSide& side) { return side.hot_keys.empty(); });
}

}  // namespace

void note_sample_limits(const Workload& workload, const spark::Plan& plan, Prediction& prediction) {
  if (workload.evidence != Evidence::event_log || !prediction.config.changes_data()) return;
  double growth = 1, all_seconds = 0;
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s) {
    growth = std::max(growth, plan.stages[s].growth);
    all_seconds += plan.task_seconds(s);
  }
  if (growth < sample_growth) return;
  const Bytes input = total_of(table_sizes(workload.sources));
  const auto sample_of = [&](double times) { return input * std::clamp(times, 1.0, growth); };

  Notes& notes = prediction.notes;
  if (const auto empty = std::find_if(workload.actions.begin(), workload.actions.end(), has_empty_join);
      empty != workload.actions.end()) {
    // Two tables that are sampled apart keep the product of their shares of the matches.
    notes.add(Code::sample_join_is_empty, empty->name, sample_of(std::sqrt(growth)));
    prediction.partial =
        prediction.partial.value_or("a join has no rows in the sample, so what follows it is not known");
  }
  for (sim::StageIndex s = 0; s < plan.stages.size(); ++s) {
    const Step* step = plan.stages[s].step;
    if (step == nullptr || plan.stages[s].growth < sample_growth ||
        plan.task_seconds(s) < heavy_stage * all_seconds)
      continue;
    if (step->read.records < telling_rows && step->cost.prior_share > 0 &&
        !notes.has(Code::sample_has_few_rows)) {
      notes.add(Code::sample_has_few_rows, step->name, count_of(std::llround(step->read.records), "row"),
                sample_of(10 * telling_rows / std::max(1.0, step->read.records)));
    }
    if (step->cost.prior_share > 0.5 && !notes.has(Code::sample_rates))
      notes.add(Code::sample_rates,
                sample_of(telling_seconds * plan.stages[s].growth / plan.task_seconds(s)));
    if (hides_skew(*step) && !notes.has(Code::sample_hides_skew)) {
      // AQE merges reducers that are smaller than this.
      const double reducer = plan.settings.adaptive.min_partition_size.real();
      notes.add(Code::sample_hides_skew, step->name,
                sample_of(telling_reducers * reducer / std::max(1.0, step->read.bytes.real())),
                telling_reducers);
    }
  }
}

}  // namespace gluesim::predict
