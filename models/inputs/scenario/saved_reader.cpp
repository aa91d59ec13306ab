#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_set>
#include <variant>

#include "models/base/quantities.h"
#include "models/inputs/scenario/saved_format.h"
#include "models/workload/saved_fields.h"

namespace gluesim::inputs::saved {
namespace {

using namespace workload::saved;

struct Reader {
  static void read(const JsonNode& node, bool& value, Bounds) { value = node.boolean(); }
  static void read(const JsonNode& node, std::string& text, Bounds) { text = node.scalar(); }
  static void read(const JsonNode& node, Usd& amount, Bounds) { amount = node.usd(); }

  static void read(const JsonNode& node, Bytes& size, Bounds bounds) {
    const auto least = static_cast<std::int64_t>(bounds.least);
    const bool has_unit = node.is_text() && node.text().find_first_not_of("0123456789 ") != std::string::npos;
    size = has_unit ? node.size() : Bytes(node.count(least, largest_size.count()));
    if (size.count() < least || size > largest_size) {
      node.fail(fmt::format("expected a size from {} B to {}", least, format_size(largest_size)));
    }
  }

  static void read(const JsonNode& node, Duration& duration, Bounds) {
    duration = node.duration();
    if (duration > longest_time) node.fail("expected a time of at most a year");
  }

  static void read(const JsonNode& node, Seconds& rate, Bounds) {
    rate = Seconds(node.number(0, to_seconds(longest_time)));
  }

  static void read(const JsonNode& node, Partitioning& partitioning, Bounds) {
    JsonObject object(node);
    become(partitioning, object.require("rule").choice(words(Of<Partitioning>{})));
    std::visit([&object](auto& rule) { read_members(object, rule); }, partitioning);
    object.reject_other_keys();
  }

  static void read(const JsonNode& node, Operators& operators, Bounds) {
    for (const JsonNode& name : node.one_or_more()) operators.add(name.scalar());
  }

  template <std::size_t Index = 0>
  static void become(Partitioning& partitioning, std::size_t index) {
    if (index == Index) partitioning.emplace<Index>();
    if constexpr (Index + 1 < std::variant_size_v<Partitioning>) become<Index + 1>(partitioning, index);
  }

  template <class T>
  static void read(const JsonNode& node, std::optional<T>& value, Bounds bounds) {
    read(node, value.emplace(), bounds);
  }

  template <class T>
  static void read(const JsonNode& node, std::vector<T>& values, Bounds bounds) {
    const std::vector<JsonNode> items = std::is_same_v<T, std::string> ? node.one_or_more() : node.items();
    values = std::vector<T>(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) read(items[i], values[i], bounds);
  }

  template <class T>
  static void read(const JsonNode& node, std::map<std::string, T, std::less<>>& values, Bounds bounds) {
    for (const auto& [key, value] : node.members()) read(value, values[key], bounds);
  }

  template <class Enum, class T>
  static void read(const JsonNode& node, std::map<Enum, T>& values, Bounds bounds) {
    JsonObject object(node);
    const Words keys = words(Of<Enum>{});
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (const auto value = object.find(keys[i])) read(*value, values[static_cast<Enum>(i)], bounds);
    }
    object.reject_other_keys();
  }

  template <class T>
  static void read(const JsonNode& node, T& value, Bounds bounds) {
    if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(node.number(bounds.least, bounds.most));
    } else if constexpr (std::is_integral_v<T>) {
      constexpr double largest = std::min(9e18, static_cast<double>(std::numeric_limits<T>::max()));
      value =
          static_cast<T>(node.count(std::llrint(bounds.least), std::llrint(std::min(bounds.most, largest))));
    } else if constexpr (requires { words(Of<T>{}); }) {
      value = static_cast<T>(node.choice(words(Of<T>{})));
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(node.count(0, std::numeric_limits<std::underlying_type_t<T>>::max()));
    } else if constexpr (is_row<T>) {
      read_row(node, value);
    } else {
      JsonObject object(node);
      read_members(object, value);
      object.reject_other_keys();
    }
  }

