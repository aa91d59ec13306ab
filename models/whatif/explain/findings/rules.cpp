#include "models/whatif/explain/findings/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/glue/arguments.h"

namespace gluesim::whatif::findings {
namespace {

/// Runs of one job on Glue differ by 5% or more, so nobody would notice a smaller saving.
constexpr double least_saving_share = 0.05;
/// A rule's largest proposals stand alone. The rest become one finding, which bounds the simulations.
constexpr std::size_t most_alone = 3;

void sort_by_stake(std::vector<Proposal>& proposals) {
  std::vector<std::pair<Duration, std::size_t>> order;
  order.reserve(proposals.size());
  for (const Proposal& proposal : proposals) order.emplace_back(-proposal.at_stake, order.size());
  std::sort(order.begin(), order.end());
  std::vector<Proposal> sorted;
  sorted.reserve(proposals.size());
  for (const auto& entry : order) sorted.push_back(std::move(proposals[entry.second]));
  proposals = std::move(sorted);
}

/// One proposal that speaks as the first of them.
Proposal merged(std::span<Proposal> like) {
  Proposal all = std::move(like.front());
  Duration rest{};
  for (Proposal& next : like.subspan(1)) {
    rest += next.at_stake;
    all.wasted += next.wasted;
    for (Edit& edit : next.edits) all.edits.push_back(std::move(edit));
    for (const int stage : next.finding.stages) all.finding.stages.push_back(stage);
  }
  all.at_stake += rest;
  if (like.size() > 1) {
    all.finding.evidence += fmt::format(" The same holds in {}, of {} in all.",
                                        count_of(static_cast<std::int64_t>(like.size()) - 1, "more place"),
                                        format_duration(rest));
  }
  return all;
}

std::vector<Proposal> grouped(std::vector<Proposal> proposals, Duration large) {
  sort_by_stake(proposals);
  // A setting reaches the whole job, so it is one fix however many steps call for it.
  const auto stands_alone = [&](const Proposal& proposal) {
    return proposal.at_stake >= large && proposal.conf.empty() && proposal.can_simulate();
  };
  std::vector<Proposal> groups;
  // What is merged shares one piece of code, so its saving must not hold fixes of another sort.
  std::map<std::pair<std::vector<std::string>, bool>, std::vector<Proposal>> rest;
  for (Proposal& proposal : proposals) {
    std::vector<std::string> keys;
    for (const auto& setting : proposal.conf) keys.push_back(setting.first);
    (groups.size() < most_alone && stands_alone(proposal) ? groups
                                                          : rest[{std::move(keys), proposal.edits.empty()}])
        .push_back(std::move(proposal));
  }
  for (auto& like : rest) groups.push_back(merged(like.second));
  return groups;
}

}  // namespace

Proposal about(const StepRun& run, Finding finding, Edit edit) {
  finding.evidence = describe(run) + " " + finding.evidence;
  finding.stages = {run.stage};
  Proposal proposal{.finding = std::move(finding), .at_stake = run.span + run.driver_before};
  if (edit) proposal.edits.push_back(std::move(edit));
  return proposal;
}

Proposal about(const Subject& subject, const StepRun& run, Finding finding, workload::Properties conf) {
  const workload::Properties& pinned = subject.workload.actions[run.action].settings;
  const bool in_script = std::any_of(conf.begin(), conf.end(),
                                     [&](const auto& setting) { return pinned.contains(setting.first); });
  std::vector<std::string> settings;
  for (const auto& [key, value] : conf)
    settings.push_back(fmt::format(R"(spark.conf.set("{}", "{}"))", key, value));
  finding.fix = in_script ? join(settings, "\n") : glue::conf_addition(conf);
  if (in_script) finding.advice += " The script sets this itself, so the change belongs there.";
  Proposal proposal = about(run, std::move(finding));
  proposal.conf = std::move(conf);
  return proposal;
}

Proposal about_source(const StepRun& run, Finding finding, Edit edit) {
  Proposal proposal = about(run, std::move(finding), std::move(edit));
  proposal.at_stake = run.source_span.value();
  return proposal;
}

std::string size_setting(Bytes size) {
  const std::uint64_t kibibytes = std::bit_ceil(static_cast<std::uint64_t>(std::ceil(size / kib(1))));
  return kibibytes >= 1024 ? fmt::format("{}m", kibibytes / 1024) : fmt::format("{}k", kibibytes);
}

std::int64_t whole_waves(const Subject& subject, double tasks) {
  return subject.slots() * std::max<std::int64_t>(1, std::llrint(std::ceil(tasks / subject.slots())));
}

std::string bookmark_caution(const workload::Source* source, std::string_view what_happens) {
  if (source == nullptr || (!source->dynamic_frame && !source->bookmarks)) return "";
  return fmt::format("{}: {}",
                     source->bookmarks ? "This source uses job bookmarks" : "If the job uses bookmarks",
                     what_happens);
}

std::string rdd_code(const StepRun& run, std::string python, std::string scala) {
  return run.runs(Does::python_rdd) ? std::move(python) : std::move(scala);
}

std::string repartitioning(const StepRun& run, int tasks) {
  if (!run.reads_rdd_shuffle())
    return fmt::format("df = df.repartition({})  # in place of {}", tasks, run.tasks);
  const std::string how = fmt::format("in place of {}; join and reduceByKey take the number too", run.tasks);
  return rdd_code(run, fmt::format("pairs.partitionBy({})  # {}", tasks, how),
                  fmt::format("pairs.partitionBy(new HashPartitioner({}))  // {}", tasks, how));
}

std::optional<std::string> text_format(const Subject& subject, const workload::Source& source) {
  if (const auto known = subject.text_formats.find(source.name); known != subject.text_formats.end())
    return std::string(known->second);
  if (contains(source.name, ".csv")) return "csv";
  return contains(source.name, ".json") ? std::optional<std::string>("json") : std::nullopt;
}

bool is_short_of_heap(const StepRun& run) {
  constexpr double harmful_share = 0.2;  // Assumed: twice what Spark's UI marks in red.
  return run.step->cost.gc_share >= harmful_share;
}

Duration worth_changing(const Prediction& today) {
  return std::max<Duration>(std::chrono::seconds(1), scaled(today.bill.execution_time, least_saving_share));
}

std::vector<Proposal> propose_all(const Subject& subject) {
  const Duration least = worth_changing(subject.today);
  std::set<int> bookkeeping;  // No script can change it.
  for (const StepRun& run : subject.steps) {
    if (run.step->shape.role == workload::Role::table_log || run.runs(Does::hudi))
      bookkeeping.insert(run.stage);
  }
  std::vector<Proposal> all;
  for (const std::span<const Rule> table :
       {scan_rules(), parallelism_rules(), shuffle_rules(), planning_rules(), udf_rules(), memory_rules(),
        cache_rules(), rdd_rules(), driver_rules(), table_rules()}) {
    for (const Rule& rule : table) {
      std::vector<Proposal> proposals = rule.propose(subject);
      std::erase_if(proposals, [&](const Proposal& proposal) {
        const std::vector<int>& stages = proposal.finding.stages;
        return !stages.empty() && std::all_of(stages.begin(), stages.end(),
                                              [&](int stage) { return bookkeeping.contains(stage); });
      });
      for (Proposal& proposal : grouped(std::move(proposals), unsimulated_margin * least)) {
        if (proposal.at_stake < (proposal.can_simulate() ? 1 : unsimulated_margin) * least &&
            !proposal.always_shown) {
          continue;
        }
        proposal.finding.kind = rule.kind;
        proposal.finding.rule = rule.name;
        all.push_back(std::move(proposal));
      }
    }
  }
  sort_by_stake(all);
  return all;
}

}  // namespace gluesim::whatif::findings
