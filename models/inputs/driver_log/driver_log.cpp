#include "models/inputs/driver_log/driver_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "models/base/error.h"
#include "models/base/lists.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/inputs/driver_log/driver_messages.h"
#include "models/inputs/driver_log/driver_stages.h"
#include "models/platform/limits.h"

namespace gluesim::inputs {
namespace {

using std::chrono::milliseconds;
constexpr std::size_t longest_text = 300;
constexpr std::size_t most_task_errors = 5;
constexpr int most_cores = 1024;

/// A message's free text. Spark 4 can log JSON, where the next field follows a quote.
std::string free_text(std::string_view text) {
  return shorten(redact(trim(text.substr(0, std::min(text.find(R"(",")"), 8 * longest_text)))), longest_text);
}

std::string first_word(std::string_view text) {
  return free_text(text.substr(0, text.find_first_of(" ,;\t\"")));
}

TaskEnd end_of(std::string_view reason) {
  if (contains(reason, "FetchFailed")) return TaskEnd::fetch_failed;
  if (contains(reason, "ExecutorLostFailure")) return TaskEnd::executor_lost;
  return contains(reason, "TaskKilled") || contains(reason, "TaskCommitDenied") ? TaskEnd::killed
                                                                                : TaskEnd::failed;
}

/// Only the middle half of each task counts, since a slot's next task is logged before its last one's end.
int most_tasks_on_an_executor(const Recording& run) {
  std::vector<std::tuple<std::uint32_t, Time, int>> changes;
  for (const Stage& stage : run.stages) {
    for (const Task& task : stage.tasks) {
      const Duration quarter = (task.finish - task.launch) / 4;
      changes.emplace_back(task.executor, task.launch + quarter, 1);
      changes.emplace_back(task.executor, task.finish - quarter, -1);
    }
  }
  std::sort(changes.begin(), changes.end());
  int running = 0, most = 1;
  for (const auto& change : changes) most = std::max(most, running += std::get<int>(change));
  return most;
}

class DriverLogReader {
 public:
  DriverLogReader(const LogLines& log, const std::string& path) : log_(log), stages_(run_) {
    run_.path = path;
    run_.origin = Origin::driver_log;
    // What comes before the version is Glue's own start, which an event log does not cover either.
    const auto start = std::find_if(log.lines.begin(), log.lines.end(), [](const LogLine& line) {
      return parse_message(line).message == Message::version;
    });
    has_start_ = start != log.lines.end();
    run_.start_epoch_ms = has_start_ ? start->epoch_ms : log.first_epoch_ms;
    if (milliseconds(log.last_epoch_ms - run_.start_epoch_ms) > limits::run_time) {
      throw InputError(path + ": its times span more than a year; save the log stream of one run");
    }
  }

  Recording read() && {
    for (const LogLine& line : log_.lines) {
      now_ = std::max(now_, since_start(line.epoch_ms));
      const auto [message, match] = parse_message(line);
      on(message, match, line);
      check_count(std::max({run_.stages.size(), run_.jobs.size(), run_.executors.size()}), limits::records,
                  "stages, jobs or executors");
    }
    settle_executors();
    settle_ending();
    // One line can declare them, and a model fills in every task that is missing.
    std::size_t tasks = 0;
    for (const Stage& stage : run_.stages) tasks += stage.task_count;
    check_count(tasks, limits::tasks, "tasks");
    const auto coarse = std::count_if(log_.lines.begin(), log_.lines.end(),
                                      [](const LogLine& line) { return line.whole_seconds; });
    if (2 * coarse > std::ssize(log_.lines)) {
      run_.notes.add(Code::whole_second_times);
    }
    return std::move(run_);
  }

 private:
  struct RunningTask {
    Time launch{};
    std::uint32_t executor = 0;
    bool local = true;
  };