  template <class T>
  static void read_row(const JsonNode& node, T& row) {
    const std::vector<JsonNode> items = node.items();
    std::size_t next = 0;
    fields(Of<T>{}, [&](const char*, auto field, Bounds bounds = {}) {
      if (next < items.size()) read(items[next++], row.*field, bounds);
    });
    if (items.empty() || next < items.size()) {
      Words keys;
      fields(Of<T>{}, [&keys](const char* key, auto...) { keys.emplace_back(key); });
      node.fail(fmt::format("expected [{}]", fmt::join(keys, ", ")));
    }
  }

  template <class T>
  static void read_members(JsonObject& object, T& value) {
    fields(Of<T>{}, [&](const char* key, auto field, Bounds bounds = {}) {
      read_member(object, key, std::invoke(field, value), bounds);
    });
  }

  /// The codes stand beside the words. They are missing from older files, and mean nothing once a list is
  /// edited.
  static void read_member(JsonObject& object, const char* key, Notes& notes, Bounds bounds) {
    Words assumptions, texts, codes;
    read_member(object, "assumptions", assumptions, bounds);
    read_member(object, "warnings", texts, bounds);
    read_member(object, key, codes, bounds);
    texts.insert(texts.begin(), assumptions.begin(), assumptions.end());
    for (std::size_t i = 0; i < texts.size(); ++i) {
      Note note{.code = i < assumptions.size() ? Code::saved_assumption : Code::saved_warning,
                .saved_text = texts[i]};
      const auto code = codes.size() == texts.size() ? code_named(codes[i]) : std::nullopt;
      if (code && Note{*code}.level_name() == note.level_name()) note.code = *code;
      notes.add(std::move(note));
    }
  }

  template <class T>
  [[gnu::noinline]] static void read_member(JsonObject& object, const char* key, T& value, Bounds bounds) {
    if (const auto node = object.find(key)) return read(*node, value, bounds);
    // Tools write null for a number that they lost, and a default in its place would change the answer.
    constexpr bool may_be_unset = requires { value.reset(); }
    || requires { value.clear(); }
    || std::is_same_v<T, Operators>;
    if (!may_be_unset && object.node().has(key)) {
      object.node().fail(fmt::format(R"("{}" is null; give it a value, or remove it)", key));
    }
  }
};

std::vector<JsonNode> items_of(const JsonNode& object, std::string_view key) {
  const auto list = object.find(key);
  return list ? list->items() : std::vector<JsonNode>{};
}

/// Checks that every id and position names something that comes before it.
class References {
 public:
  explicit References(const Workload& workload) : workload_(workload) {}

  void check_action(std::size_t position, const JsonNode& node) {
    const Action& action = workload_.actions[position];
    for (const std::uint32_t earlier : action.after) {
      if (earlier >= position) {
        node.fail(
            fmt::format(R"("after" names action {}, which does not come before this one; actions count )"
                        "from 0, and each follows those that it waits for",
                        earlier));
      }
    }
    const std::vector<JsonNode> steps = items_of(node, "steps");
    for (std::size_t i = 0; i < steps.size(); ++i) check_step(action.steps[i], steps[i]);
  }

 private:
  void check_step(const Step& step, const JsonNode& node) {
    for (const StepId id : step.shape.after) check_earlier(id, "after", node);
    for (const std::uint32_t limit : limits_of(step))
      check_position(limit, workload_.limits.size(), "limit", node);
    for (const StepId id : step.shape.other_caches) check_earlier(id, "other_caches", node);
    for (const BroadcastJoin& join : step.shape.broadcast_joins) check_earlier(join.build, "build", node);
    for (const Work& work : step.work) {
      if (work.build) check_earlier(*work.build, "build", node);
    }
    if (step.recorded.recomputes) check_earlier(step.recorded.recomputes->first, "first", node);
    if (const auto source = source_of(step)) {
      check_position(static_cast<std::size_t>(*source), workload_.sources.size(), "source", node);
    }
    if (const auto* scan = step.rule<FileScan>(); scan != nullptr && scan->written_by) {
      check_earlier(*scan->written_by, "written_by", node);
    }
    if (const auto* scan = step.rule<FileScan>(); scan != nullptr && scan->pruning) {
      check_earlier(scan->pruning->by, "by", node);
    }
    if (const auto* cache = step.rule<CacheRead>()) {
      check_earlier(cache->filled_by, "filled_by", node);
    }
    if (const auto* shuffle = step.rule<ShuffleRead>()) check_shuffle(*shuffle, node);
    if (!seen_.insert(step.id).second) {
      node.fail(fmt::format("another step has the id {}; give this one its own", static_cast<int>(step.id)));
    }
    if (step.sink && step.sink->unshuffled_files_per_task) optional_.insert(step.id);
  }

