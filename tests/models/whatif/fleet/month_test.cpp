#include "tests/models/whatif/fleet/account.h"

namespace gluesim::testing {
namespace {

using ::testing::HasSubstr;

class FleetMonth : public Account {
 protected:
  /// Of a nightly run of this length on ten workers.
  static double month_of(double seconds) { return days_per_month * seconds * 10 * per_worker_second; }
  static double month(const JsonNode& answer, std::string_view name) {
    return number_at(job(answer, name), "usd_per_month");
  }
};

TEST_F(FleetMonth, OneWrongDateMovesNoJobsMonth) {
  add_job("plain");
  add_job("ahead", [](RunSample& run) {
    if (run.number == 30) run.number = 20'000;
  });
  add_job("behind", [](RunSample& run) {
    if (run.number == 30) run.number = -2000;
  });
  const JsonNode answer = audit();
  for (const char* name : {"plain", "ahead", "behind"})
    EXPECT_NEAR(month(answer, name) / month_of(600), 1, 0.01) << name;
  EXPECT_THAT(job(answer, "ahead").dump(), HasSubstr("check its date"));
  EXPECT_NEAR(number_at(JsonNode::parse(run_gluesim({"sweep", folder / "all/ahead/runs.json", "--deadline",
                                                     "1h", "--format", "json"})
                                            .output,
                                        "sweep"),
                        "runs_per_month"),
              days_per_month, 0.1);
}

TEST_F(FleetMonth, RunsThatAreAlwaysFarApartAreBelieved) {
  std::vector<RunSample> runs;
  for (int night = 1; night < 700; night += 120) runs.push_back({.number = night});
  folder.write("all/runs.json", runs_json(runs));
  EXPECT_NEAR(month(audit(), "nightly"), month_of(600) / 120, 0.001);
}

TEST_F(FleetMonth, ItIsAtTodaysLevelOfATrendOrALastingStep) {
  add_job("grows", [](RunSample& run) { run.seconds = 600 + 10 * run.number + (run.number % 3 - 1) * 15; });
  add_job("shrinks", [](RunSample& run) { run.seconds = 1200 - 10 * run.number; });
  add_job("stepped", [](RunSample& run) { run.seconds = run.number > 35 ? 1200 : 600; });
  add_job("month-end", [](RunSample& run) { run.seconds = run.number > 54 ? 1200 : 600; });
  add_job("under-the-minimum", [](RunSample& run) { run.seconds = 10 + run.number / 2; });
  const JsonNode answer = audit();
  for (const auto& [name, seconds] : {std::pair("grows", 1200),
                                      {"shrinks", 600},
                                      {"stepped", 1200},
                                      {"month-end", 660},
                                      {"under-the-minimum", 60}})
    EXPECT_NEAR(month(answer, name) / month_of(seconds), 1, 0.02) << name;
}

TEST_F(FleetMonth, WasteThatHasEndedIsBilledButIsNotInTheMonth) {
  add_job("mended");
  std::vector<RunSample> failed;
  for (int night = 1; night <= 20; ++night) failed.push_back({night, 10, 600, "FAILED", "mended"});
  folder.write("all/mended/failed.json", replaced(runs_json(failed), "jr_", "jr_f"));
  add_job("lowered", [](RunSample& run) {
    if (run.number == 10) run = {run.number, 10, 172'800, "TIMEOUT", run.job, run.more};
    if (run.number > 10) run.more = R"(, "Timeout": 20)";
  });
  const JsonNode answer = audit();
  EXPECT_NEAR(month(answer, "mended") / month_of(600), 1, 0.02);
  EXPECT_NEAR(month(answer, "lowered") / month_of(610), 1, 0.01);
  const std::string policy =
      folder.write("policy.json", R"({"version": 1, "jobs": [{"match": "*", "leave_alone": true}]})");
  EXPECT_EQ(number_at(audit({"--policy", policy}), "usd_per_month"), number_at(answer, "usd_per_month"));
}

}  // namespace
}  // namespace gluesim::testing
