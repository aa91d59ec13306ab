#include "models/inputs/event_log/log_set.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <tuple>
#include <utility>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/inputs/event_log/assemble.h"
#include "models/inputs/event_log/pipeline.h"

namespace gluesim::inputs::events {
namespace {

constexpr std::string_view marker = "appstatus_";

/// What a file's name says of its place in a rolling log.
struct PartName {
  std::string log;  ///< The same for all parts of one log.
  std::int64_t order = 0;
  bool numbered = false, compacted = false;
};

std::pair<std::string_view, std::string_view> folder_and_file(std::string_view path) {
  const std::size_t file = path.rfind('/') + 1;
  return {path.substr(0, file), path.substr(file)};
}

std::string log_key(std::string_view folder, std::string_view application_and_suffixes) {
  return std::string(folder).append(application_and_suffixes.substr(0, application_and_suffixes.find('.')));
}

/// Spark writes events_N_APP[.CODEC][.compact]. Databricks writes eventlog-DATE--TIME.gz, and then eventlog.
std::optional<PartName> part_name(std::string_view path) {
  const auto [folder, file] = folder_and_file(path);
  if (constexpr std::string_view prefix = "events_"; file.starts_with(prefix)) {
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(file.data() + prefix.size(), file.data() + file.size(), number);
    const std::string_view rest = file.substr(end - file.data());
    if (error != std::errc() || !rest.starts_with('_')) return std::nullopt;
    return PartName{log_key(folder, rest.substr(1)), number, true, contains(rest, ".compact")};
  }
  const std::string_view stem = file.substr(0, file.find('.'));
  if (stem == "eventlog") return PartName{log_key(folder, ""), std::numeric_limits<std::int64_t>::max()};
  if (!stem.starts_with("eventlog-") ||
      stem.size() != std::string_view("eventlog-2021-06-15--15-00").size()) {
    return std::nullopt;
  }
  PartName part{log_key(folder, "")};
  for (const char digit : stem) {
    if (digit >= '0' && digit <= '9') part.order = part.order * 10 + (digit - '0');
  }
  return part;
}

void report_gaps(const std::set<std::int64_t>& present, std::int64_t first, Notes& notes) {
  std::vector<std::string> gaps;
  std::int64_t count = 0;
  for (const std::int64_t number : present) {
    if (number > first) {
      count += number - first;
      gaps.push_back(number == first + 1 ? std::to_string(first)
                                         : fmt::format("{} to {}", first, number - 1));
    }
    first = std::max(first, number + 1);
  }
  if (count == 0) return;
  notes.add(Code::parts_missing, count == 1 ? "part" : "parts", shorten(list_of(gaps, "and"), 200));
}

bool same_run(const ApplicationStart& a, const ApplicationStart& b) {
  return a.id == b.id && a.time == b.time;
}

std::string describe(const Application& app) {
  if (!app.start) return "one with no start event";
  return app.start->id.empty() ? in_quotes(app.start->name)
                               : fmt::format("{} ({})", in_quotes(app.start->name), app.start->id);
}

/// Copies of one run, such as Glue's standard and legacy logs, and attempts of one application are allowed.
void require_one_application(const Application& a, const Application& b) {
  if (a.start && b.start &&
      (same_run(*a.start, *b.start) ||
       (a.start->id == b.start->id && a.start->attempt != b.start->attempt))) {
    return;
  }
  throw UnreadableLog(fmt::format("it holds more than one application, {} and {}; give each its own input",
                                  describe(a), describe(b)));
}

}  // namespace

bool names_rolling_part(std::string_view file_name) {
  return file_name.starts_with(marker) || part_name(file_name);
}

void LogSet::read(const std::string& name, ByteStream& text, const bool& cut) {
  const std::optional<PartName> named = part_name(name);
  Log single;
  Log& log = named ? rolling_[named->log] : single;
  const Part part{name, named ? named->order : 0};
  if (named && named->numbered) log.numbers.insert(part.order);
  if (named && named->compacted) log.compacted_to = std::max(log.compacted_to.value_or(0), part.order);
  log.last_order = std::max(log.last_order, part.order);

  bool started_here = false, ended_in_line = false;
  read_events(text, threads_, [&](Event& event) {
    const auto* log_start = std::get_if<LogStart>(&event);
    const auto* start = std::get_if<ApplicationStart>(&event);
    // Files that were joined, as by cat.
    if ((log_start != nullptr && log_start->rollover.value_or(0) == 0 && started_here &&
         log.app.log_started) ||
        (start != nullptr && log.app.start && !same_run(*start, *log.app.start))) {
      offer(std::exchange(log.app, Application()));
      started_here = false;
    }
    started_here |= start != nullptr;
    ended_in_line |= std::holds_alternative<Cut>(event);
    log.app.add(event, part);
    if (start != nullptr && best_ && best_->start) require_one_application(*best_, log.app);
  });
  if (cut && !ended_in_line) log.app.damage.cut_parts.insert(part.order);

  if (!named) return close(log, "");
  for (const auto& other : rolling_) {
    const Application& app = other.second.app;
    if (&app != &log.app && app.start && log.app.start) require_one_application(app, log.app);
  }
  constexpr std::size_t most_rolling_logs = 100;
  if (rolling_.size() > most_rolling_logs) {
    throw UnreadableLog("it holds parts of many rolling logs; give each application its own input");
  }
}

void LogSet::note_other_file(const std::string& name) {
  const auto [folder, file] = folder_and_file(name);
  if (file.starts_with(marker) && !file.ends_with(".inprogress")) {
    marked_finished_.insert(log_key(folder, file.substr(marker.size())));
  }
}

void LogSet::close(Log& log, const std::string& key) {
  Damage& damage = log.app.damage;
  damage.cut_at_end = damage.cut_parts.erase(log.last_order) > 0;
  if (!damage.cut_parts.empty()) {
    damage.missing_parts.add(Code::parts_cut_off, count_of(std::ssize(damage.cut_parts), "part"));
  }
  if (log.compacted_to) {
    damage.missing_parts.add(Code::log_compacted, *log.compacted_to);
  }
  report_gaps(log.numbers, log.compacted_to.value_or(1), damage.missing_parts);
  report_gaps(log.app.rollovers, 0, damage.missing_parts);
  if (!log.app.end && marked_finished_.contains(key)) {
    damage.missing_parts.add(Code::last_part_missing);
  }
  offer(std::move(log.app));
}

void LogSet::offer(Application app) {
  const auto rank = [](const Application& one) {
    return std::tuple(one.start ? one.start->time : Time(), one.event_count);
  };
  // An empty or garbled file beside a log says nothing of another application.
  if (best_ && best_->event_count > 0 && app.event_count > 0) require_one_application(*best_, app);
  if (!best_ || rank(app) > rank(*best_)) best_ = std::move(app);
}

Recording LogSet::finish() && {
  for (auto& [key, log] : rolling_) close(log, key);
  if (best_->event_count == 0 && best_->damage.lines > 0) {
    throw UnreadableLog(fmt::format(
        "{} is not a whole Spark event, nor is any other; give the log as Spark wrote it, one event a line",
        best_->damage.first_line));
  }
  return assemble(std::move(*best_), threads_);
}

}  // namespace gluesim::inputs::events
