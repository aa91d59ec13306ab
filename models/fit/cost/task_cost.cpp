#include "models/fit/cost/task_cost.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "models/base/statistics.h"
#include "models/fit/cost/regression.h"
#include "models/fit/cost/time_budget.h"
#include "models/fit/tuned.h"

namespace gluesim::fit {
namespace {

using namespace workload;
using recording::TaskMetrics;
using spark::TaskSize;

constexpr double shortest_task = 1e-4;

/// An executor's first tasks fetch jars and load classes. That shows as deserialisation time beyond
/// what the first tasks of any stage take.
double executor_warmup(const std::vector<StepEvidence>& steps) {
  std::vector<double> fresh;
  std::vector<double> fresh_held;
  std::vector<double> used;
  for (const StepEvidence& step : steps) {
    for (const TaskRun& run : step.tasks) {
      if (run.first_of_stage)
        (run.first_of_executor ? fresh : used).push_back(to_seconds(run.task->metrics().deserialize));
      if (run.first_of_executor) fresh_held.push_back(to_seconds(run.held));
    }
  }
  return std::clamp(median(fresh) - median(used), 0.0,
                    tuned::most_executor_warmup * quantile(fresh_held, 0.1));
}

/// One step's tasks, as their time is taken apart.
class StepFit {
 public:
  StepFit(const StepEvidence& evidence, double executor_warmup) : evidence_(evidence) {
    std::vector<double> cold;
    std::vector<double> warm, loading;
    for (std::vector<double>* list : {&work_, &cold, &warm, &loading}) list->reserve(evidence.tasks.size());
    for (const TaskRun& run : evidence.tasks) {
      const double once = run.first_of_executor ? executor_warmup : 0;
      work_.push_back(std::max(shortest_task, to_seconds(run.held - run.task->metrics().fetch_wait) - once));
      if (run.first_of_stage) loading.push_back(to_seconds(run.task->metrics().deserialize));
      (run.first_of_stage ? cold : warm).push_back(to_seconds(run.task->metrics().deserialize) - once);
    }
    warm_tasks_ = warm.size();
    const double usual_warm = median(std::move(warm)), usual_cold = median(std::move(cold));
    loading_ = median(std::move(loading)) - usual_warm;
    // The first tasks on an executor fetch the stage's code and broadcasts, which later ones find there.
    take_warmup(warm_tasks_ == 0 ? tuned::cold_deserializing * usual_cold : usual_cold - usual_warm);
    take_jvm_warmup();
  }

  double work() const { return std::accumulate(work_.begin(), work_.end(), 0.0); }

  void fit(TimeBudget budget, std::span<const TaskSize> sizes, Step& step) {
    TaskCost& cost = step.cost;
    const double spilled = evidence_.sum([](const TaskMetrics& m) { return m.disk_spilled.real(); });
    if (spilled > 0) cost.per_spilled_byte = Seconds(budget.spilling / spilled);
    for (std::size_t i = 0; i < work_.size(); ++i) {
      work_[i] = std::max(tuned::least_unspilled * work_[i],
                          work_[i] - cost.per_spilled_byte.count() * metrics(i).disk_spilled.real());
    }
    if (warm_tasks_ == 0) take_python_start(budget);
    fit_rates(budget, sizes, cost);
    // The few rows that a Bloom filter left show no rate for all of them.
    if (step.shuffle.bloom_keeps < 1)
      cost.per_shuffle_written_byte = std::max(cost.per_shuffle_written_byte, budget.per_shuffle_byte);
    cost.warmup = Seconds(warmup_);
    keep_residuals(sizes, step);

    const double run = evidence_.sum([](const TaskMetrics& m) { return to_seconds(m.run); });
    const double cpu = evidence_.sum([](const TaskMetrics& m) { return to_seconds(m.cpu); });
    // Python computes in its own processes, which the task's CPU timer leaves out.
    if (cpu > 0 && run > 0) cost.cpu_share = std::min(1.0, (cpu + budget.python) / run);
    if (run > 0)
      cost.gc_share =
          std::min(1.0, evidence_.sum([](const TaskMetrics& m) { return to_seconds(m.gc); }) / run);
  }

 private:
  [[gnu::always_inline]] TaskMetrics metrics(std::size_t task) const {
    return evidence_.tasks[task].task->metrics();
  }
  bool is_cold(std::size_t task) const { return evidence_.tasks[task].first_of_stage; }

