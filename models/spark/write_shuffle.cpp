#include "models/spark/write_shuffle.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/base/quantities.h"
#include "models/spark/settings.h"

namespace gluesim::spark {
namespace {

using namespace workload;

bool shuffles_by_default(const Step& step) {
  return step.sink && step.sink->unshuffled_files_per_task && step.rule<ShuffleRead>() != nullptr;
}

/// Each mapper writes its own rows, and shuffles nothing.
void hand_to_mappers(const Step& writer, Sink sink, Action& action, Notes& notes) {
  sink.files.reset();
  sink.files_per_task = std::exchange(sink.unshuffled_files_per_task, std::nullopt).value_or(1);
  notes.add(Code::undistributed_by_version, sink.name);
  if (writer.rule<ShuffleRead>()->sides.front().keys == sink.files_per_task)
    notes.add(Code::file_in_every_partition, format_count(std::llrint(sink.files_per_task)), sink.name);
  for (Step& mapper : action.steps) {
    if (!reads_shuffle_of(writer, mapper.id)) continue;
    const Volume rows = std::exchange(mapper.shuffle, {}).volume;
    mapper.name += ", write " + sink.name;
    mapper.shape.operators.add("AppendData");
    mapper.sink = sink;
    mapper.sink->volume = {
        sink.volume.bytes * std::min(1.0, rows.bytes / std::max(Bytes(1), writer.read.bytes)), rows.records};
    mapper.cost.per_shuffle_written_byte = {};
    mapper.cost.per_output_byte = writer.cost.per_output_byte;
    mapper.cost.per_output_file = writer.cost.per_output_file;
  }
}

}  // namespace

bool shuffles_before_writes(std::string_view glue_version) {
  constexpr int first_to_shuffle = 5;
  return release_of(glue_version).major >= first_to_shuffle;
}

std::optional<Workload> without_write_shuffles(const Workload& job, Notes& notes) {
  std::optional<Workload> changed;
  for (std::size_t a = 0; a < job.actions.size(); ++a) {
    for (const Step& step : job.actions[a].steps) {
      if (!step.sink || !shuffles_by_default(step)) continue;
      if (!changed) changed = job;
      hand_to_mappers(step, *step.sink, changed->actions[a], notes);
    }
    if (changed) std::erase_if(changed->actions[a].steps, shuffles_by_default);
  }
  return changed;
}

Workload with_todays_writes(Workload job) {
  if (!shuffles_before_writes(overlay(job.baseline.config, job.changes).glue_version.value_or(""))) {
    if (Notes notes; auto changed = without_write_shuffles(job, notes)) {
      job = std::move(*changed);
      job.notes.add(notes);
    }
  }
  for (Step& step : steps_of(job)) {
    if (step.sink) step.sink->unshuffled_files_per_task.reset();
  }
  return job;
}

}  // namespace gluesim::spark
