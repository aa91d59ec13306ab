#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <string_view>

#include "models/base/quantities.h"
#include "models/fit/tuned.h"
#include "models/spark/connections.h"
#include "models/whatif/explain/findings/rules.h"
#include "models/whatif/explain/time_spent.h"

namespace gluesim::whatif::findings {
namespace {

using workload::Count;
using workload::SourceKind;

/// Assumed: a database serves this many readers at once at full speed. Glue's own default is 7.
constexpr int jdbc_connections = 8;

/// A stage that fills most slots is a matter of the cluster's size, not of the job.
/// Few tasks on a database are often meant to spare it, and more would each open a connection.
bool leaves_slots_idle(const Subject& subject, const StepRun& run) {
  return !spark::uses_unlimited_database(subject.workload, *run.step) &&
         run.step->shape.role == workload::Role::work && run.tasks > 0 &&
         are_too_few(run.stage_tasks, subject.slots());
}

std::string slots_idle(const Subject& subject, const StepRun& run) {
  return fmt::format("{} of {} stay idle.", format_count(subject.slots() - run.stage_tasks),
                     count_of(subject.slots(), "slot"));
}

Edit with_tasks(const StepRun& run, int tasks) {
  return [id = run.step->id, before = run.tasks, tasks](Draft& draft) {
    workload::Step& step = draft.step(id);
    share_work(step, before, tasks);
    if (auto* count = step.rule<workload::TaskCount>()) {
      *count = {.tasks = tasks, .source = count->source};
    } else if (auto* shuffle = step.rule<workload::ShuffleRead>()) {
      shuffle->count = Count::pinned;
      shuffle->partitions = tasks;
    }
  };
}

using Scans = std::vector<const StepRun*>;

/// Each scan has a Source of its own, and a reader's count of bytes varies by its buffer.
bool is_same_size(const StepRun& one, const StepRun& other) {
  const Bytes size = one.source->total_size();
  return std::abs((size - other.source->total_size()).real()) <= fit::tuned::reader_buffer * size.real();
}

/// `stage` has one stage's scans of different files, the longest first, and `scans` all of the job's scans of
/// those files.
std::optional<Proposal> rewriting(const Subject& subject, const Scans& stage, const Scans& scans) {
  Bytes total, largest;
  std::int64_t today = 0;

  for (const StepRun* run : stage) {
    total += run->source->total_size() * run->growth;
    today += run->source->file_count();
    for (const workload::FileGroup& group : run->source->files) largest = std::max(largest, group.size);
  }
  if (largest.real() * subject.slots() < 1.5 * total.real() || total == Bytes()) return std::nullopt;

  const StepRun* longest = stage.front();
  const workload::Source& source = *longest->source;
  const std::int64_t files = whole_waves(subject, total / subject.settings(*longest).scan.max_partition_size);
  const std::optional<std::string> format = text_format(subject, source);
  Proposal proposal = about(
      *longest,
      {.title = "Files that cannot be split leave slots idle",
       .evidence =
           fmt::format("{} has {} that cannot be split, the largest {}, for {}.",
                       stage.size() == 1 ? source.name : "The union that it reads", count_of(today, "file"),
                       format_size(largest), count_of(subject.slots(), "slot")),
       .advice =
           fmt::format("Have the producer write {} of about {}, or a format that splits, such as Parquet "
                       "or bzip2. Text with the option multiLine never splits. A repartition after the read "
                       "does not speed up the read.",
                       count_of(files, "file"), format_size(total / files)),
       .fix = fmt::format("# In the job that writes this input:\n"
                          "df.repartition({}).write.option(\"compression\", \"gzip\").{}(path)",
                          files, format.value_or("format(source_format).save")),
       .assumes = "The same rows arrive in files of equal size, at no cost to this job.",
       .caution = bookmark_caution(&source, "files that are rewritten count as new, and are read again.")});
  std::set<std::uint32_t> actions;
  std::set<int> stages;
  for (const StepRun* run : scans) {
    actions.insert(run->action);
    stages.insert(run->stage);
    const double share = static_cast<double>(files) * (run->source->total_size() / total);
    proposal.edits.emplace_back(
        [id = run->scan()->source, own = std::max<std::int64_t>(1, std::llrint(share))](Draft& draft) {
          rewrite_files(draft, id, own);
        });
  }
  proposal.finding.stages.assign(stages.begin(), stages.end());
  proposal.at_stake = {};
  for (const std::uint32_t action : actions) proposal.at_stake += subject.actions[action].span;
  if (proposal.finding.stages.size() > 1)
    proposal.finding.evidence +=
        fmt::format(" They are read in {}.", recording::name_some("stage", proposal.finding.stages));
  return proposal;
}

/// A union's branches wait for each other, and every scan of a file gains when it is rewritten. So one fix
/// takes in all the files of a stage, and all the stages that read them.
std::vector<Proposal> unsplittable_files(const Subject& subject) {
  Scans left;
  for (const StepRun& run : subject.steps) {
    if (run.source_span && !run.source->splittable && !run.step->shape.coalesce) left.push_back(&run);
  }
  std::stable_sort(left.begin(), left.end(),
                   [](const StepRun* a, const StepRun* b) { return a->span > b->span; });
  // Positions in `left`. A scan leaves its name's list once a fix has taken it in.
  std::map<int, std::vector<std::size_t>> by_stage;
  std::map<std::string_view, std::vector<std::size_t>> by_name;
  for (std::size_t at = 0; at < left.size(); ++at) {
    by_stage[left[at]->stage].push_back(at);
    by_name[left[at]->source->name].push_back(at);
  }
  std::vector<bool> is_taken(left.size());
  std::vector<Proposal> proposals;
  for (std::size_t longest = 0; longest < left.size(); ++longest) {
    if (is_taken[longest]) continue;
    Scans stage;
    std::map<std::size_t, const StepRun*> taken;
    for (const std::size_t own : by_stage[left[longest]->stage]) {
      if (is_taken[own]) continue;
      stage.push_back(left[own]);
      std::erase_if(by_name[left[own]->source->name], [&](std::size_t other) {
        if (!is_same_size(*left[own], *left[other])) return false;
        is_taken[other] = true;
        return taken.emplace(other, left[other]).second;
      });
    }
    Scans scans;
    for (const auto& scan : taken) scans.push_back(scan.second);
    if (std::optional<Proposal> proposal = rewriting(subject, stage, scans))
      proposals.push_back(std::move(*proposal));
  }
  return proposals;
}

std::optional<Proposal> few_splits(const Subject& subject, const StepRun& run) {
  if (run.scan() == nullptr || !run.source->splittable || run.step->shape.coalesce ||
      !run.step->recorded.rule_fits || run.scan()->splitting != workload::Splitting::packed ||
      !leaves_slots_idle(subject, run)) {
    return std::nullopt;
  }
  const Bytes split = run.source->total_size() * run.growth / subject.slots();
  return about(subject, run,
               {.title = "A scan has too few splits",
                .evidence = fmt::format("It reads {} of {}. {}", format_size(run.read), run.source->name,
                                        slots_idle(subject, run)),
                .advice = "Lower the size of a split.",
                .assumes = "Every scan of the job is planned again with this setting."},
               {{"spark.sql.files.maxPartitionBytes", size_setting(split)}});
}

std::optional<Proposal> coalesce(const Subject& subject, const StepRun& run) {
  if (!run.step->shape.coalesce || !leaves_slots_idle(subject, run)) return std::nullopt;
  const int count = *run.step->shape.coalesce;
  return about(
      run,
      {.title = fmt::format("coalesce({}) narrows a whole stage", count),
       .evidence = fmt::format("coalesce adds no shuffle, so the reading and every step before it run in "
                               "those tasks too. {}",
                               slots_idle(subject, run)),
       .advice = "Drop the coalesce. If the number of files matters, merge them afterwards.",
       .fix = fmt::format("df.write.parquet(path)  # was df.coalesce({}).write", count),
       .assumes = "Readers of the output accept more files."},
      [id = run.step->id](Draft& draft) {
        workload::Step& step = draft.step(id);
        step.shape.coalesce.reset();
        even_out(step);
      });
}

std::optional<Proposal> jdbc_one_connection(const Subject& subject, const StepRun& run) {
  if (run.source == nullptr || run.source->kind != SourceKind::jdbc) return std::nullopt;
  const int tasks = std::min(subject.slots(), jdbc_connections);
  if (2 * run.tasks > tasks) return std::nullopt;
  return about(
      run,
      {.title = fmt::format("A database is read over {}", count_of(run.tasks, "connection")),
       .evidence = fmt::format("It reads {}. {}", run.source->name, slots_idle(subject, run)),
       .advice = "Read in parallel, split on an indexed column whose values are spread evenly.",
       .fix =
           run.source->dynamic_frame
               ? fmt::format("additional_options={{\"hashfield\": \"id\", \"hashpartitions\": \"{}\"}}",
                             tasks)
               : fmt::format("spark.read.jdbc(url, table, column=\"id\", lowerBound=low, upperBound=high,\n"
                             "                numPartitions={}, properties=properties)",
                             tasks),
       .assumes =
           run.step->cost.contention > 0
               ? fmt::format("{} readers are {:.1f} times as fast as today's, since the database is shared.",
                             tasks,
                             std::pow(tasks / static_cast<double>(run.tasks), 1 - run.step->cost.contention))
               : fmt::format("The database serves {} readers as fast as one, up to any limit that is known.",
                             tasks),
       .caution = fmt::format("It runs {} queries at once. Check that the database can take them.", tasks)},
      with_tasks(run, tasks));
}

std::optional<Proposal> dynamodb_splits(const Subject& subject, const StepRun& run) {
  if (run.source == nullptr || run.source->kind != SourceKind::dynamodb || run.scan() != nullptr ||
      !leaves_slots_idle(subject, run)) {
    return std::nullopt;
  }
  return about(run,
               {.title = "A DynamoDB scan has too few splits",
                .evidence = fmt::format("It reads {}. {}", run.source->name, slots_idle(subject, run)),
                .advice = "Give the scan one split for each slot.",
                .fix = fmt::format("connection_options[\"dynamodb.splits\"] = \"{}\"", subject.slots()),
                .assumes = "The table has the read capacity, up to any limit that the scenario states."},
               with_tasks(run, subject.slots()));
}

Proposal pinned_too_low(const Subject& subject, const StepRun& run) {
  Finding finding{.title = "A stage has too few tasks", .evidence = slots_idle(subject, run)};
  if (run.tasks == 1 && (run.runs(Does::window) || run.runs(Does::limit))) {
    finding.advice = "A window with no partitionBy, or a large limit, moves every row to one task.";
    finding.fix = "Window.partitionBy(\"day\").orderBy(\"ts\")  # any column that bounds the window";
    finding.assumes = "This step cannot be divided without changing its result, so there is no figure.";
    return about(run, std::move(finding));
  }
  finding.advice = "Raise the number of partitions that the script or the reader asks for.";
  finding.fix = repartitioning(run, subject.slots());
  finding.assumes = "The stage's work divides evenly.";
  return about(run, std::move(finding), with_tasks(run, subject.slots()));
}

std::optional<Proposal> pinned_partitions(const Subject& subject, const StepRun& run) {
  if (!leaves_slots_idle(subject, run) || run.step->shape.coalesce) return std::nullopt;
  const bool counted = run.step->rule<workload::TaskCount>() && run.step->shape.limits.empty() &&
                       (run.source == nullptr || run.source->kind == SourceKind::files ||
                        run.source->kind == SourceKind::generated);
  const bool repartitioned = run.shuffle() != nullptr && !run.shuffle()->follows_a_setting();
  if (!counted && !repartitioned) return std::nullopt;
  Proposal proposal = pinned_too_low(subject, run);
  if (counted && proposal.can_simulate()) {
    proposal.finding.assumes += " That is not so if it reads a file that cannot be split.";
  }
  return proposal;
}

std::optional<Proposal> few_shuffle_partitions(const Subject& subject, const StepRun& run) {
  const workload::ShuffleRead* shuffle = run.shuffle();
  if (shuffle == nullptr || !shuffle->follows_a_setting() || run.step->shape.coalesce ||
      !leaves_slots_idle(subject, run)) {
    return std::nullopt;
  }
  const spark::Settings& settings = subject.settings(run);
  const bool for_sql = shuffle->count == Count::shuffle_partitions;
  const int partitions = for_sql ? settings.shuffle_partitions : settings.default_parallelism;
  Finding finding{.title = "A shuffle has too few partitions",
                  .evidence = slots_idle(subject, run),
                  .assumes = "Every shuffle of the job is planned again with this setting."};
  if (partitions > run.tasks) {
    finding.advice =
        "AQE merged the partitions since they are small, yet each takes long. Stop it from merging.";
    return about(subject, run, std::move(finding),
                 {{"spark.sql.adaptive.coalescePartitions.enabled", "false"}});
  }
  finding.advice = "Use one partition for each slot, which is what Glue sets when nothing else does.";
  return about(subject, run, std::move(finding),
               {{for_sql ? "spark.sql.shuffle.partitions" : "spark.default.parallelism",
                 std::to_string(subject.slots())}});
}

std::optional<Proposal> fewer_partitions(const Subject& subject, const StepRun& run) {
  const workload::ShuffleRead* shuffle = run.shuffle();
  if (shuffle == nullptr || shuffle->local) return std::nullopt;
  const auto enough =
      static_cast<int>(whole_waves(subject, run.read / subject.settings(run).adaptive.advisory_size));
  if (run.tasks < 2 * std::int64_t{enough}) return std::nullopt;

  Finding finding{.title = "A shuffle has too many partitions",
                  .evidence = fmt::format("Each reads only {}.", format_size(run.read / run.tasks)),
                  .advice = "Use fewer, so that less time goes to scheduling, small blocks and small files.",
                  .fix = repartitioning(run, enough),
                  .assumes = "Each task's fixed cost is as fitted."};
  const char* key = shuffle->count == Count::shuffle_partitions ? "spark.sql.shuffle.partitions"
                                                                : "spark.default.parallelism";
  Proposal proposal = !shuffle->follows_a_setting()
                          ? about(run, std::move(finding), with_tasks(run, enough))
                          : about(subject, run, std::move(finding), {{key, std::to_string(enough)}});
  // Each file that it writes is committed.
  proposal.at_stake += run.step->sink ? subject.actions[run.action].commit : Duration{};

  return proposal;
}

/// Fewer partitions are larger ones. So they wait until memory is mended, in every stage that the change
/// reaches.
std::vector<Proposal> too_many_partitions(const Subject& subject) {
  std::set<Count> short_of_heap;
  for (const StepRun& run : subject.steps) {
    if (run.shuffle() != nullptr && is_short_of_heap(run) && run.span >= worth_changing(subject.today))
      short_of_heap.insert(run.shuffle()->count);
  }
  std::vector<Proposal> proposals;
  for (const StepRun& run : subject.steps) {
    if (run.shuffle() == nullptr || is_short_of_heap(run) ||
        (run.shuffle()->follows_a_setting() && short_of_heap.contains(run.shuffle()->count)))
      continue;
    if (std::optional<Proposal> proposal = own_code<fewer_partitions>(subject, run))
      proposals.push_back(std::move(*proposal));
  }
  return proposals;
}

constexpr std::array rules{
    Rule{"unsplittable_files", FindingKind::parallelism, unsplittable_files},
    Rule{"few_splits", FindingKind::parallelism, each_step<few_splits>},
    Rule{"coalesce", FindingKind::parallelism, each_step<own_code<coalesce>>},
    Rule{"jdbc_one_connection", FindingKind::parallelism, each_step<jdbc_one_connection>},
    Rule{"dynamodb_splits", FindingKind::parallelism, each_step<dynamodb_splits>},
    Rule{"pinned_partitions", FindingKind::parallelism, each_step<own_code<pinned_partitions>>},
    Rule{"few_shuffle_partitions", FindingKind::parallelism, each_step<few_shuffle_partitions>},
    Rule{"too_many_partitions", FindingKind::parallelism, too_many_partitions},
};

}  // namespace

std::span<const Rule> parallelism_rules() { return rules; }

}  // namespace gluesim::whatif::findings
