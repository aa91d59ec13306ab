#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/whatif/explain/finding.h"
#include "models/whatif/explain/findings/draft.h"
#include "models/whatif/explain/findings/subject.h"

/// A rule is a function that proposes fixes, and a row in the table at the end of its file.
/// It need not judge whether a fix helps: the simulation does. Code to paste never holds a user's names.
namespace gluesim::whatif::findings {

/// Advice with no figure is given only on what takes this many times the least saving.
constexpr int unsimulated_margin = 3;

/// Assumed: a larger table is not worth the risk to the driver, which builds it at several times its size.
constexpr Bytes largest_broadcast = mib(512);

using Edit = std::function<void(Draft&)>;

/// A finding whose fix has not been simulated yet.
struct Proposal {
  Finding finding;
  Duration at_stake{};        ///< The most that the fix could save.
  workload::Properties conf;  ///< With `edits`, the fix. With neither, the finding gets no figure.
  std::vector<Edit> edits;
  bool always_shown = false;  ///< Without a figure, where the simulation finds no saving.
  Duration wasted{};          ///< Measured, and ranked as a saving where the fix has no figure.

  bool can_simulate() const { return !conf.empty() || !edits.empty(); }
};

struct Rule {
  std::string_view name;
  FindingKind kind;
  std::vector<Proposal> (*propose)(const Subject&);
};

/// Makes a rule of a function that looks at one step.
template <std::optional<Proposal> (*look_at)(const Subject&, const StepRun&)>
std::vector<Proposal> each_step(const Subject& subject) {
  std::vector<Proposal> proposals;
  for (const StepRun& run : subject.steps) {
    if (std::optional<Proposal> proposal = look_at(subject, run)) proposals.push_back(std::move(*proposal));
  }
  return proposals;
}

/// The same, for a fix to the step's own code. That rules out stages which a library made.
template <std::optional<Proposal> (*look_at)(const Subject&, const StepRun&)>
std::optional<Proposal> own_code(const Subject& subject, const StepRun& run) {
  std::optional<Proposal> proposal = look_at(subject, run);
  return proposal && proposal->conf.empty() && run.runs(Does::library) ? std::nullopt : proposal;
}

/// A proposal about one step, whose evidence is its tasks and then `finding.evidence`.
Proposal about(const StepRun& run, Finding finding, Edit edit = {});

/// A proposal about one step that changes settings, on the job or, where it pins them, in the script.
Proposal about(const Subject& subject, const StepRun& run, Finding finding, workload::Properties conf);

/// A proposal that changes the files of the step's source. The step must have a source_span.
Proposal about_source(const StepRun& run, Finding finding, Edit edit);

/// A power of two that is at least `size`, as Spark's settings spell it: "64m".
std::string size_setting(Bytes size);

/// The least multiple of the slots that is at least `tasks`.
std::int64_t whole_waves(const Subject& subject, double tasks);

/// A warning for a fix that reads or names a DynamicFrame's source differently. Empty for other sources.
std::string bookmark_caution(const workload::Source* source, std::string_view what_happens);

/// One of two spellings of RDD code: Python's if the step runs Python, and else Scala's.
std::string rdd_code(const StepRun& run, std::string python, std::string scala);

/// Code that gives the step this many tasks in place of today's, in the API that it uses.
std::string repartitioning(const StepRun& run, int tasks);

/// "csv" or "json", where the source's format, its name or another scan of it says so.
std::optional<std::string> text_format(const Subject& subject, const workload::Source& source);

/// The statement that compacts an Iceberg or Delta table. Nothing for other sources.
std::optional<std::string> compaction(const workload::Source& source);

/// Whether garbage collection takes so much of the step's time that its executors lack heap.
bool is_short_of_heap(const StepRun& run);

/// The least saving that is reported.
Duration worth_changing(const Prediction& today);

/// What every rule proposes that could be worth changing, most at stake first. Like proposals are merged.
std::vector<Proposal> propose_all(const Subject& subject);

std::span<const Rule> scan_rules();
std::span<const Rule> parallelism_rules();
std::span<const Rule> shuffle_rules();
std::span<const Rule> planning_rules();
std::span<const Rule> udf_rules();
std::span<const Rule> memory_rules();
std::span<const Rule> cache_rules();
std::span<const Rule> rdd_rules();
std::span<const Rule> driver_rules();
std::span<const Rule> table_rules();

}  // namespace gluesim::whatif::findings
