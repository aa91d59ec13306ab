#include "models/recording/excerpt.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace gluesim::recording {
namespace {

/// The stages that each stage depends on, found as they are asked for.
class Dependencies {
 public:
  explicit Dependencies(const Recording& run) : run_(run), kept_(run.stages.size()) {
    for (std::size_t at = 0; at < run.stages.size(); ++at) {
      const Stage& stage = run.stages[at];
      by_id_[stage.id].push_back(at);
      if (const auto query = query_of(stage)) by_query_[*query].push_back(at);
      for (const Rdd& rdd : stage.rdds) {
        if (&rdd == stage.rdds.data() || rdd.cached_in_memory || rdd.cached_on_disk) {
          by_rdd_[rdd.id].push_back(at);
        }
      }
    }
  }

  std::vector<bool> of(std::span<const Stage* const> wanted) && {
    for (const Stage* stage : wanted) open_.push_back(stage - run_.stages.data());
    while (!open_.empty()) {
      const std::size_t at = open_.back();
      open_.pop_back();
      if (kept_[at]) continue;
      kept_[at] = true;
      add_needs_of(at);
    }
    return std::move(kept_);
  }

 private:
  using Index = std::unordered_map<std::int64_t, std::vector<std::size_t>>;

  std::optional<std::int64_t> query_of(const Stage& stage) const {
    const auto execution = stage.job ? run_.jobs[*stage.job].execution : std::nullopt;
    if (!execution) return std::nullopt;
    return run_.executions[*execution].root_id.value_or(run_.executions[*execution].id);
  }

  void add(Index& index, std::int64_t key) {
    if (const auto entry = index.extract(key)) {
      open_.insert(open_.end(), entry.mapped().begin(), entry.mapped().end());
    }
  }

  void add_needs_of(std::size_t at) {
    const Stage& stage = run_.stages[at];
    add(by_id_, stage.id);
    for (const int parent : stage.parent_ids) add(by_id_, parent);
    for (const Rdd& rdd : stage.rdds) {
      add(by_rdd_, rdd.id);
      for (const int parent : rdd.parents) add(by_rdd_, parent);
    }
    if (const auto query = query_of(stage)) return add(by_query_, *query);
    // Listing and schema inference have no plan, but the query after them reads the same files.
    constexpr std::size_t most_looked_at = 16;
    for (std::size_t next = at + 1; next < std::min(run_.stages.size(), at + most_looked_at); ++next) {
      if (const auto query = query_of(run_.stages[next])) return add(by_query_, *query);
    }
  }

  const Recording& run_;
  Index by_id_, by_query_, by_rdd_;
  std::vector<bool> kept_;
  std::vector<std::size_t> open_;
};

/// Copies the items that are marked, and returns the new position of each.
template <class Item>
std::vector<std::uint32_t> copy_marked(const std::vector<Item>& all, const std::vector<bool>& marked,
                                       std::vector<Item>& copies) {
  std::vector<std::uint32_t> positions(all.size());
  for (std::size_t at = 0; at < all.size(); ++at) {
    positions[at] = static_cast<std::uint32_t>(copies.size());
    if (marked[at]) copies.push_back(all[at]);
  }
  return positions;
}

}  // namespace

Recording excerpt(const Recording& run, std::span<const Stage* const> wanted) {
  Recording part{.path = run.path,
                 .origin = run.origin,
                 .spark_version = run.spark_version,
                 .app_name = run.app_name,
                 .end = run.end,
                 .settings = run.settings,
                 .executors = run.executors};
  copy_marked(run.stages, Dependencies(run).of(wanted), part.stages);

  std::vector<bool> jobs(run.jobs.size());
  for (const Stage& stage : part.stages) {
    if (stage.job) jobs[*stage.job] = true;
  }
  const std::vector<std::uint32_t> job_positions = copy_marked(run.jobs, jobs, part.jobs);
  for (Stage& stage : part.stages) {
    if (stage.job) stage.job = job_positions[*stage.job];
  }

  std::vector<bool> executions(run.executions.size());
  for (const Job& job : part.jobs) {
    if (job.execution) executions[*job.execution] = true;
  }
  const std::vector<std::uint32_t> positions = copy_marked(run.executions, executions, part.executions);
  for (Job& job : part.jobs) {
    if (job.execution) job.execution = positions[*job.execution];
  }
  return part;
}

}  // namespace gluesim::recording
