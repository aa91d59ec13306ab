#pragma once

#include "models/answers/answer.h"
#include "models/inputs/aws/fetch_account.h"
#include "models/inputs/survey.h"
#include "models/whatif/check/check.h"
#include "models/whatif/load.h"
#include "models/whatif/script_costs.h"
#include "models/whatif/sweep.h"

/// What a front end can ask. Each throws InputError, and each answer points into its arguments.
namespace gluesim::answers {

/// What the inputs of `predict` or `sweep` are.
struct Subject {
  std::vector<std::string> inputs;
  std::variant<whatif::LoadedJob, recording::Records, workload::Pipeline> evidence;
};

Subject load(const std::vector<std::string>& inputs, const glue::Catalogue& catalogue,
             const inputs::ReadOptions& options = {});

/// What `check` takes of it. Nothing for records alone.
std::optional<workload::Pipeline> pipeline_of(const Subject& subject);

/// See whatif::use_sample(). Only one job's logs or scenario can take a sample.
void use_sample(Subject& subject, const std::string& log, const glue::Catalogue& catalogue,
                const inputs::ReadOptions& options = {});

struct SweepRequest {
  whatif::SweepSpace space;
  whatif::Goal goal;
  whatif::SweepOptions options;
  bool details = false;  ///< The document has all, and need not fit a screen.
};

AnyAnswer predict(const Subject& subject, const workload::Config& config, const glue::Catalogue& catalogue);
AnyAnswer sweep(const Subject& subject, const SweepRequest& request, const glue::Catalogue& catalogue);
/// `baseline` is an earlier run to compare with, or null.
AnyAnswer explain(const whatif::LoadedJob& job, const whatif::LoadedJob* baseline,
                  const workload::Config& config, const glue::Catalogue& catalogue);
AnyAnswer backtest(const whatif::LoadedJob& job, const glue::Catalogue& catalogue);
AnyAnswer check(const whatif::CheckRequest& request, const glue::Catalogue& catalogue);
/// Of `place`, the region, the Glue version and the price count.
AnyAnswer workers(const workload::Config& place, const glue::Catalogue& catalogue);

struct InspectRequest {
  std::string input;
  bool lists_all = false;   ///< In the document, and not only the longest stages.
  bool checks_all = false;  ///< Finds the rule of every stage of a long run, as the JSON needs.
  inputs::ReadOptions options;
};

AnyAnswer inspect(const InspectRequest& request, const glue::Catalogue& catalogue);

struct FleetRequest {
  std::vector<std::string> inputs;  ///< One folder or S3 prefix, or the files of every shard.
  bool merges_shards = false;
  workload::Config config;            ///< The region, the price, the Glue version and the class count.
  whatif::Goal goal;                  ///< For each job's runs. It has no budget.
  std::optional<std::string> policy;  ///< Its file.
  bool details = false;               ///< The document has all, and need not fit a screen.
};

AnyAnswer fleet(const FleetRequest& request, const glue::Catalogue& catalogue);
/// What fleet_changes() can write.
std::vector<std::string> change_formats();
/// The safe changes and those that were asked for, for a person to review and apply.
File fleet_changes(const FleetRequest& request, std::size_t format, const glue::Catalogue& catalogue);
File fleet_shard(const FleetRequest& request, inputs::Shard shard);

struct FetchRequest {
  inputs::AwsCli aws;
  std::optional<std::string> job;  ///< Nothing for every job.
  inputs::RunChoice runs;
  std::string folder;
};

AnyAnswer fetch(const FetchRequest& request);

/// A pipeline file, where the first input defines a Glue workflow or a state machine. Each job's evidence is
/// looked for in the other inputs, which are folders, or else beside it. Paths lead there from `output`.
std::optional<File> import_pipeline(const std::vector<std::string>& inputs, const std::string& output,
                                    const glue::Catalogue& catalogue);
File import_scenario(const whatif::LoadedJob& job, bool anonymous, OptionSpelling spelling);

/// What export_run() can write.
std::vector<std::string> export_targets();
LongFile export_run(const whatif::LoadedJob& job, std::size_t target, const workload::Config& config,
                    const glue::Catalogue& catalogue);

}  // namespace gluesim::answers
