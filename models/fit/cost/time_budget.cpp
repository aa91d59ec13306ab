#include "models/fit/cost/time_budget.h"

#include <algorithm>
#include <array>

#include "models/fit/cost/regression.h"
#include "models/fit/tuned.h"

namespace gluesim::fit {
namespace {

using namespace workload;
using recording::TaskMetrics;

// Starting points, which a stage's tasks overrule where they differ in size.
constexpr double output_file_seconds = 0.15;  // Assumed: creating the file, and committing the task.
constexpr double block_seconds = 0.0002;      // Assumed.
constexpr double task_setup_seconds = 0.015;  // Assumed: building the task's operators.
constexpr double spill_cpu_per_byte = 1e-8;   // Assumed: 100 MB/s to write and read back.
constexpr double unlogged_cpu_share = 0.7;    // Assumed, for logs before Spark 2.1.

enum Channel : std::uint8_t { file_read, shuffle, file_write, cache_read, channels };
using PerChannel = std::array<double, channels>;

/// Assumed proportions between the channels' costs for a byte, until the log shows others.
constexpr PerChannel usual_cost = {1, 0.5, 1, 0.1};

/// A step's waiting, before it is shared among the bytes that it moved.
struct Waiting {
  double seconds = 0;
  Channel input = file_read;
  double read = 0, shuffled = 0, written = 0, spilled = 0;
  std::optional<double> reading;  ///< By the scan's own timer.
  bool python = false;