  void check_count(std::size_t count, std::size_t limit, std::string_view what) const {
    if (count <= limit) return;
    throw InputError(fmt::format("{}: it has more than {} {}, which is the limit; use a shorter run",
                                 run_.path, format_count(static_cast<std::int64_t>(limit)), what));
  }

  Time since_start(std::int64_t epoch_ms) const { return milliseconds(epoch_ms - run_.start_epoch_ms); }

  void on(Message message, const Match& match, const LogLine& line) {
    switch (message) {
      case Message::task_started:
        return start_task(match, line);
      case Message::task_finished:
        return finish_task(match, line);
      case Message::task_lost:
        return lose_task(match);
      case Message::task_set_added:
        stages_.attempt(match.number(0), match.number(1), now_).task_count = match.number(2);
        return;
      case Message::stage_submitted:
        return stages_.describe(match.number(1), match.text(0), match.text(2));
      case Message::stage_finished:
        return stages_.end(match.number(0), free_text(match.text(1)), {}, now_);
      case Message::stage_failed:
        return stages_.end(match.number(0), free_text(match.text(1)), free_text(match.text(3)), now_);
      case Message::job_started:
        return stages_.start_job(match.number(0), free_text(match.text(1)), now_);
      case Message::final_stage:
        return stages_.set_final_stage(match.number(1));
      case Message::final_parents:
        return stages_.set_final_parents(match.text(0));
      case Message::job_failed:
        return stages_.fail_job(match.number(0), free_text(match.text(1)), now_);
      case Message::shuffle_registered:
        return stages_.register_shuffle(match.number(2), match.number(0));
      case Message::shuffles_read:
        return stages_.expect_read_of(match.text(0));
      case Message::executor_added:
        executor(first_word(match.text(1)));
        return;
      case Message::executor_lost:
        return remove_executor(match.text(0), free_text(match.text(2)));
      case Message::executor_released:
        return remove_executor(match.text(0), "Executor killed by driver.");
      case Message::executors_idle:
        return note_idle_timeout(match.text(0));
      case Message::executors_requested:
        most_requested_ = std::max(most_requested_.value_or(0), match.number(0));
        return;
      case Message::resource_profile:
        return read_resource_profile(match.text(0));
      case Message::launcher:
        launcher_cores_ = match.number(0);
        if (const auto heap = Match::find(line.text, "spark.executor.memory=#g"))
          set_heap(fmt::format("{}g", heap->number(0)));
        return;
      case Message::version:
        if (run_.spark_version.empty()) run_.spark_version = first_word(match.text(0));
        return;
      case Message::application:
        return name_application(free_text(match.text(0).substr(0, match.text(0).find('"'))), line);
      case Message::script_failed:
        failed_ = true;
        return;
      case Message::stopping_with_code:
        failed_ = failed_ || match.number(0) != 0;
        [[fallthrough]];
      case Message::stopping:
        stopped_ = stopped_.value_or(now_);
        return;
    }
  }

  void name_application(std::string name, const LogLine& line) {
    // The same line may be there twice, from two log groups or from pages that overlap.
    if (!run_.app_name.empty() &&
        (name != run_.app_name || since_start(line.epoch_ms) > named_ + milliseconds(1000))) {
      throw InputError(fmt::format(
          "{}: it holds more than one Spark application, {} and {}; save the log stream of one run",
          run_.path, in_quotes(run_.app_name), in_quotes(name)));
    }
    run_.app_name = std::move(name);
    named_ = now_;
  }

  /// On Glue the driver has the same heap as an executor.
  void set_heap(const std::string& heap) {
    run_.settings["spark.executor.memory"] = run_.settings["spark.driver.memory"] = heap;
  }

  void read_resource_profile(std::string_view profile) {
    if (const auto cores = Match::find(profile, "name: cores, amount: #")) profile_cores_ = cores->number(0);
    if (const auto memory = Match::find(profile, "name: memory, amount: #")) {
      set_heap(fmt::format("{}m", memory->number(0)));
    }
    if (const auto cpus = Match::find(profile, "name: cpus, amount: #"); cpus && cpus->number(0) > 1) {
      run_.settings["spark.task.cpus"] = cpus->text(0);
    }
  }