  /// No more than the shorter cold tasks can give.
  void take_warmup(double seconds) {
    std::vector<double> cold;
    cold.reserve(work_.size() - warm_tasks_);
    for (std::size_t i = 0; i < work_.size(); ++i) {
      if (is_cold(i)) cold.push_back(work_[i]);
    }
    seconds = std::clamp(seconds, 0.0, tuned::most_stage_warmup * quantile(std::move(cold), 0.05));
    warmup_ += seconds;
    for (std::size_t i = 0; i < work_.size(); ++i) {
      if (is_cold(i)) work_[i] = std::max(shortest_task, work_[i] - seconds);
    }
  }

  /// What a cold task's own metrics suggest. The longer its code took to load, the longer it takes to
  /// compile, and a new JVM also waits for its first connections.
  double likely_jvm_warmup() const {
    std::vector<double> estimates;
    estimates.reserve(work_.size() - warm_tasks_);
    for (std::size_t i = 0; i < work_.size(); ++i) {
      if (!is_cold(i)) continue;
      const double cpu = metrics(i).cpu > Duration()
                             ? std::min(work_[i], to_seconds(metrics(i).cpu + metrics(i).gc))
                         : metrics(i).run > Duration() ? work_[i]
                                                       : 0;
      const double compiling = tuned::jit_per_loading * std::max(0.0, loading_);
      const bool is_new = evidence_.tasks[i].first_of_executor && loading_ > tuned::new_jvm_loading;
      const double waiting = is_new ? std::min(tuned::most_cold_waiting * (work_[i] - cpu),
                                               tuned::waiting_per_loading * loading_)
                                    : 0;
      estimates.push_back(waiting + cpu * compiling / std::max(shortest_task, cpu + compiling));
    }
    return median(std::move(estimates));
  }

  /// Warm tasks show it, against the cold ones of about their size. Few of them leave it to the estimate.
  void take_jvm_warmup() {
    const auto size = [&](std::size_t i) {
      return 1 + static_cast<double>(metrics(i).input_records + metrics(i).shuffle_read_records);
    };
    std::vector<double> sizes, paces, excesses;
    for (std::vector<double>* list : {&sizes, &paces, &excesses}) list->reserve(work_.size() - warm_tasks_);
    for (std::size_t i = 0; i < work_.size(); ++i) {
      if (is_cold(i)) sizes.push_back(size(i));
    }
    const double usual = median(std::move(sizes));
    const auto is_usual = [&](std::size_t i) {
      return size(i) > usual / tuned::like_size && size(i) < usual * tuned::like_size;
    };
    for (std::size_t i = 0; i < work_.size(); ++i) {
      if (!is_cold(i) && is_usual(i)) paces.push_back(work_[i] / size(i));
    }
    const double pace = median(paces);
    for (std::size_t i = 0; i < work_.size(); ++i) {
      if (is_cold(i) && is_usual(i)) excesses.push_back(work_[i] - pace * size(i));
    }
    const double shown =
        static_cast<double>(paces.size()) / (static_cast<double>(paces.size()) + tuned::telling_warm_tasks);
    take_warmup(shown * median(std::move(excesses)) + (1 - shown) * likely_jvm_warmup());
  }

  /// A slot's first task starts a Python worker and imports the script's modules. A stage of one wave
  /// cannot show how long that took, so it is assumed.
  void take_python_start(TimeBudget& budget) {
    constexpr double longest_start = 1.5;
    const auto tasks = static_cast<double>(work_.size());
    const double before = warmup_;
    take_warmup(std::min(longest_start, tuned::python_start * budget.python / tasks));
    budget.python -= (warmup_ - before) * tasks;
  }

