#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "models/answers/exports/exports.h"
#include "models/answers/exports/text_writer.h"
#include "models/base/json_value.h"
#include "models/whatif/explain/timeline.h"

namespace gluesim::answers {
namespace {

/// Executors are the processes after these.
enum Process : std::uint8_t { driver = 1, stages = 2, first_executor = 3 };

/// Events are formatted by hand, since a tree of a million of them would take ten times the memory.
class Trace {
 public:
  explicit Trace(const WritePiece& write) : text_(write) {}

  void name_process(std::size_t process, const std::string& name) {
    add(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})", process,
        JsonValue(name).dump_compact());
  }
  void name_track(std::size_t process, std::size_t track, std::string_view kind) {
    add(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"{} {}"}}}})", process,
        thread(process, track), kind, track + 1);
  }
  void slice(std::size_t process, std::size_t track, std::string_view quoted_name, Time from, Time to,
             std::string_view arguments = "") {
    add(R"({{"ph":"X","name":{},"pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})", quoted_name, process,
        thread(process, track), from.count(), (to - from).count(), arguments);
  }
  void finish() {
    text_.add("\n]}\n");
    text_.flush();
  }

 private:
  /// Perfetto expects a thread's id to be unique across processes.
  static std::size_t thread(std::size_t process, std::size_t track) { return process * 10'000 + track; }

  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    text_.add(std::exchange(begun_, true) ? ",\n" : "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n");
    text_.format(format, std::forward<Values>(values)...);
  }

  TextWriter text_;
  bool begun_ = false;
};

struct Span {
  Time from{}, to{};
  std::size_t stage = 0;
};

template <class T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

/// Slices on one track must not overlap, so each span takes the first track that is free.
void add_spans(Trace& trace, Process process, std::vector<Span> spans,
               const std::vector<std::string>& names) {
  std::stable_sort(spans.begin(), spans.end(), [](const Span& a, const Span& b) { return a.from < b.from; });
  LeastFirst<std::pair<Time, std::size_t>> busy;  // Until when, and which track.
  LeastFirst<std::size_t> free;
  for (const Span& span : spans) {
    for (; !busy.empty() && busy.top().first <= span.from; busy.pop()) free.push(busy.top().second);
    if (free.empty()) {
      free.push(busy.size());
      trace.name_track(process, busy.size(), "lane");
    }
    const std::size_t track = free.top();
    free.pop();
    busy.emplace(span.to, track);
    trace.slice(process, track, names[span.stage], span.from, span.to);
  }
}

}  // namespace

void write_perfetto_trace(const workload::Workload& job, const whatif::Prediction& prediction,
                          const WritePiece& write) {
  const whatif::Timeline timeline = whatif::simulated_timeline(prediction);
  Trace trace(write);
  trace.name_process(
      driver, fmt::format("driver of {}, simulated on {}", job.name, glue::describe(prediction.cluster)));
  trace.name_process(stages, "stages");

  std::vector<std::string> names;
  std::vector<Span> driver_spans, stage_spans;
  for (const whatif::Timeline::Stage& stage : timeline.stages) {
    const Duration driver_work = prediction.detail->plan.graph.stages[names.size()].driver_work;
    if (driver_work > Duration{})
      driver_spans.push_back({stage.submitted - driver_work, stage.submitted, names.size()});
    if (stage.tasks > 0) stage_spans.push_back({stage.submitted, stage.end, names.size()});
    names.push_back(
        JsonValue(stage.tasks > 0 ? fmt::format("stage {}: {}", stage.id, stage.name) : stage.name)
            .dump_compact());
  }
  add_spans(trace, driver, std::move(driver_spans), names);
  add_spans(trace, stages, std::move(stage_spans), names);

  for (std::size_t executor = 0; executor < timeline.executors.size(); ++executor) {
    trace.name_process(first_executor + executor, fmt::format("executor {}", executor + 1));
    for (int slot = 0; slot < timeline.executors[executor].slots; ++slot) {
      trace.name_track(first_executor + executor, static_cast<std::size_t>(slot), "slot");
    }
  }
  for (const sim::Attempt& attempt : timeline.attempts) {
    const sim::TaskIndex task = attempt.task - prediction.detail->plan.graph.stages[attempt.stage].first_task;
    trace.slice(first_executor + attempt.executor, attempt.slot, names[attempt.stage], attempt.launch,
                attempt.finish,
                fmt::format(R"("task":{},"succeeded":{})", task, attempt.end == sim::AttemptEnd::succeeded));
  }
  trace.finish();
}

}  // namespace gluesim::answers
