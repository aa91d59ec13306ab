#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/fit/structure/file_sizes.h"
#include "models/fit/structure/step_evidence.h"
#include "models/workload/workload.h"

namespace gluesim::fit {

/// Gives steps that read no shuffle and no cache their source and partitioning rule.
class ScanRules {
 public:
  ScanRules(const QueryPlans& plans, std::vector<workload::Source>& sources)
      : plans_(plans), sources_(sources) {}

  void apply(const StepEvidence& evidence, workload::Step& step);

 private:
  /// False where the log has too little for the rule. The source is then only named.
  bool binned_scan(const StepEvidence& evidence, workload::Source& source, workload::Step& step);
  void packed_scan(const StepEvidence& evidence, workload::Source source, workload::Step& step);
  void split_scan(const StepEvidence& evidence, workload::Source source, workload::Step& step);
  workload::SourceId add(workload::Source source);

  struct Recovered {
    ScanEvidence evidence;
    Bytes split;
    workload::FileScan scan;
  };

  const QueryPlans& plans_;
  std::vector<workload::Source>& sources_;
  std::map<Bytes, Recovered> recovered_;  ///< By total size, since jobs scan one table many times.
};

/// Marks the sources that stay the same size when the data grows. The steps must have their costs.
/// In a sample even a large table is broadcast, so only their sizes tell.
void mark_lookup_tables(workload::Workload& workload, bool by_size_alone = false);

}  // namespace gluesim::fit