  void fit_rates(const TimeBudget& budget, std::span<const TaskSize> sizes, TaskCost& cost) {
    struct Term {
      Seconds TaskCost::*rate;
      double TaskSize::*amount;
      double seconds;
      double doubt;  ///< Relative.
    };
    const TaskSize total = total_size(sizes);
    const bool has_rows = total.records > 0;
    const Term terms[] = {
        {&TaskCost::per_file, &TaskSize::files, budget.files, 1},
        {&TaskCost::per_shuffle_block, &TaskSize::shuffle_blocks, budget.blocks, 1},
        {&TaskCost::per_output_file, &TaskSize::output_files, budget.output_files, 1},
        {&TaskCost::per_read_byte, &TaskSize::read,
         budget.reading + (has_rows ? 0 : budget.computing + budget.python), tuned::rate_doubt},
        {&TaskCost::per_record, &TaskSize::records, budget.computing, tuned::rate_doubt},
        {&TaskCost::udf_per_record, &TaskSize::records, budget.python, tuned::rate_doubt},
        {&TaskCost::per_shuffle_written_byte, &TaskSize::shuffle_written, budget.shuffle_writing,
         tuned::rate_doubt},
        {&TaskCost::per_output_byte, &TaskSize::output, budget.output, tuned::rate_doubt},
    };
    const auto tasks = static_cast<double>(sizes.size());
    const double mean = work() / tasks;
    std::vector<Prior> priors;
    priors.reserve(std::size(terms) + 2);
    for (const Term& term : terms) {
      const double rate = total.*term.amount > 0 ? term.seconds / (total.*term.amount) : 0;
      priors.push_back({rate, term.doubt * rate});
    }
    priors.push_back({budget.fixed / tasks, budget.fixed / tasks + tuned::fixed_doubt * mean});
    // Warm-up inside the task: JIT and code generation, or Python workers starting.
    priors.push_back({0, budget.python > 0 ? tuned::python_warmup_doubt * mean
                         : warm_tasks_ > 1 ? tuned::jvm_warmup_doubt * mean
                                           : 0});

    // Tasks that run side by side share their luck, so many of them are worth no more than this.
    constexpr double most_independent = 30;
    const double noise = tuned::task_noise * std::sqrt(std::max(1.0, tasks / most_independent));
    Observations observations;
    const std::size_t stride = sizes.size() / 2000 + 1, rows = sizes.size() / stride + 1;
    observations.x.reserve(rows * priors.size());
    observations.y.reserve(rows);
    observations.noise.reserve(rows);
    for (std::size_t i = 0; i < sizes.size(); i += stride) {
      for (const Term& term : terms) observations.x.push_back(sizes[i].*term.amount);
      observations.x.insert(observations.x.end(), {1.0, is_cold(i) ? 1.0 : 0.0});
      observations.y.push_back(work_[i]);
      observations.noise.push_back((noise * std::max(mean, work_[i]) + tuned::task_noise_seconds) /
                                   std::sqrt(static_cast<double>(stride)));
    }
    const std::vector<double> rates = regress(observations, priors);
    for (std::size_t t = 0; t < std::size(terms); ++t) cost.*terms[t].rate = Seconds(rates[t]);
    cost.fixed = Seconds(std::max(shortest_task, rates[std::size(terms)]));
    take_warmup(rates.back());

    // The fit is of the typical task. Stragglers and waits for locality are real too, so the sum must hold.
    double modelled = 0;
    for (const TaskSize& size : sizes) modelled += modelled_time(cost, size).count();
    for (std::size_t i = 0; i < work_.size(); ++i)
      work_[i] = std::max(shortest_task, work_[i] + to_seconds(evidence_.tasks[i].waited));
    const double scale = work() / modelled;
    for (const Term& term : terms) cost.*term.rate *= scale;
    cost.fixed *= scale;
    if (total.shuffle_written == 0) cost.per_shuffle_written_byte = budget.per_shuffle_byte;
    if (total.read > 0) {
      cost.fetch_wait_per_byte =
          Seconds(evidence_.sum([](const TaskMetrics& m) { return to_seconds(m.fetch_wait); }) / total.read);
    }
  }

  void keep_residuals(std::span<const TaskSize> sizes, Step& step) const {
    const double mean = work() / static_cast<double>(work_.size());
    std::vector<double> log_factors;
    log_factors.reserve(sizes.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const double factor =
          (work_[i] + to_seconds(metrics(i).fetch_wait)) / modelled_time(step.cost, sizes[i]).count();
      step.recorded.samples[i].factor = static_cast<float>(std::round(factor * 1e4) / 1e4);
      if (work_[i] > mean / 4) log_factors.push_back(std::log(factor));
    }
    step.cost.spread =
        std::min(tuned::most_spread, tuned::luck_in_residuals * robust_deviation(std::move(log_factors)));
  }

  const StepEvidence& evidence_;
  std::vector<double> work_;
  std::size_t warm_tasks_ = 0;
  double warmup_ = 0;
  double loading_ = 0;  ///< What a cold task spends on deserializing, beyond a warm one.
};

}  // namespace

void fit_task_costs(Structure& structure, const ForEach& for_each) {
  const double once = executor_warmup(structure.evidence);
  structure.workload.baseline.executor_warmup = from_seconds(once);
  std::vector<std::unique_ptr<StepFit>> fits(structure.evidence.size());
  std::vector<double> work(fits.size());
  for_each(fits.size(), [&](std::size_t s) {
    fits[s] = std::make_unique<StepFit>(structure.evidence[s], once);
    work[s] = fits[s]->work();
  });
  const std::vector<TimeBudget> budgets = budget_time(structure, work);
  const auto steps = steps_of(structure.workload);
  for_each(steps.size(), [&](std::size_t position) {
    Step& step = steps[position];
    const auto s = static_cast<std::size_t>(step.id);
    std::exchange(fits[s], nullptr)->fit(budgets[s], structure.sizes[s], step);
  });
}

}  // namespace gluesim::fit
