#include "sim/sharing.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/simulate.h"

namespace gluesim::sim {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();
/// About 3,000 years, which leaves Time room to add to it.
constexpr double last_microsecond = 1e17;
constexpr std::size_t crowd = 50;
constexpr double crowd_tolerance = 1.0 / crowd;

}  // namespace

/// A kind is a resource or, after the last of them, the vCPUs.
Sharing::LinkIndex Sharing::link_of(std::size_t kind, ExecutorIndex executor) const {
  const std::size_t kinds = graph_.resources.size() + 1;
  const bool per_executor = kind == graph_.resources.size() || graph_.resources[kind].per_executor;
  return static_cast<LinkIndex>(kind + (per_executor ? kinds * executor : 0));
}

void Sharing::start(const Start& start, Time now) {
  const Stage& stage = graph_.stages[start.stage];
  const auto own_time = static_cast<double>(start.duration.count());
  const auto time_alone = [&](const Demand& demand) {
    const Resource& resource = graph_.resources[demand.resource];
    return demand.units[start.task - stage.first_task] / resource.units_per_second *
           (resource.is_held ? own_time : 1e6);
  };
  double shortest = own_time + static_cast<double>(start.rest.count());
  for (const Demand& demand : stage.demands) shortest = std::max(shortest, time_alone(demand));

  if (start.attempt >= flows_.size()) flows_.resize(start.attempt + 1);
  Flow& flow = flows_[start.attempt];
  flow.largest_share = 0;
  flow.remaining = shortest * start.part;
  flow.since = now;
  flow.speed = 1;
  if (shortest == 0) return finishes_.set(start.attempt, finish_of(start.attempt));

  for (const Demand& demand : stage.demands) {
    join(start, link_of(demand.resource, start.executor), time_alone(demand) / shortest);
  }
  if (start.contended_vcpus > 0) {
    join(start, link_of(graph_.resources.size(), start.executor),
         stage.cpu_share * own_time / shortest / start.contended_vcpus);
  }
  for (const Use& use : flow.uses) {
    const std::optional<double>& level = links_[use.link].level;
    if (level) flow.speed = std::min(flow.speed, *level / flow.largest_share);
  }
  for (const Use& use : flow.uses) {
    links_[use.link].usage += use.share * flow.speed;
    note_change(use.link);
  }
  finishes_.set(start.attempt, finish_of(start.attempt));
}

void Sharing::join(const Start& start, LinkIndex link, double share) {
  if (share <= 0) return;
  if (link >= links_.size()) links_.resize(link + 1);
  Flow& flow = flows_[start.attempt];
  auto& members = links_[link].members;
  const double in_all = share * start.width;
  members.push_back({start.attempt, static_cast<std::uint32_t>(flow.uses.size()), in_all});
  flow.uses.push_back({link, static_cast<std::uint32_t>(members.size() - 1), in_all});
  flow.largest_share = std::max(flow.largest_share, share);
  links_[link].load += in_all;
}

void Sharing::stop(AttemptId attempt) {
  for (const Use& use : flows_[attempt].uses) {
    Link& link = links_[use.link];
    const Member moved = link.members.back();
    link.members[use.seat] = moved;
    flows_[moved.attempt].uses[moved.use].seat = use.seat;
    link.members.pop_back();
    link.load = link.members.empty() ? 0 : link.load - use.share;
    link.usage = link.members.empty() ? 0 : link.usage - use.share * flows_[attempt].speed;
    note_change(use.link);
  }
  flows_[attempt].uses.clear();
}

void Sharing::note_change(LinkIndex index) {
  const Link& link = links_[index];
  const bool near_enough =
      link.usage < 1 + crowd_tolerance && (!link.level || link.usage > 1 - crowd_tolerance);
  if (link.members.size() <= crowd || !near_enough) touch(index);
}

/// A link with room for all its members, before and after, changes nobody's speed.
void Sharing::touch(LinkIndex index) {
  Link& link = links_[index];
  if (link.touched || !(link.was_overloaded || link.overloaded())) return;
  link.touched = true;
  touched_.push_back(index);
}

void Sharing::gather_affected() {
  affected_.clear();
  // touch() appends while this walks.
  for (std::size_t next = 0; next < touched_.size();) {
    for (const Member& member : links_[touched_[next++]].members) {
      Flow& flow = flows_[member.attempt];
      if (std::exchange(flow.unsettled, true)) continue;
      flow.next_speed = 1;
      affected_.push_back(member.attempt);
      for (const Use& use : flow.uses) touch(use.link);
    }
  }
}

/// The largest share that its unsettled members can each have before the link is full.
double Sharing::fill_level(const Link& link) const {
  // Each pass gives full speed to those who need less than the level, which raises it for the rest.
  for (double level = 0;;) {
    double room = 1;
    double weight = 0;
    double smallest_held = unlimited;
    for (const Member& member : link.members) {
      const Flow& flow = flows_[member.attempt];
      if (flow.unsettled && flow.largest_share > level) {
        weight += member.share / flow.largest_share;
        smallest_held = std::min(smallest_held, flow.largest_share);
      } else {
        room -= member.share * flow.next_speed;
      }
    }
    if (weight == 0) return unlimited;
    level = std::max(level, room / weight);
    if (level < smallest_held) return level;
  }
}

/// Progressive filling: the link that fills at the lowest level settles its members first.
void Sharing::settle_speeds() {
  for (const LinkIndex index : touched_) {
    Link& link = links_[index];
    link.touched = false;
    link.level.reset();
    link.was_overloaded = link.overloaded();
    if (link.was_overloaded) bottlenecks_.emplace(0, index);
  }
  touched_.clear();
  while (!bottlenecks_.empty()) {
    const LinkIndex index = bottlenecks_.top().second;
    bottlenecks_.pop();
    // Settling others can only raise a level, so the queued ones are lower bounds.
    const double level = fill_level(links_[index]);
    if (level == unlimited) continue;
    if (!bottlenecks_.empty() && level > bottlenecks_.top().first) {
      bottlenecks_.emplace(level, index);
      continue;
    }
    links_[index].level = level;
    for (const Member& member : links_[index].members) {
      Flow& flow = flows_[member.attempt];
      if (std::exchange(flow.unsettled, false)) flow.next_speed = std::min(1.0, level / flow.largest_share);
    }
  }
}

void Sharing::rebalance(Time now) {
  gather_affected();
  settle_speeds();
  std::size_t changed = 0;
  for (const AttemptId attempt : affected_) {
    Flow& flow = flows_[attempt];
    flow.unsettled = false;
    if (flow.next_speed == flow.speed) continue;
    const double done = flow.speed * static_cast<double>((now - flow.since).count());
    flow.remaining = std::max(0.0, flow.remaining - done);
    flow.since = now;
    for (const Use& use : flow.uses) links_[use.link].usage += use.share * (flow.next_speed - flow.speed);
    flow.speed = flow.next_speed;
    affected_[changed++] = attempt;
  }
  affected_.resize(changed);
  finishes_.set_each(affected_, [this](AttemptId attempt) { return finish_of(attempt); });
}

inline Time Sharing::finish_of(AttemptId attempt) const {
  const Flow& flow = flows_[attempt];
  const double left = flow.remaining / flow.speed;
  if (!(left + static_cast<double>(flow.since.count()) < last_microsecond)) {
    throw Stalled("a shared limit is too low for its tasks ever to end");
  }
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative, and llrint is a call.
  return flow.since + Duration(static_cast<Duration::rep>(left + 0.5));
}

}  // namespace gluesim::sim
