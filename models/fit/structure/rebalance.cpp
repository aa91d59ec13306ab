#include "models/fit/structure/rebalance.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "models/base/text.h"
#include "models/spark/release_rules.h"

namespace gluesim::fit {

void describe_rebalance(const Operator& exchange, workload::ShuffleRead& read) {
  // "Exchange hashpartitioning(day#4, 16), REBALANCE_PARTITIONS_BY_COL, 402653184, [plan_id=9]"
  const std::size_t at = exchange->text.find("REBALANCE_PARTITIONS_BY_");
  if (at == std::string::npos) return;
  read.rebalances = true;
  const auto words = split(std::string_view(exchange->text).substr(at), ',');
  std::int64_t size = 0;
  if (words.size() > 1) std::from_chars(words[1].data(), words[1].data() + words[1].size(), size);
  if (size > 0) read.advisory_size = std::min(Bytes(size), gib(1024));
}

void join_pieces(const StepEvidence& evidence, const Operator& adaptive, const workload::ShuffleRead& read,
                 std::int64_t mappers, std::vector<double>& sizes) {
  const std::int64_t cuts = adaptive->metric("number of skewed partition splits").value_or(0) -
                            adaptive->metric("number of skewed partitions").value_or(0);
  if (cuts <= 0 || cuts >= std::ssize(sizes) || sizes.size() != evidence.tasks.size()) return;
  // The log has only their number. A cut follows a piece that is nearly full, and the pieces on either side
  // of it fetch from different mappers.
  const double full = spark::for_read(read, evidence.settings).adaptive.advisory_size.real();
  std::vector<std::pair<double, std::size_t>> likely;
  for (std::size_t i = 1; i < sizes.size(); ++i) {
    const bool apart = evidence.tasks[i - 1].task->metrics().shuffle_blocks +
                           evidence.tasks[i].task->metrics().shuffle_blocks <=
                       mappers;
    likely.emplace_back((apart ? 1 : 0) + std::min(1.0, sizes[i - 1] / full), i);
  }
  std::sort(likely.rbegin(), likely.rend());
  std::vector<bool> continues(sizes.size());
  for (std::int64_t c = 0; c < cuts; ++c) continues[likely[c].second] = true;
  std::vector<double> reducers;
  for (std::size_t i = 0; i < sizes.size(); ++i)
    (continues[i] ? reducers.back() : reducers.emplace_back()) += sizes[i];
  sizes = std::move(reducers);
}

}  // namespace gluesim::fit
