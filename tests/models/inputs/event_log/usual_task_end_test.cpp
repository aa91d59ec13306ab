#include <gtest/gtest.h>

#include <cctype>
#include <cstring>
#include <random>
#include <tuple>
#include <type_traits>

#include "models/base/text.h"
#include "models/inputs/event_log/line_parser.h"
#include "models/inputs/event_log/usual_task_end.h"
#include "models/platform/codecs.h"

namespace gluesim::inputs::events {
namespace {

/// The lines of a lab log that tell of a task's end.
std::vector<std::string> task_ends(const std::string& log) {
  ByteStream text = decompress(Codec::zstd, ByteStream::open("bench/lab/logs/" + log + ".zstd"));
  std::vector<std::string> lines;
  for (const std::string_view line : split(text.peek(4 << 20), '\n')) {
    if (line.starts_with(R"({"Event":"SparkListenerTaskEnd")") && line.ends_with("[]}}"))
      lines.emplace_back(line);
  }
  return lines;
}

/// A line without its line break goes to the JSON parser whole.
std::optional<TaskEnded> parsed_whole(std::string line) {
  const std::size_t size = line.size();
  line.append(LineParser::padding, ' ');
  std::vector<Event> events;
  LineParser().parse({line.data(), size}, events);
  const auto* ended = events.empty() ? nullptr : std::get_if<TaskEnded>(&events.front());
  return ended != nullptr ? std::optional(*ended) : std::nullopt;
}

bool are_same(const TaskEnded& a, const TaskEnded& b) {
  static_assert(std::has_unique_object_representations_v<TaskMetrics>);
  const auto facts = [](const TaskEnded& one) {
    const Task& task = one.task;
    return std::tie(one.stage_id, one.stage_attempt, one.executor, one.error, one.heap, task.launch,
                    task.finish, task.index, task.end, task.speculative, task.local);
  };
  const TaskMetrics first = a.task.metrics(), second = b.task.metrics();
  return facts(a) == facts(b) && std::memcmp(&first, &second, sizeof(TaskMetrics)) == 0;
}

TEST(UsualTaskEnd, KnowsTheLayoutOfEverySparkThatGlueRuns) {
  for (const std::string release : {"-spark3.1", "-spark3.3", "", "-spark4.1"}) {
    const std::vector<std::string> lines = task_ends("above_average/G.1Xx5" + release);
    ASSERT_GT(lines.size(), 20U) << release;
    for (const std::string& line : lines) {
      const std::optional<TaskEnded> quick = read_usual_task_end(line), whole = parsed_whole(line);
      ASSERT_TRUE(quick && whole && are_same(*quick, *whole)) << line;
    }
  }
}

TEST(UsualTaskEnd, AgreesWithTheJsonParserWhateverTheValues) {
  const std::string usual = task_ends("above_average/G.1Xx5").back();
  const std::size_t list = usual.find(R"("Accumulables":[)"), list_end = usual.find(R"(]},"Task Executor)");
  const std::string line = usual.substr(0, list) + R"("Accumulables":[)" + usual.substr(list_end);
  const std::vector<std::string> oddities{"-", "99999", "99999999999999", "e3", ".5", " ", "null"};
  std::mt19937 random(3);
  int accepted = 0;
  for (int round = 0; round < 400; ++round) {
    std::string changed;
    for (std::size_t at = 0; at < line.size(); ++at) {
      changed += line[at];
      if (line[at] != ':' || std::isdigit(static_cast<unsigned char>(line[at + 1])) == 0) continue;
      // Most metrics of a real task are zero, which would hide two that were swapped.
      if (line[at + 1] == '0') changed += std::to_string(1 + random() % 999);
      if (random() % 100 == 0) changed += oddities[random() % oddities.size()];
    }
    const std::optional<TaskEnded> quick = read_usual_task_end(changed), whole = parsed_whole(changed);
    ASSERT_TRUE(!quick || (whole && are_same(*quick, *whole))) << changed;
    accepted += quick ? 1 : 0;
  }
  EXPECT_GT(accepted, 200);
  for (std::size_t size = 0; size < line.size(); ++size) {
    const std::vector<char> cut(line.begin(), line.begin() + static_cast<std::ptrdiff_t>(size));
    EXPECT_FALSE(read_usual_task_end({cut.data(), cut.size()})) << size;
  }
}

}  // namespace

}  // namespace gluesim::inputs::events
