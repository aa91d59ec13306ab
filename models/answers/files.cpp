#include <array>
#include <utility>

#include "models/answers/exports/anonymize.h"
#include "models/answers/exports/exports.h"
#include "models/answers/questions.h"
#include "models/inputs/scenario/scenario_file.h"

namespace gluesim::answers {
namespace {

struct Target {
  std::string_view name;
  void (*write)(const workload::Workload&, const whatif::Prediction&, const WritePiece&);
};

constexpr std::array targets{Target{"perfetto", write_perfetto_trace}, Target{"event-log", write_event_log},
                             Target{"cloudwatch", write_cloudwatch_csv}};

}  // namespace

std::vector<std::string> export_targets() {
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const Target& target : targets) names.emplace_back(target.name);
  return names;
}

LongFile export_run(const whatif::LoadedJob& job, std::size_t target, const workload::Config& config,
                    const glue::Catalogue& catalogue) {
  whatif::Prediction run =
      whatif::predict(job.workload, config, {.range = false, .stages = false, .detail = true}, catalogue);
  if (run.partial) run.notes.add(Code::partial_export, *run.partial);
  if (!run.succeeds()) run.notes.add(Code::export_of_failure, run.verdict.cause);
  Notes notes = run.notes;
  return {[&job, write_run = targets.at(target).write, run = std::move(run)](const WritePiece& write) {
            write_run(job.workload, run, write);
          },
          std::move(notes)};
}

File import_scenario(const whatif::LoadedJob& job, bool anonymous, OptionSpelling spelling) {
  File file{inputs::to_scenario(anonymous ? anonymize(job.workload) : job.workload, spelling),
            job.workload.notes};
  if (job.workload.partial) file.notes.add(Code::partial_scenario, *job.workload.partial);
  return file;
}

}  // namespace gluesim::answers
