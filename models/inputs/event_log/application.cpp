#include "models/inputs/event_log/application.h"

#include <algorithm>
#include <utility>

#include "models/base/quantities.h"
#include "models/inputs/event_log/line_parser.h"
#include "models/inputs/event_log/task_order.h"

namespace gluesim::inputs::events {
namespace {

constexpr std::size_t kept_task_errors = 5;
/// Plans wait unparsed up to this size in all, which only huge ones or lost end events reach.
constexpr std::size_t most_waiting_plan_bytes = 16 << 20;

/// At least the largest of a task's amounts, so that a bound on its sum bounds every sum of theirs.
double magnitude(const TaskMetrics& metrics) {
  return (metrics.input + metrics.shuffle_read + metrics.shuffle_written + metrics.output + metrics.result +
          metrics.memory_spilled + metrics.disk_spilled + metrics.peak_memory)
             .real() +
         static_cast<double>(metrics.input_records + metrics.shuffle_read_records + metrics.output_records +
                             metrics.shuffle_written_records + metrics.shuffle_blocks +
                             (metrics.deserialize + metrics.run + metrics.cpu + metrics.gc +
                              metrics.fetch_wait + metrics.shuffle_write_time)
                                 .count());
}

}  // namespace

void check_task_count(std::int64_t count) {
  if (count <= limits::tasks) return;
  throw UnreadableLog(fmt::format("it has more than {} tasks, which is the limit; use a run on less data",
                                  format_count(limits::tasks)));
}

struct EventVisitor {
  Application& app;
  const Part& part;

  StageRecord& stage_record(int id, int attempt) const {
    StageRecord& record = app.stages[std::int64_t{id} << 32 | attempt];
    record.stage.id = id;
    record.stage.attempt = attempt;
    return record;
  }

  void operator()(LogStart& start) const {
    app.spark_version = std::move(start.spark_version);
    if (start.rollover) app.rollovers.insert(*start.rollover);
    app.log_started |= start.rollover.value_or(0) == 0;
  }

  /// Spark logs its environment again whenever a jar is added. The first has the start-up values.
  void operator()(Environment& environment) const {
    if (app.settings && app.settings_part_ <= part.order) return;
    app.settings = std::move(environment.settings);
    app.settings_part_ = part.order;
  }

  void operator()(ApplicationStart& start) const { app.start = std::move(start); }
  void operator()(ApplicationEnd& end) const { app.end = end; }
  void operator()(StreamingQuery& /*unused*/) const { app.streaming = true; }

  void operator()(ExecutorAdded& added) const {
    ExecutorRecord& executor = app.executors[added.id];
    executor.added = std::min(executor.added.value_or(added.time), added.time);
    executor.cores = added.cores;
  }

  /// A cluster manager can report one loss twice, the second time when it cleans up.
  void operator()(ExecutorRemoved& removed) const {
    ExecutorRecord& executor = app.executors[removed.id];
    if (executor.removed && *executor.removed <= removed.time) return;
    executor.removed = removed.time;
    executor.removal_reason = std::move(removed.reason);
  }

  void operator()(StorageAdded& added) const {
    if (!added.on_driver || app.storage_memory == Bytes()) app.storage_memory = added.memory;
  }

  void operator()(HeapSample& sample) const {
    Bytes& peak = app.executors[sample.executor].peak_heap;
    peak = std::max(peak, sample.heap);
  }

  void operator()(JobStart& start) const {
    JobRecord& job = app.jobs[start.id];
    job.settings = app.setting_sets.position(std::exchange(start.settings, SettingLines()));
    job.start = std::move(start);
  }

  void operator()(JobEnd& end) const {
    JobRecord& job = app.jobs[end.id];
    if (!job.end) job.end = std::move(end);
  }

  void operator()(StageInfo& info) const {
    StageRecord& record = stage_record(info.stage.id, info.stage.attempt);
    if (info.submitted) record.submitted = info.submitted;
    for (const Accumulated& total : info.accumulated) {
      // A submission can be logged late, with what its tasks have added by then.
      if (info.stage.completed)
        app.accumulations.push_back({total.id, total.value, info.stage.id, total.name});
    }
    if (record.stage.completed && !info.stage.completed) return;
    check_task_count(app.declared_tasks_ += info.stage.task_count - record.stage.task_count);
    info.stage.tasks = std::move(record.stage.tasks);
    info.stage.task_errors = std::move(record.stage.task_errors);
    record.stage = std::move(info.stage);
    record.described = true;
    std::string(info.unparsed).swap(record.submission);
    // Now they are in the cache, and other threads are still parsing.
    if (record.stage.completed) order_tasks(record.stage.tasks);
  }

