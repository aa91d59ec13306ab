#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/allocator.h"
#include "sim/counted.h"
#include "sim/queues.h"
#include "sim/scheduler.h"
#include "sim/sharing.h"
#include "sim/simulate.h"

namespace gluesim::sim {

/// One start of an application. simulation.cpp has what every run does, batches.cpp how like tasks go
/// together, and setbacks.cpp what happens when executors leave and tasks fail or straggle. Callers use
/// simulate().
class Simulation {
 public:
  Simulation(const TaskGraph& graph, const Cluster& cluster, const RunOptions& options);

  Run run() &&;

 private:
  /// Like tasks in a row.
  struct Tasks {
    TaskIndex entry = 0;
    TaskIndex first = 0;  ///< As in Attempt::task.
    TaskIndex count = 1;
  };

  /// What one attempt does: `width` tasks side by side on one executor, `depth` times in a row.
  struct Batch {
    std::uint32_t width = 1, depth = 1;
    Duration lag{};  ///< From its first launch to its last, where the stage's end waits for that.
  };

  struct StageState {
    std::uint32_t parents_left = 0;
    TaskIndex tasks = 0;
    TaskIndex unlaunched = 0;  ///< Tasks that have had no attempt.
    Tasks next;                ///< Those of them that the next entry holds.
    TaskIndex unfinished = 0;
    TaskIndex succeeded = 0;  ///< Those in `successes`.
    std::uint32_t running = 0;
    std::uint32_t max_running = 0;
    Time in_bulk_until{};  ///< Every slot has tasks of one group to run until then.
    bool has_groups = false;
    bool ended = false;
    bool output_is_read = false;
    bool check_is_due = false;            ///< For slow tasks.
    std::vector<bool> has_ended_task_on;  ///< By executor. Kept only where something needs it.
    std::vector<Tasks> to_repeat;
    std::vector<Tasks> output_lost;            ///< Nobody has asked for it yet.
    std::vector<Counted<Duration>> successes;  ///< Kept only for speculation, until slow_after is known.
    std::optional<Duration> slow_after;
  };

  struct ExecutorState {
    Time falls_silent = never;
    std::uint32_t slots = 0;
    std::uint32_t contended_vcpus = 0;  ///< Zero when every slot has a vCPU.
    std::uint32_t free_slots = 0;
    std::uint32_t running = 0;
    bool present = false;
    bool warm = false;
    bool will_be_lost = false;
    bool will_be_replaced = false;
  };

  struct Running {
    Time launch{};
    Tasks tasks;
    std::uint32_t width = 1;
    StageIndex stage = 0;
    ExecutorIndex executor = 0;
    std::optional<AttemptId> twin;  ///< The task's other attempt.
    bool active = false;
    bool shares = false;
    bool will_fail = false;
    bool found_slow = false;
  };

  struct Cooling {
    Time until{};
    ExecutorIndex executor = 0;
    std::uint32_t slots = 1;
  };

  void link_stages();
  void add_executor(const Executor& executor);
  Time next_time() const;
  void fire(Timer timer);
  void submit(StageIndex stage);
  void complete(StageIndex stage);
  void set_present(ExecutorIndex executor, bool present);
  void free_slots(ExecutorIndex executor, std::uint32_t count);
  bool has_free_slot();
  void launch_tasks();
  Duration warmup_on(ExecutorIndex executor, StageIndex stage) const;
  bool shares_on(ExecutorIndex executor, StageIndex stage) const;
  AttemptId launch(StageIndex stage, Tasks tasks, Batch batch, Duration duration);
  void finish(AttemptId id);
  void stop(AttemptId id, AttemptEnd end);
  void note_first_end(StageIndex stage, ExecutorIndex executor);
  void allocate();
  void close();
  bool has_pending(StageIndex stage) const;

  Batch next_batch(StageIndex stage, Tasks waiting);
  std::uint32_t waves_at_once(StageIndex stage, const Tasks& waiting, std::uint32_t width);
  Duration wave_of(const Running& attempt) const;
  void add_to_timeline(const Running& attempt, AttemptEnd end);

  std::optional<Time> draw_loss(ExecutorIndex executor, Time arrives) const;
  void leave(ExecutorIndex executor);
  void repeat(StageIndex stage, Tasks tasks);
  void abandon(AttemptId id, AttemptEnd end);
  std::optional<double> draw_failure(TaskIndex task);
  void fail(AttemptId id);
  bool must_wait_for_input(StageIndex stage);
  void note_success(const Running& attempt);
  void check_for_slow_tasks(StageIndex stage, Time when);
  void find_slow_tasks(StageIndex stage);
  void launch_copies();

  const TaskGraph& graph_;
  const Cluster& cluster_;
  bool keep_timeline_;
  bool watches_first_ends_;
  std::uint64_t seed_;
  Run run_;
  Time now_{};

  std::vector<StageState> stages_;
  std::vector<std::uint32_t> first_child_;  ///< Each stage's start in children_.
  std::vector<StageIndex> children_;
  std::size_t stages_left_ = 0;
  std::uint64_t pending_tasks_ = 0;
  Scheduler scheduler_;

  std::vector<ExecutorState> executors_;
  std::uint32_t present_executors_ = 0, present_slots_ = 0;
  /// Executors with a free slot. Taking turns is Spark's one task for each executor in a pass.
  Fifo<ExecutorIndex> offers_;
  Fifo<Cooling> cooling_;
  Time driver_free_{};

  std::vector<Running> attempts_;
  std::vector<AttemptId> unused_ids_;
  std::uint32_t running_tasks_ = 0;
  FinishQueue finishes_;
  TimerQueue timers_;
  Sharing sharing_;
  std::optional<Allocator> allocator_;

  std::unordered_map<ExecutorIndex, std::vector<std::pair<StageIndex, Tasks>>> outputs_at_risk_;
  bool output_was_lost_ = false;
  std::vector<StageIndex> awaiting_input_;
  std::unordered_map<TaskIndex, std::uint32_t> failures_;
  std::vector<AttemptId> awaiting_copy_;
};

}  // namespace gluesim::sim