  PerChannel unexplained_bytes() const {
    PerChannel bytes{};
    if (!reading) bytes[input] += read;
    bytes[shuffle] += shuffled + 2 * spilled;
    bytes[file_write] += written;
    return bytes;
  }
};

/// Fills in all but the waiting on bytes, which it returns.
Waiting start_budget(const Step& step, const StepEvidence& evidence, const spark::TaskSize& size, double work,
                     TimeBudget& budget) {
  const auto tasks = static_cast<double>(evidence.tasks.size());
  const double run = evidence.sum([](const TaskMetrics& m) { return to_seconds(m.run - m.fetch_wait); });
  const double logged_cpu = evidence.sum([](const TaskMetrics& m) { return to_seconds(m.cpu); });
  const double outside_body = run > 0 ? std::max(0.0, work - run) : 0;
  const double inside = work - outside_body, overhead = tasks * tuned::task_overhead;
  const double setup = std::max(tasks * task_setup_seconds, inside * overhead / (inside + overhead));
  budget.fixed = std::min(tuned::most_fixed * work, outside_body + setup);
  const double body = work - budget.fixed;
  budget.computing = std::clamp(
      logged_cpu > 0 ? logged_cpu * (1 - setup / std::max(setup, inside)) : unlogged_cpu_share * body, 0.0,
      body);

  Waiting waiting{.seconds = body - budget.computing,
                  .read = size.read,
                  .shuffled = size.shuffle_written,
                  .written = size.output};
  budget.files = size.files * s3_request.count();
  budget.output_files = size.output_files * output_file_seconds;
  budget.blocks = size.shuffle_blocks * block_seconds;
  const double requests = budget.files + budget.output_files + budget.blocks;
  const double affordable =
      requests > 0 ? std::min(1.0, tuned::most_for_requests * waiting.seconds / requests) : 0;
  for (double* part : {&budget.files, &budget.output_files, &budget.blocks}) *part *= affordable;
  waiting.seconds -= requests * affordable;

  waiting.spilled = evidence.sum([](const TaskMetrics& m) { return m.disk_spilled.real(); });
  budget.spilling = std::min(budget.computing / 2, waiting.spilled * spill_cpu_per_byte);
  budget.computing -= budget.spilling;
  waiting.input = step.rule<ShuffleRead>() ? shuffle : step.rule<CacheRead>() ? cache_read : file_read;
  waiting.python = step.shape.operators.has(Does::python);
  const auto scan_ms = evidence.scan ? (*evidence.scan)->metric("scan time") : std::nullopt;
  if (scan_ms && body > 0) {
    // A scan that ran in several stages has one timer for them all.
    const double scanning =
        static_cast<double>(*scan_ms) / 1e3 / static_cast<double>((*evidence.scan)->stage_ids.size());
    waiting.reading =
        std::clamp((scanning - budget.files) * (1 - budget.computing / body), 0.0, waiting.seconds);
  }
  return waiting;
}

double dot(const PerChannel& a, const PerChannel& b) {
  double total = 0;
  for (std::size_t c = 0; c < channels; ++c) total += a[c] * b[c];
  return total;
}

/// Seconds of waiting for a byte on each channel, over the whole job.
PerChannel pooled_rates(const std::vector<Waiting>& steps) {
  Observations observations;
  double seconds = 0;
  double weighted_bytes = 0;
  const auto observe = [&](const PerChannel& bytes, double waited) {
    if (waited <= 0 || dot(bytes, usual_cost) <= 0) return;
    observations.x.insert(observations.x.end(), bytes.begin(), bytes.end());
    observations.y.push_back(waited);
    seconds += waited;
    weighted_bytes += dot(bytes, usual_cost);
  };
  for (const bool python : {false, true}) {
    if (python && seconds > 0) break;
    for (const Waiting& step : steps) {
      if (step.reading && !python) observe({step.read}, *step.reading);
      // With nothing else to go by, Python is assumed to take half of its stages' waiting.
      if (step.python == python)
        observe(step.unexplained_bytes(), (step.seconds - step.reading.value_or(0)) * (python ? 0.5 : 1));
    }
  }
  if (seconds <= 0) return {};
  // A stage's error is relative, and a short stage's is mostly not about its bytes.
  for (const double waited : observations.y)
    observations.noise.push_back(tuned::stage_noise * std::sqrt(waited * seconds));
  std::vector<Prior> priors;
  for (const double cost : usual_cost)
    priors.push_back(
        {cost * seconds / weighted_bytes, tuned::channel_doubt * cost * seconds / weighted_bytes});
  const std::vector<double> fitted = regress(observations, priors);
  PerChannel rates{};
  for (std::size_t c = 0; c < channels; ++c)
    rates[c] = std::max(fitted[c], tuned::least_channel_rate * priors[c].value);
  return rates;
}

void share_waiting(const Waiting& waiting, const PerChannel& rates, TimeBudget& budget) {
  const double left = waiting.seconds - waiting.reading.value_or(0);
  const double expected = dot(waiting.unexplained_bytes(), rates);
  double scale = expected > 0 ? left / expected : 0;
  // Waiting that the bytes come nowhere near to explaining is the rows' own: a service call, or a sleep.
  constexpr double most_for_bytes = 4;
  scale = std::min(scale,
                   waiting.python ? std::min(1.0, tuned::most_for_bytes_in_python * scale) : most_for_bytes);
  (waiting.python ? budget.python : budget.computing) += left - expected * scale;
  budget.reading = waiting.reading.value_or(waiting.read * rates[waiting.input] * scale);
  budget.shuffle_writing = waiting.shuffled * rates[shuffle] * scale;
  budget.output = waiting.written * rates[file_write] * scale;
  budget.spilling += 2 * waiting.spilled * rates[shuffle] * scale;
  budget.per_shuffle_byte = Seconds(rates[shuffle]);
}

/// A stage too small to show a rate of its own starts from the job's. What its data cannot explain is fixed.
void fix_small_stages(const Structure& structure, std::vector<TimeBudget>& budgets) {
  constexpr double TimeBudget::*by_amount[] = {&TimeBudget::computing, &TimeBudget::python,
                                               &TimeBudget::reading, &TimeBudget::shuffle_writing,
                                               &TimeBudget::output};
  struct Amounts {
    double seconds = 0, bytes = 0, rows = 0;
  };
  std::vector<Amounts> steps;
  Amounts job{0, 1, 1};
  for (std::size_t s = 0; s < budgets.size(); ++s) {
    const spark::TaskSize size = total_size(structure.sizes[s]);
    Amounts& step =
        steps.emplace_back(Amounts{0, size.read + size.shuffle_written + size.output, size.records});
    for (const auto part : by_amount) step.seconds += budgets[s].*part;
    job = {job.seconds + step.seconds, job.bytes + step.bytes, job.rows + step.rows};
  }
  for (std::size_t s = 0; s < budgets.size(); ++s) {
    const Amounts& step = steps[s];
    const double explained =
        tuned::dearest_bytes * job.seconds * std::max(step.bytes / job.bytes, step.rows / job.rows);
    const double fixed = std::min(step.seconds - explained,
                                  tuned::most_small_fixed * static_cast<double>(structure.sizes[s].size()));
    if (fixed <= 0 || step.bytes == 0) continue;
    for (const auto part : by_amount) budgets[s].*part *= 1 - fixed / step.seconds;
    budgets[s].fixed += fixed;
  }
}

}  // namespace

spark::TaskSize total_size(std::span<const spark::TaskSize> sizes) {
  spark::TaskSize total;
  for (const spark::TaskSize& size : sizes) {
    total.read += size.read;
    total.records += size.records;
    total.files += size.files;
    total.shuffle_blocks += size.shuffle_blocks;
    total.shuffle_written += size.shuffle_written;
    total.output += size.output;
    total.output_files += size.output_files;
  }
  return total;
}

std::vector<TimeBudget> budget_time(const Structure& structure, std::span<const double> work) {
  std::vector<TimeBudget> budgets(work.size());
  std::vector<Waiting> waiting(work.size());
  for (const Step& step : steps_of(structure.workload)) {
    const auto s = static_cast<std::size_t>(step.id);
    waiting[s] =
        start_budget(step, structure.evidence[s], total_size(structure.sizes[s]), work[s], budgets[s]);
  }
  const PerChannel rates = pooled_rates(waiting);
  for (std::size_t s = 0; s < budgets.size(); ++s) share_waiting(waiting[s], rates, budgets[s]);
  fix_small_stages(structure, budgets);
  return budgets;
}

}  // namespace gluesim::fit
