#include "models/spark/entries.h"

#include <algorithm>

namespace gluesim::spark {

SampleKinds::SampleKinds(const workload::Step& step) {
  for (const workload::TaskSample& sample : step.recorded.samples) ++samples_[sample.read > Bytes(0) ? 1 : 0];
}

bool can_group(const workload::Step& step, const Parts& parts) {
  return parts.size() >= many_tasks && step.memory.spillable_factors.size() != parts.size();
}

std::vector<Parts::Run> groups_of(const workload::Step& step, const Parts& parts, bool reads) {
  std::vector<Parts::Run> entries;

  // It is a stage's last tasks that miss the cache, and how many is known only later.
  constexpr std::size_t cache_steps = 100;
  const bool may_miss = step.memory.cached > Bytes(0) || !workload::caches_read(step).empty();
  const std::size_t most = may_miss ? parts.size() / cache_steps : parts.size();

  const SampleKinds kinds(step);
  const bool has_bytes = total_bytes(parts) > 0;
  const auto kind_of = [&](const Part& part) { return kinds.of(reads && (part.bytes > 0 || !has_bytes)); };
  std::array<std::size_t, 2> tasks{}, seen{};
  for (const auto& [part, count] : parts.runs()) tasks[kind_of(part)] += count;
  entries.reserve(parts.runs().size());
  for (auto [part, left] : parts.runs()) {
    const std::size_t kind = kind_of(part), samples = kinds.samples(kind);
    while (left > 0) {
      std::size_t count = std::min(left, most);
      if (samples > 0 && count > 1) {
        // A task takes after the sample at its own position.
        const std::size_t next_sample = seen[kind] * samples / tasks[kind] + 1;
        count = std::min(count, (next_sample * tasks[kind] + samples - 1) / samples - seen[kind]);
      }
      entries.push_back({part, count});
      seen[kind] += count;
      left -= count;
    }
  }
  return entries;
}

}  // namespace gluesim::spark
