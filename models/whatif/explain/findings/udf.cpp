#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "models/base/quantities.h"
#include "models/whatif/explain/findings/rules.h"

namespace gluesim::whatif::findings {
namespace {

/// One trivial function's time, over the built-in's (AWS Prescriptive Guidance, "Optimize user-defined
/// functions").
constexpr double row_udf_slowdown = 37;
constexpr double pandas_udf_slowdown = 6.8;

std::optional<Proposal> without_python(const StepRun& run, double slowdown, Finding finding) {
  const double records = run.step->read.records * run.growth;
  const Seconds in_python = run.step->cost.udf_per_record * records;
  if (in_python <= Seconds{} || run.times.total <= Duration{}) return std::nullopt;
  finding.evidence = fmt::format("About {} of their time goes to {} in Python.",
                                 format_percent(std::min(1.0, in_python / run.times.total)),
                                 count_of(std::llrint(records), "row"));
  finding.assumes =
      fmt::format("Built-in functions do the same {:g} times as fast.{}", slowdown,
                  run.step->recorded.samples.empty()
                      ? ""
                      : " A log does not time Python apart from other waiting, so its share is an estimate.");
  return about(run, std::move(finding), [id = run.step->id, slowdown](Draft& draft) {
    draft.step(id).cost.udf_per_record /= slowdown;
  });
}

std::optional<Proposal> python_udf(const Subject& /*subject*/, const StepRun& run) {
  if (!run.runs(Does::row_udf) && (run.runs(Does::pandas) || run.runs(Does::python_rdd))) return std::nullopt;
  return without_python(
      run, row_udf_slowdown,
      {.title = "A Python UDF handles one row at a time",
       .advice = "Use Spark's built-in functions. Where none fits, a pandas_udf gains most of it.",
       .fix = "df = df.withColumn(\"out\", F.substring(\"text\", 1, 3))  # was my_udf(\"text\")"});
}

std::optional<Proposal> pandas_udf(const Subject& /*subject*/, const StepRun& run) {
  if (!run.runs(Does::pandas) || run.runs(Does::row_udf)) return std::nullopt;
  return without_python(
      run, pandas_udf_slowdown,
      {.title = "A pandas UDF sends every row to Python",
       .advice = "Use Spark's built-in functions, if they can say the same.",
       .fix = "df = df.withColumn(\"out\", F.col(\"a\") + F.col(\"b\"))  # was my_udf(\"a\", \"b\")"});
}

std::optional<Proposal> python_map(const Subject& subject, const StepRun& run) {
  if (!run.runs(Does::python_rdd) || run.runs(Does::pandas) || run.runs(Does::row_udf)) return std::nullopt;
  if (subject.first_frame == nullptr) {
    return without_python(run, row_udf_slowdown,
                          {.title = "RDD functions run every row through Python",
                           .advice = "Say the same with DataFrame functions, which stay in the JVM.",
                           .fix = "df = df.where(\"amount > 0\").groupBy(\"key\").count()"
                                  "  # was rdd.filter().map().reduceByKey()"});
  }
  return without_python(
      run, row_udf_slowdown,
      {.title = "Map or Filter runs every record of a DynamicFrame through Python",
       .advice = "Say the same with DataFrame functions, which stay in the JVM.",
       .fix = "df = frame.toDF().where(\"amount > 0\")  # was Filter.apply(frame, f=...)\n"
              "frame = DynamicFrame.fromDF(df, glueContext, \"filtered\")",
       .caution = bookmark_caution(subject.first_frame,
                                   "convert after the read, as here. spark.read ignores them.")});
}

constexpr std::array rules{
    Rule{"python_udf", FindingKind::udf, each_step<python_udf>},
    Rule{"pandas_udf", FindingKind::udf, each_step<pandas_udf>},
    Rule{"python_map", FindingKind::udf, each_step<python_map>},
};

}  // namespace

std::span<const Rule> udf_rules() { return rules; }

}  // namespace gluesim::whatif::findings
