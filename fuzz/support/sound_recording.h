#pragma once

#include <span>
#include <utility>

#include "fuzz/support/target.h"
#include "models/fit/fit.h"

namespace gluesim::fuzz {

/// Checks what every reader promises of a Recording, and that a model can be fitted to it or is refused.
inline void expect_sound(const recording::Recording& run) {
  expect(run.end >= Time(), "the run's length is not negative");
  expect(run.complete() || !run.notes.all().empty(), "a warning says what is missing");
  for (const recording::Executor& executor : run.executors) {
    expect(executor.cores > 0 && executor.added >= Time(), "an executor has cores, and arrives in the run");
  }
  for (const recording::Job& job : run.jobs) {
    expect(!job.execution || *job.execution < run.executions.size(), "a job's execution exists");
    expect(job.ended.value_or(job.submitted) >= job.submitted, "a job ends after it starts");
  }
  std::int64_t tasks = 0;
  for (const recording::Stage& stage : run.stages) {
    tasks += stage.task_count;
    expect(!stage.job || *stage.job < run.jobs.size(), "a stage's job exists");
    for (const recording::Task& task : stage.tasks) {
      expect(task.executor < run.executors.size(), "a task's executor exists");
      expect(std::cmp_less(task.index, stage.task_count), "a task's index is in its stage");
      expect(Time() <= task.launch && task.launch <= task.finish, "a task ends after it starts");
    }
  }
  // Fitting fills in every task that a stage declares, which for millions is sound but slow.
  if (tasks < 2000) fit::fit(std::span(&run, 1));
}

}  // namespace gluesim::fuzz
