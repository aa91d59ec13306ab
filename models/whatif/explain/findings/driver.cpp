#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/whatif/explain/findings/rules.h"

namespace gluesim::whatif::findings {
namespace {

/// Assumed: few enough that the driver and the sinks are not the next limit.
constexpr std::size_t threads = 4;
/// A shorter gap between two actions may be Spark's own. A longer one is the script at work.
constexpr Duration script_at_work = std::chrono::seconds(10);

/// Consecutive actions that lead up to one write.
struct Write {
  std::uint32_t first = 0, last = 0;
  std::string_view sink;
  std::vector<std::string_view> sources;
  Duration span{};
};

std::vector<Write> writes_of(const Subject& subject) {
  std::vector<std::vector<std::string_view>> sources(subject.actions.size());
  for (const StepRun& run : subject.steps) {
    if (run.source != nullptr) sources[run.action].push_back(run.source->name);
  }
  std::vector<Write> writes;
  Write next;
  for (std::uint32_t index = 0; index < subject.actions.size(); ++index) {
    const std::vector<workload::Step>& steps = subject.workload.actions[index].steps;
    const auto writer = std::find_if(steps.begin(), steps.end(), [](const auto& step) { return step.sink; });
    const bool prepares = std::all_of(
        steps.begin(), steps.end(), [](const auto& step) { return step.shape.role != workload::Role::work; });
    next.sources.insert(next.sources.end(), sources[index].begin(), sources[index].end());
    next.span += subject.actions[index].span;
    if (writer != steps.end()) {
      next.last = index;
      next.sink = writer->sink->name;
      writes.push_back(next);
    }
    // What a count or a collect returns may steer everything after it.
    if (writer != steps.end() || !prepares) next = {.first = index + 1};
  }
  return writes;
}

/// Whether the path, or a folder above it, is among those written.
bool touches(const std::set<std::string_view>& written, std::string_view path) {
  for (; !path.empty(); path = path.substr(0, path.find_last_of('/') + 1)) {
    while (path.ends_with('/')) path.remove_suffix(1);
    if (written.contains(path)) return true;
  }
  return false;
}

Proposal overlapping(const Subject& subject, std::span<const Write> writes) {
  Proposal proposal{
      .finding = {.title = "Writes run one after another that could overlap",
                  .advice = "Start them from a few threads, so that one's tasks fill the slots "
                            "that another leaves idle.",
                  .fix = fmt::format("with ThreadPoolExecutor({}) as pool:\n"
                                     "    list(pool.map(write_one, tables))",
                                     std::min(threads, writes.size())),
                  .assumes = "The writes and the driver's work between them do not depend on each "
                             "other. No write reads another's output path.",
                  .caution = "With job bookmarks, call job.commit() once, after every thread has ended."}};
  for (const Write& write : writes) proposal.at_stake += write.span;
  proposal.finding.evidence = fmt::format(
      "{}, from {} to {}, take {} in turn.", count_of(static_cast<std::int64_t>(writes.size()), "write"),
      writes.front().sink, writes.back().sink, format_duration(proposal.at_stake));

  const std::vector<std::uint32_t>& start = subject.workload.actions[writes.front().first].after;
  std::vector<std::pair<std::uint32_t, std::vector<std::uint32_t>>> waits;
  std::vector<std::uint32_t> ends;
  for (std::size_t turn = 0; turn < writes.size(); ++turn) {
    waits.emplace_back(writes[turn].first, turn < threads ? start : std::vector{writes[turn - threads].last});
    if (turn + threads >= writes.size()) ends.push_back(writes[turn].last);
  }
  proposal.edits.emplace_back([waits, ends](Draft& draft) {
    std::vector<workload::Action>& actions = draft.workload.actions;
    for (const auto& [action, after] : waits) actions[action].after = after;
    if (ends.back() + 1 == actions.size()) return;
    std::vector<std::uint32_t>& joined = actions[ends.back() + 1].after;
    joined.insert(joined.end(), ends.begin(), ends.end() - 1);
  });
  return proposal;
}

std::vector<Proposal> serial_actions(const Subject& subject) {
  const std::vector<Write> writes = writes_of(subject);
  std::vector<Proposal> proposals;
  std::set<std::string_view> written;
  std::size_t begin = 0;
  for (std::size_t end = 1; end <= writes.size(); ++end) {
    std::string_view sink = writes[end - 1].sink;
    while (sink.ends_with('/')) sink.remove_suffix(1);
    written.insert(sink);
    if (end < writes.size()) {
      const Write& next = writes[end];
      const workload::Action& opening = subject.workload.actions[next.first];
      const bool follows = next.first == writes[end - 1].last + 1 &&
                           opening.after == std::vector{writes[end - 1].last} &&
                           opening.driver_before < script_at_work;
      const auto is_written = [&](std::string_view path) { return touches(written, path); };
      if (follows && !sink.empty() && !is_written(next.sink) &&
          std::none_of(next.sources.begin(), next.sources.end(), is_written)) {
        continue;
      }
    }
    if (end - begin > 1)
      proposals.push_back(overlapping(subject, std::span(writes).subspan(begin, end - begin)));
    begin = end;
    written.clear();
  }
  return proposals;
}

std::vector<Proposal> driver_work(const Subject& subject) {
  std::vector<Proposal> proposals;
  bool can_auto_scale = false;
  for (const workload::Action& action : subject.workload.actions) {
    const bool starting_up =
        action.after.empty() && !action.steps.empty() && action.driver_before < std::chrono::minutes(1);
    if (action.driver_before < script_at_work || starting_up) continue;
    if (proposals.empty()) can_auto_scale = subject.can_auto_scale();
    proposals.push_back(
        {.finding =
             {.title = "The driver works alone while the workers wait",
              .evidence = fmt::format("No task runs for {} {} {}.", format_duration(action.driver_before),
                                      action.steps.empty() ? "in" : "before", shorten(action.name, 120)),
              .advice = fmt::format("Look for pandas, boto3 calls, loops over collect() and waiting. Move "
                                    "them to a Python shell job{}.",
                                    can_auto_scale ? ", or let Glue release the idle workers" : ""),
              .fix = can_auto_scale
                         ? "--enable-auto-scaling true"
                         : "cProfile.run(\"main()\", sort=\"cumtime\")  # shows where the driver's time goes",
              .assumes = "gluesim cannot see what the driver does there, so there is no figure."},
         .at_stake = action.driver_before});
  }
  return proposals;
}

std::vector<Proposal> dynamodb_export(const Subject& subject) {
  std::vector<Proposal> proposals;
  for (std::uint32_t index = 0; index < subject.actions.size(); ++index) {
    const workload::Action& action = subject.workload.actions[index];
    if (action.external_wait <= Duration{}) continue;
    proposals.push_back(
        {.finding =
             {.title = "Every worker waits for a DynamoDB export",
              .evidence = fmt::format("{} waits {} before its first task.", shorten(action.name, 120),
                                      format_duration(action.external_wait)),
              .advice = "Run the export before the job starts, and let the job read its result.",
              .fix =
                  "# Before the job: aws dynamodb export-table-to-point-in-time ...\n"
                  "connection_options.update({\"dynamodb.export\": \"s3\", \"dynamodb.s3.bucket\": bucket,\n"
                  "                           \"dynamodb.s3.prefix\": prefix})",
              .assumes = "The export takes as long as before, but no worker is billed for it."},
         .at_stake = action.external_wait,
         .edits = {[index](Draft& draft) { draft.workload.actions[index].external_wait = {}; }}});
  }
  return proposals;
}

std::optional<Proposal> shared_limit(const Subject& subject, const StepRun& run) {
  const std::vector<std::uint32_t> limits = workload::limits_of(*run.step);
  constexpr double telling_share = 1.0 / 3;  // Assumed.
  if (limits.empty() || run.held_back < run.times.total * telling_share) return std::nullopt;
  std::vector<std::string> names;
  names.reserve(limits.size());
  for (const std::uint32_t limit : limits) names.push_back(subject.workload.limits[limit].name);
  return about(
      run, {.title = "Tasks wait for a limit outside the cluster",
            .evidence =
                fmt::format("{} of their time is spent waiting for {}.",
                            format_percent(Seconds(run.held_back) / run.times.total), list_of(names, "and")),
            .advice = "Raise that limit, or use fewer workers: more of them only wait.",
            .fix = "gluesim sweep INPUT",
            .assumes = "gluesim cannot know how far the limit can be raised, so there is no figure."});
}

constexpr std::array rules{
    Rule{"serial_actions", FindingKind::driver, serial_actions},
    Rule{"driver_work", FindingKind::driver, driver_work},
    Rule{"dynamodb_export", FindingKind::external, dynamodb_export},
    Rule{"shared_limit", FindingKind::external, each_step<shared_limit>},
};

}  // namespace

std::span<const Rule> driver_rules() { return rules; }

}  // namespace gluesim::whatif::findings
