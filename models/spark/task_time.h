#pragma once

#include <vector>

#include "models/spark/step_planner.h"

namespace gluesim::spark {

/// The cost model's time for one task, without warm-up or spill.
Seconds modelled_time(const workload::TaskCost& cost, const TaskSize& size);

/// How many others a step's tasks run among.
struct Crowd {
  double slots = 1;
  double executors = 1;
  double recorded_executors = 1;
};

/// Appends each task's time: the cost model's, with what the samples show that it leaves out.
/// Returns the part of their sum that is fetch wait.
Seconds append_task_times(const workload::Step& step, const StepTasks& tasks, const Crowd& crowd,
                          std::vector<Duration>& durations);

/// The share of a shuffle that crosses the network.
double remote_share(double executors);

}  // namespace gluesim::spark
