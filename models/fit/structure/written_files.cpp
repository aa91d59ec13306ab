#include "models/fit/structure/written_files.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "models/base/statistics.h"
#include "models/base/text.h"

namespace gluesim::fit {
namespace {

// In bytes, rounded up from those of Iceberg 1.7.1 and Delta 3.3.0 in the lab.
constexpr double for_a_node = 2000, for_a_shuffle_read = 4000;

double for_a_file(workload::SinkKind kind, double columns) {
  return kind == workload::SinkKind::iceberg ? 600 + 100 * columns : 300 + 60 * columns;
}

/// The columns that a stage hands on, by the first list of them in its plan. Nothing where that was cut
/// short.
std::optional<double> columns_of(Operator node) {
  while (!node->name.starts_with("Project") && !node.is_source_scan()) {
    const auto child = node.child(0);
    if (!child) return std::nullopt;
    node = *child;
  }
  const std::size_t open = node->text.find('['), close = node->text.find(']');
  if (close == std::string::npos || close < open || contains(node->text, "more fields")) return std::nullopt;
  return static_cast<double>(split(std::string_view(node->text).substr(open, close - open), ',').size());
}

/// Of the tasks that wrote, the smallest first.
std::vector<double> result_sizes(const StepEvidence& evidence) {
  std::vector<double> sizes;
  for (const TaskRun& run : evidence.tasks) {
    if (run.task->metrics().output_records > 0) sizes.push_back(run.task->metrics().result.real());
  }
  std::sort(sizes.begin(), sizes.end());
  return sizes;
}

/// A result also holds the metrics of the stage's operators.
double besides_files(const StepEvidence& evidence, const std::vector<Operator>& nodes) {
  return for_a_node * static_cast<double>(nodes.size()) +
         for_a_shuffle_read * static_cast<double>(evidence.branch.shuffled.size());
}

}  // namespace

double files_per_task(const StepEvidence& evidence, const std::vector<Operator>& nodes,
                      workload::SinkKind kind) {
  // write.metadata.metrics.max-inferred-column-defaults, and delta.dataSkippingNumIndexedCols.
  const double most_columns = kind == workload::SinkKind::iceberg ? 100 : 32;
  const double columns = std::min(most_columns, columns_of(nodes.front()).value_or(most_columns));
  const double listed = median(result_sizes(evidence)) - besides_files(evidence, nodes);
  return std::max(1.0, std::floor(listed / for_a_file(kind, columns)));
}

std::vector<double> files_of_each(const StepEvidence& evidence, const std::vector<Operator>& nodes,
                                  workload::SinkKind kind) {
  const std::vector<double> sizes = result_sizes(evidence);
  // The sizes go up in steps of one file. Tasks with as many files differ by less than any file takes.
  double one_file = HUGE_VAL;
  for (std::size_t i = 1; i < sizes.size(); ++i) {
    if (const double step = sizes[i] - sizes[i - 1]; step > for_a_file(kind, 0))
      one_file = std::min(one_file, step);
  }
  if (one_file == HUGE_VAL) return {};
  const double fewest =
      std::max(1.0, std::round((sizes.front() - besides_files(evidence, nodes)) / one_file));
  std::vector<double> files;
  for (const TaskRun& run : evidence.tasks) {
    const recording::TaskMetrics metrics = run.task->metrics();
    files.push_back(metrics.output_records > 0
                        ? fewest + std::round((metrics.result.real() - sizes.front()) / one_file)
                        : 0);
  }
  return files;
}

}  // namespace gluesim::fit