  void check_shuffle(const ShuffleRead& shuffle, const JsonNode& node) const {
    if (shuffle.sides.empty()) node.fail(R"(a shuffle_read needs "sides", with the steps that write them)");
    for (const ShuffleSide& side : shuffle.sides) {
      if (side.writers.empty()) node.fail(R"(each side of a shuffle_read needs "writers")");
      for (const StepId id : side.writers) check_earlier(id, "writers", node);
      double hot = 0;
      for (const HotKey& key : side.hot_keys) hot += key.share;
      if (hot > 1.000001)
        node.fail(fmt::format("the shares of a side's hot keys add up to {:g}, over 1", hot));
    }
  }

  void check_earlier(StepId id, std::string_view key, const JsonNode& node) const {
    if (optional_.contains(id)) {
      node.fail(fmt::format(
          R"("{}" names step {}, which some Glue versions lack; remove its "unshuffled_files_per_task")", key,
          static_cast<std::uint32_t>(id)));
    }
    if (seen_.contains(id)) return;
    node.fail(fmt::format(R"("{}" names step {}, but no step before this one has that id)", key,
                          static_cast<std::uint32_t>(id)));
  }

  static void check_position(std::size_t position, std::size_t size, std::string_view noun,
                             const JsonNode& node) {
    if (position < size) return;
    node.fail(fmt::format("there is no {} {}; the scenario has {}, counted from 0", noun, position,
                          count_of(static_cast<std::int64_t>(size), noun)));
  }

  const Workload& workload_;
  std::unordered_set<StepId> seen_, optional_;
};

void check_total_size(const Source& source, const JsonNode& node) {
  double total = 0;
  for (const FileGroup& group : source.files) total += group.size.real() * static_cast<double>(group.count);
  if (total > largest_size.real()) node.fail("its files add up to more than " + format_size(largest_size));
}

/// to_scenario() shows these two so that they are there to edit.
void drop_unchanged(Config& changes, const Config& recorded) {
  if (changes.worker_type == recorded.worker_type) changes.worker_type.reset();
  if (changes.workers == recorded.workers) changes.workers.reset();
}

}  // namespace

Workload read_workload(JsonObject& document) {
  Workload workload;
  Reader::read_members(document, workload);
  document.reject_other_keys();

  const Config& recorded = workload.baseline.config;
  if (recorded.data_scale || !recorded.grow.empty() || !recorded.source_sizes.empty()) {
    document.require("baseline")
        .fail(
            R"(a run is recorded on its own data; put "data_scale", "grow" and "source_sizes" in "cluster")");
  }
  drop_unchanged(workload.changes, recorded);
  for (Step& step : steps_of(workload)) step.shuffle.is_combined = !step.recorded.samples.empty();

  const std::vector<JsonNode> sources = items_of(document.node(), "sources");
  for (std::size_t i = 0; i < sources.size(); ++i) check_total_size(workload.sources[i], sources[i]);
  References references(workload);
  const std::vector<JsonNode> actions = items_of(document.node(), "actions");
  for (std::size_t i = 0; i < actions.size(); ++i) references.check_action(i, actions[i]);
  return workload;
}

}  // namespace gluesim::inputs::saved

namespace gluesim::inputs {

workload::Config read_config_keys(JsonObject& object) {
  workload::Config config;
  saved::Reader::read_members(object, config);
  return config;
}

workload::Config parse_config(const JsonNode& cluster) {
  JsonObject object(cluster);
  workload::Config config = read_config_keys(object);
  object.reject_other_keys();
  return config;
}

}  // namespace gluesim::inputs