  std::uint32_t executor(std::string_view id) {
    const auto [known, added] = executor_positions_.try_emplace(std::string(id), run_.executors.size());
    if (added) {
      run_.executors.push_back({.id = free_text(id), .added = now_});
      idle_since_.push_back(now_);
    }
    return known->second;
  }

  void remove_executor(std::string_view id, std::string reason) {
    const auto known = executor_positions_.find(std::string(id));
    if (known == executor_positions_.end() || stopped_) return;
    Executor& removed = run_.executors[known->second];
    if (removed.removed) return;
    removed.removed = now_;
    removed.removal_reason = std::move(reason);
  }

  /// The log does not print the timeout, but shows how long an executor had been idle when it struck.
  void note_idle_timeout(std::string_view ids) {
    for (const std::string_view id : split(ids, ',')) {
      const auto known = executor_positions_.find(std::string(id));
      if (known == executor_positions_.end()) continue;
      idle_timeout_ = std::min(idle_timeout_.value_or(Duration::max()), now_ - idle_since_[known->second]);
    }
  }

  void start_task(const Match& match, const LogLine& line) {
    const int id = match.number(4);
    if (ended_.contains(id) || running_.contains(id)) return;
    stages_.attempt(match.number(2), match.number(3), now_);
    const std::uint32_t position = executor(match.text(6));
    running_[id] = {.launch = now_,
                    .executor = position,
                    .local = !contains(line.text, "RACK_LOCAL") && !contains(line.text, ", ANY")};
  }

  /// Nothing for a task that has been counted already.
  std::optional<Task> end_task(const Match& match, std::optional<std::string_view> executor_id) {
    const int id = match.number(4);
    const auto started = running_.find(id);
    if ((started == running_.end() && !executor_id) || !ended_.insert(id).second) return std::nullopt;
    Task task{.launch = now_, .finish = now_, .index = static_cast<std::uint32_t>(match.number(0))};
    if (started == running_.end()) {
      task.executor = executor(*executor_id);
    } else {
      task.launch = started->second.launch;
      task.executor = started->second.executor;
      task.local = started->second.local;
      running_.erase(started);
    }
    idle_since_[task.executor] = now_;
    return task;
  }

  void finish_task(const Match& match, const LogLine& line) {
    std::optional<Task> task = end_task(match, match.text(7));
    if (!task) return;
    const Duration took = milliseconds(match.number(5));
    // Durations are exact even where times are whole seconds, so they move the clock within a second.
    if (line.whole_seconds) {
      now_ = std::max(now_, std::min(task->launch + took, since_start(line.epoch_ms / 1000 * 1000 + 999)));
    }
    Stage& stage = stages_.attempt(match.number(2), match.number(3), std::max(now_ - took, Time{}));
    task->launch = std::max({now_ - took, stage.submitted, run_.executors[task->executor].added});
    task->finish = now_;
    task->packed = recording::PackedMetrics({.run = task->finish - task->launch});
    stage.tasks.push_back(*task);
  }

  void lose_task(const Match& match) {
    std::optional<Task> task = end_task(match, std::nullopt);
    if (!task) return;
    task->end = end_of(match.text(6));
    Stage& stage = stages_.attempt(match.number(2), match.number(3), now_);
    stage.tasks.push_back(*task);
    std::vector<std::string>& errors = stage.task_errors;
    std::string error = free_text(match.text(6));
    if (errors.size() < most_task_errors) add_once(errors, std::move(error));
  }

