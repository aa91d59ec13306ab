#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "sim/cluster.h"
#include "sim/queues.h"
#include "sim/task_graph.h"

namespace gluesim::sim {

/// Slows the attempts that ask more of a resource, or of their executor's vCPUs, than there is.
///
/// An attempt is a fluid: it draws on all its resources evenly over its life, at one speed of at most 1.
/// Speeds are max-min fair in each attempt's largest share of any resource. With one resource that is
/// plain max-min fairness, and processor sharing when nothing else holds the attempts back.
///
/// That is exact for up to 50 attempts on a resource. A larger crowd keeps its speeds until the resource is
/// 2% over or under its rate, or else each start and end would have to visit them all.
class Sharing {
 public:
  struct Start {
    AttemptId attempt = 0;
    StageIndex stage = 0;
    TaskIndex task = 0;
    ExecutorIndex executor = 0;
    std::uint32_t contended_vcpus = 0;  ///< Zero when the executor has a vCPU for every slot.
    Duration duration{};
    double part = 1;          ///< How many tasks it does in a row. Less than one when it will fail.
    Duration rest{};          ///< Added to each task's own time, without any use of a vCPU.
    std::uint32_t width = 1;  ///< Like tasks that run side by side, as one flow.
  };

  Sharing(const TaskGraph& graph, FinishQueue& finishes) : graph_(graph), finishes_(finishes) {}

  /// Both leave the other attempts' ends as they were until rebalance().
  void start(const Start& start, Time now);
  void stop(AttemptId attempt);

  bool needs_rebalancing() const { return !touched_.empty(); }
  void rebalance(Time now);

 private:
  using LinkIndex = std::uint32_t;

  struct Use {
    LinkIndex link = 0;
    std::uint32_t seat = 0;  ///< The flow's position in Link::members.
    double share = 0;        ///< Of the link, at full speed.
  };
  struct Flow {
    std::vector<Use> uses;
    double largest_share = 0;
    double remaining = 0;  ///< Microseconds at full speed, as of `since`.
    Time since{};
    double speed = 1;
    double next_speed = 1;
    bool unsettled = false;
  };
  struct Member {
    AttemptId attempt = 0;
    std::uint32_t use = 0;
    double share = 0;
  };
  /// One instance of a resource.
  struct Link {
    std::vector<Member> members;
    double load = 0;              ///< The sum of their shares.
    double usage = 0;             ///< The same at their present speeds.
    std::optional<double> level;  ///< The largest share that it lets a member have, if it holds any back.
    bool was_overloaded = false;
    bool touched = false;

    bool overloaded() const { return load > 1 + 1e-9; }
  };

  LinkIndex link_of(std::size_t kind, ExecutorIndex executor) const;
  void join(const Start& start, LinkIndex link, double share);
  void note_change(LinkIndex link);
  void touch(LinkIndex link);
  void gather_affected();
  double fill_level(const Link& link) const;
  void settle_speeds();
  Time finish_of(AttemptId attempt) const;

  const TaskGraph& graph_;
  FinishQueue& finishes_;
  std::vector<Flow> flows_;
  std::vector<Link> links_;
  std::vector<LinkIndex> touched_;
  std::vector<AttemptId> affected_;
  MinHeap<std::pair<double, LinkIndex>> bottlenecks_;
};

}  // namespace gluesim::sim
