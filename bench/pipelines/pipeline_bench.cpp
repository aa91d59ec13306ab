// Times the pipeline search on seeded pipelines of 20 jobs with 30 sizes each, and compares its picks with
// those of the same search given 20 times the steps.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "models/whatif/pipeline/search.h"

namespace {

using namespace gluesim;
using namespace gluesim::whatif;

constexpr std::size_t jobs = 20, sizes = 30;
constexpr unsigned seeds = 6;

bool waits_for(std::string_view shape, std::size_t job, std::size_t earlier, std::mt19937& random) {
  if (shape == "chain") return earlier + 1 == job;
  if (shape == "fan") return earlier == 0 || job + 1 == jobs;
  if (shape == "layers") return earlier / 5 + 1 == job / 5 && random() % 2 == 0;
  return random() % jobs < 3;
}

void measure(std::string_view shape, std::optional<double> quota) {
  double slowest = 0, worst_excess = 0, widest_gap = 0;
  int proved = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::vector<std::size_t>> after(jobs);
    SizeOptions options(jobs);
    std::vector<JobSize> today;
    for (std::size_t job = 0; job < jobs; ++job) {
      for (std::size_t earlier = 0; earlier < job; ++earlier) {
        if (waits_for(shape, job, earlier, random)) after[job].push_back(earlier);
      }
      const double serial = 60 + random() % 300, parallel = 1000 + random() % 30000;
      for (double dpu = 2; options[job].size() < sizes; dpu += 2) {
        const double seconds = serial + parallel / (dpu - 1);
        options[job].push_back({from_seconds(seconds), {0.44 * seconds * dpu / 3600}, dpu});
      }
      today.push_back(options[job][sizes / 2]);
    }
    const Timetable timetable(after, quota);
    const Duration deadline = timetable.end(today);
    const auto start = std::chrono::steady_clock::now();
    const SizeChoice choice = cheapest_sizes(timetable, options, deadline);
    slowest = std::max(slowest, Seconds(std::chrono::steady_clock::now() - start).count());
    const SizeChoice longer = choice.proved ? choice : cheapest_sizes(timetable, options, deadline, 20);
    proved += choice.proved ? 1 : 0;
    worst_excess = std::max(worst_excess, choice.picks ? choice.cost.dollars / longer.cost.dollars - 1 : 1);
    widest_gap = std::max(widest_gap, choice.cost.dollars / choice.least_possible.dollars - 1);
  }
  fmt::print(
      "{:7} {:9} slowest {:.3f} s, {} of {} proved, at most {:.2f}% over the longer search and {:.2f}% over "
      "the bound\n",
      shape, quota ? "quota 80" : "no quota", slowest, proved, seeds, 100 * worst_excess, 100 * widest_gap);
}

}  // namespace

int main() {
  for (const std::string_view shape : {"chain", "fan", "layers", "random"}) {
    measure(shape, std::nullopt);
    measure(shape, 80);
  }
}
