#pragma once

#include "models/base/pieces.h"
#include "models/whatif/predict.h"

/// A simulated run, in other tools' formats. The prediction must have its detail.
namespace gluesim::answers {

/// Chrome's trace event JSON, which Perfetto opens: a process for each executor and a track for each slot.
void write_perfetto_trace(const workload::Workload& job, const whatif::Prediction& prediction,
                          const WritePiece& write);

/// A plain Spark event log. Its clock starts at a fixed date, so that the same run gives the same bytes.
void write_event_log(const workload::Workload& job, const whatif::Prediction& prediction,
                     const WritePiece& write);

/// Glue's CloudWatch series, with a row for every 30 seconds.
void write_cloudwatch_csv(const workload::Workload& job, const whatif::Prediction& prediction,
                          const WritePiece& write);

}  // namespace gluesim::answers
