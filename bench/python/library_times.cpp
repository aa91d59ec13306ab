// The C++ library's side of measure.py. It prints the seconds that the work took.
//
//   library_times repeat LOG COUNT            predictions on a job that is loaded already
//   library_times QUESTION INPUT... [FLAG]    from the inputs to the answer's text

#include <fmt/core.h>

#include <chrono>
#include <string>
#include <vector>

#include "models/answers/questions.h"
#include "models/answers/report/report.h"
#include "models/inputs/aws/source_size.h"

namespace gluesim {
namespace {

using Clock = std::chrono::steady_clock;

std::string as_named(std::string_view name, std::string_view /*value*/) { return std::string(name); }

void write(const answers::AnyAnswer& answer) {
  answer->write_json(as_named, [](std::string_view /*piece*/) {});
}

/// Removes --NAME=VALUE from the end of the words.
std::optional<std::string> take(std::vector<std::string>& words, std::string_view flag) {
  if (!words.back().starts_with(flag)) return std::nullopt;
  std::string value = words.back().substr(flag.size());
  words.pop_back();
  return value;
}

void ask(const std::string& question, std::vector<std::string> inputs) {
  const glue::Catalogue& catalogue = glue::built_in_catalogue();
  const auto sample = take(inputs, "--sample="), cost = take(inputs, "--max-cost=");
  workload::Config config;
  if (const auto source = take(inputs, "--source="))
    config.source_sizes.insert(inputs::read_source_size(*source));
  take(inputs, "--to=");
  take(inputs, "--output=");
  if (question == "fleet") return write(answers::fleet({inputs}, catalogue));
  if (question == "inspect") return write(answers::inspect({inputs.front(), false, true}, catalogue));
  if (question == "check")
    return write(answers::check({inputs, {.max_cost = Usd{std::stod(cost.value_or(""))}}}, catalogue));

  answers::Subject subject = answers::load(inputs, catalogue);
  if (sample) answers::use_sample(subject, *sample, catalogue);
  if (question == "predict") return write(answers::predict(subject, config, catalogue));
  if (question == "sweep") return write(answers::sweep(subject, {}, catalogue));
  if (question == "report") return static_cast<void>(answers::report(subject, {}, catalogue));
  const auto& job = std::get<whatif::LoadedJob>(subject.evidence);
  if (question == "explain") return write(answers::explain(job, nullptr, config, catalogue));
  if (question == "backtest") return write(answers::backtest(job, catalogue));
  if (question == "import") return static_cast<void>(answers::import_scenario(job, false, as_named));
  if (question != "export") throw InputError("no question is named " + question);
  answers::export_run(job, 0, config, catalogue).write([](std::string_view /*piece*/) {});
}

double seconds_for(const std::vector<std::string>& words) {
  Clock::time_point start = Clock::now();
  if (words.at(0) == "repeat") {
    const whatif::LoadedJob job = whatif::load_job(std::vector{words.at(1)});
    const int count = std::stoi(words.at(2));
    start = Clock::now();
    for (int i = 0; i < count; ++i) whatif::predict(job.workload, {.workers = 2 + i % 20});
  } else {
    ask(words.at(0), {words.begin() + 1, words.end()});
  }
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace
}  // namespace gluesim

int main(int argc, char** argv) { fmt::print("{}\n", gluesim::seconds_for({argv + 1, argv + argc})); }
