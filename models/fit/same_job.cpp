#include "models/fit/same_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <set>
#include <string_view>
#include <vector>

#include "models/base/error.h"
#include "models/base/text.h"
#include "sim/draw.h"

namespace gluesim::fit {
namespace {

using namespace workload;

/// Dates and run ids in a path change from night to night.
std::string table_of(const Source& source) {
  return without_digits(source.name.substr(source.name.find_last_of('/', source.name.size() - 2) + 1));
}

std::set<std::string> tables(const Workload& workload) {
  std::set<std::string> names;
  for (const Source& source : workload.sources) names.insert(table_of(source));
  return names;
}

void require_one_job(const FittedRun& a, const Signatures& ours, const FittedRun& b) {
  const auto theirs = by_signature(b.workload);
  const auto busy = [](const auto& entry) { return entry.second->shape.role == Role::work; };
  const auto shared = std::count_if(ours.begin(), ours.end(), [&](const auto& entry) {
    return busy(entry) && theirs.contains(entry.first);
  });
  const auto fewer = std::min(std::count_if(ours.begin(), ours.end(), busy),
                              std::count_if(theirs.begin(), theirs.end(), busy));
  if (3 * shared >= 2 * fewer) return;
  // Other settings can change every stage of a plan, and a driver log shows no plan.
  const bool same_name = without_digits(a.workload.name) == without_digits(b.workload.name);
  const bool same_tables = tables(a.workload) == tables(b.workload) && !a.workload.sources.empty();
  if (same_name && (same_tables || a.workload.evidence != b.workload.evidence)) return;
  throw InputError(
      fmt::format("{} and {} are not runs of one job: only {} of {} stages match. Give the logs of one job, "
                  "or use `gluesim fleet` for many",
                  a.recording->path, b.recording->path, shared, fewer));
}

}  // namespace

Signatures by_signature(const Workload& workload) {
  const auto all = steps_of(workload);
  Signatures steps(all.size());
  std::unordered_map<std::size_t, std::size_t> seen;
  std::unordered_map<StepId, std::size_t> hashes(all.size());
  const std::hash<std::string_view> hash_of;
  std::vector<std::size_t> parts;
  for (const Step& step : all) {
    parts.clear();
    for (const Operators::One& one : step.shape.operators.all()) {
      if (!one.does(Does::exchange)) parts.push_back(hash_of(one.name));
    }
    if (const auto source = source_of(step)) parts.push_back(hash_of(table_of(workload.source(*source))));
    if (step.shape.operators.all().empty()) parts.push_back(hash_of(step.call_site));
    for_each_shuffle_writer(step, [&](StepId writer) { parts.push_back(hashes[writer]); });
    std::sort(parts.begin(), parts.end());
    parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
    const std::size_t signature = hashes[step.id] =
        std::accumulate(parts.begin(), parts.end(), std::uint64_t{1}, sim::mix);
    steps[sim::mix(signature, seen[signature]++)] = &step;
  }
  return steps;
}

void require_same_job(std::span<const FittedRun> runs) {
  if (runs.size() < 2) return;
  const Signatures steps = by_signature(runs.front().workload);
  for (const FittedRun& other : runs.subspan(1)) require_one_job(runs.front(), steps, other);
}

bool may_be_one_job(const Workload& a, const Workload& b) {
  const std::set<std::string> ours = tables(a), theirs = tables(b);
  return without_digits(a.name) == without_digits(b.name) || ours.empty() || theirs.empty() ||
         std::any_of(ours.begin(), ours.end(),
                     [&](const std::string& table) { return theirs.contains(table); });
}

}  // namespace gluesim::fit