  void operator()(TaskEnded& ended) const {
    check_task_count(std::max<std::int64_t>(++app.ended_tasks_, ended.task.index));
    app.metrics_total_ += magnitude(ended.task.metrics());
    if (app.metrics_total_ > 4e18) {
      throw UnreadableLog("its tasks' metrics are too large to be real; copy the log again");
    }
    app.first_launch = std::min(app.first_launch, ended.task.launch);
    app.last_finish = std::max(app.last_finish, ended.task.finish);
    ended.task.executor = app.executors.position(ended.executor);
    Bytes& peak = app.executors.all[ended.task.executor].peak_heap;
    peak = std::max(peak, ended.heap);

    Stage& stage = stage_record(ended.stage_id, ended.stage_attempt).stage;
    if (stage.tasks.size() == stage.tasks.capacity()) {
      // Room for the declared tasks, and then for a few retries at a time rather than as many again.
      stage.tasks.reserve(std::max<std::size_t>(stage.task_count, stage.tasks.size() * 5 / 4 + 1));
    }
    stage.tasks.push_back(std::move(ended.task));
    std::vector<std::string>& errors = stage.task_errors;
    if (!ended.error.empty() && errors.size() < kept_task_errors &&
        std::find(errors.begin(), errors.end(), ended.error) == errors.end()) {
      errors.push_back(std::move(ended.error));
    }
  }

  void operator()(ExecutionStart& start) const {
    ExecutionRecord& execution = app.executions[start.id];
    execution.start = std::move(start);
  }

  void operator()(PlanText& plan) const {
    ExecutionRecord& execution = app.executions[plan.execution_id];
    if (execution.plan_part && (!plan.update || part.order < *execution.plan_part)) return;
    if (plan.update) execution.plan_part = part.order;
    app.waiting_plan_bytes_ -= execution.plan_text.size();
    execution.plan_text.clear();
    if (plan.json.size() > most_waiting_plan_bytes) return app.parse_plan(execution, plan.json);
    execution.plan_text.reserve(plan.json.size() + PlanParser::padding);
    execution.plan_text.append(plan.json).append(PlanParser::padding, ' ');
    app.waiting_plan_bytes_ += execution.plan_text.size();
    if (app.waiting_plan_bytes_ > most_waiting_plan_bytes) app.settle_plans();
  }

  void operator()(DriverUpdates& updates) const {
    ++app.driver_updates_;
    for (const Accumulated& update : updates.accumulated) {
      app.accumulations.push_back({update.id, update.value, -app.driver_updates_});
    }
  }

  void operator()(ExecutionEnd& end) const {
    ExecutionRecord& execution = app.executions[end.id];
    execution.end = std::move(end);
    app.settle_plan(execution);
  }

  void operator()(DamagedLine& damaged) const {
    if (app.damage.lines == 0) {
      app.damage.first_line =
          fmt::format("line {}{}{}", damaged.line, part.name.empty() ? "" : " of ", part.name);
    }
    if (++app.damage.lines > limits::damaged_lines) {
      throw UnreadableLog(fmt::format(
          "more than {} lines are not Spark events, from {} on; give the log as Spark wrote it, one a line",
          format_count(limits::damaged_lines), app.damage.first_line));
    }
  }

  void operator()(Cut& cut) const {
    if (!cut.in_application_end) app.damage.cut_parts.insert(part.order);
  }
};

void Application::add(Event& event, const Part& part) {
  if (!std::holds_alternative<DamagedLine>(event) && !std::holds_alternative<Cut>(event)) ++event_count;
  std::visit(EventVisitor{*this, part}, event);
}

void Application::settle_stages() {
  LineParser parser;
  for (StageRecord& record : stages.all) {
    if (record.submission.empty()) continue;
    std::string line = std::exchange(record.submission, std::string());
    const std::size_t size = line.size();
    line.append(LineParser::padding, ' ');
    // Without its line break, it is parsed whole.
    std::vector<Event> events;
    parser.parse({line.data(), size}, events);
    auto* info = std::get_if<StageInfo>(&events.front());
    if (info != nullptr && info->stage.id == record.stage.id && info->stage.attempt == record.stage.attempt) {
      EventVisitor{*this, Part()}(*info);
    }
  }
}

void Application::settle_plans() {
  for (ExecutionRecord& execution : executions.all) settle_plan(execution);
}

void Application::settle_plan(ExecutionRecord& execution) {
  if (execution.plan_text.empty()) return;
  const std::string text = std::exchange(execution.plan_text, std::string());
  waiting_plan_bytes_ -= text.size();
  parse_plan(execution, std::string_view(text).substr(0, text.size() - PlanParser::padding));
}

void Application::parse_plan(ExecutionRecord& execution, std::string_view json) {
  std::optional<Plan> plan = plan_parser.parse(json);
  if (!plan) ++damage.plans;
  execution.plan = std::move(plan).value_or(Plan());
}

}  // namespace gluesim::inputs::events