  void settle_executors() {
    const std::optional<int> stated = profile_cores_ ? profile_cores_ : launcher_cores_;
    const int cores = stated ? std::clamp(*stated, 1, most_cores) : most_tasks_on_an_executor(run_);
    if (!stated) {
      run_.notes.add(Code::assumed_cores, cores);
    }
    for (Executor& executor : run_.executors) executor.cores = cores;
    run_.settings["spark.executor.cores"] = std::to_string(cores);
    if (!most_requested_ && !idle_timeout_) return;
    run_.settings["spark.dynamicAllocation.enabled"] = "true";
    if (most_requested_)
      run_.settings["spark.dynamicAllocation.maxExecutors"] = std::to_string(*most_requested_);
    if (idle_timeout_) {
      run_.settings["spark.dynamicAllocation.executorIdleTimeout"] =
          fmt::format("{}s", std::max(1LL, std::llrint(to_seconds(*idle_timeout_))));
    }
  }

  void settle_ending() {
    run_.end = stopped_.value_or(std::max(now_, since_start(log_.last_epoch_ms)));
    const DriverStages::Gaps gaps = stages_.settle();
    for (const Stage& stage : run_.stages) {
      for (const Task& task : stage.tasks) run_.end = std::max(run_.end, task.finish);
    }
    run_.jobs_missing =
        gaps.stages_without_job > 0 || (!has_start_ && !run_.jobs.empty() && run_.jobs.front().id > 0);
    if (!has_start_) run_.notes.add(Code::driver_log_has_no_start);
    if (gaps.stages_without_job > 0)
      run_.notes.add(Code::job_lines_missing, count_of(gaps.stages_without_job, "stage"));
    if (gaps.tasks > 0) run_.notes.add(Code::task_lines_missing, count_of(gaps.tasks, "task"));

    const bool all_ended =
        std::all_of(run_.jobs.begin(), run_.jobs.end(), [](const Job& job) { return job.ended; });
    if (failed_ || (!run_.jobs.empty() && run_.jobs.back().failure)) {
      run_.ending = Ending::failed;
      run_.notes.add(Code::run_failed_by_driver_log);
    } else if (!all_ended) {
      run_.ending = Ending::cut_off;
      run_.notes.add(Code::driver_log_cut_off);
    } else if (!stopped_) {
      run_.ending = Ending::no_application_end;
      run_.notes.add(Code::driver_log_has_no_end);
    }
  }

  const LogLines& log_;
  Recording run_;
  DriverStages stages_;
  Time now_{}, named_{};
  std::optional<Time> stopped_;
  bool has_start_ = false, failed_ = false;
  std::optional<int> profile_cores_, launcher_cores_, most_requested_;
  std::optional<Duration> idle_timeout_;
  std::unordered_map<std::string, std::uint32_t> executor_positions_;
  std::vector<Time> idle_since_;  ///< Beside run_.executors.
  std::unordered_map<int, RunningTask> running_;
  std::unordered_set<int> ended_;
};

}  // namespace

bool looks_like_driver_log(std::string_view start) {
  if (looks_like_log_events(start)) return true;
  const std::vector<std::string_view> lines = split(start, '\n');
  return std::any_of(lines.begin(), lines.end(), [](std::string_view line) {
    return is_log_line(line) || contains(line, "TaskSetManager");
  });
}

Recording parse_driver_log(std::string_view text, const std::string& path) {
  std::string unwrapped;
  if (looks_like_log_events(text.substr(0, 1 << 16))) text = unwrapped = log_events_as_text(text, path);
  const LogLines log = select_lines(text, classify_message);
  if (log.lines.empty() && log.untimed > 0) {
    throw InputError(path +
                     ": its lines have no time such as 2024-01-31 23:59:59; save the log with "
                     "CloudWatch's timestamps, and not through a spreadsheet");
  }
  const bool has_tasks = std::any_of(log.lines.begin(), log.lines.end(), [](const LogLine& line) {
    return parse_message(line).message == Message::task_started;
  });
  if (!has_tasks) {
    throw InputError(path +
                     ": this log shows no Spark task being scheduled; it must be the driver's stream "
                     "in /aws-glue/jobs/error, named after the run, and logged at level INFO");
  }
  return DriverLogReader(log, path).read();
}

}  // namespace gluesim::inputs
