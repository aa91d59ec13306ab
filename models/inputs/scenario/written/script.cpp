#include "models/inputs/scenario/written/script.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/text.h"
#include "models/inputs/scenario/written/frames.h"
#include "models/inputs/scenario/written/merge.h"
#include "models/inputs/scenario/written/raw_stages.h"
#include "models/inputs/scenario/written/sinks.h"

namespace gluesim::inputs::written {
namespace {

constexpr double largest_ratio = 1e6;

double read_ratio(JsonObject& step, std::string_view key) {
  const auto ratio = step.find(key);
  if (!ratio) return 1;
  return ratio->is_text() && contains(ratio->text(), "%") ? read_share(*ratio)
                                                          : ratio->number(0, largest_ratio);
}

Skew read_skew(JsonObject& step) {
  constexpr std::int64_t max_salt = 1000;
  constexpr std::size_t max_hot_keys = 100;
  Skew skew;
  if (const auto keys = step.find("hot_keys")) skew.hot_keys = keys->one_or_more();
  skew.salt = static_cast<int>(read_count(step, "salt", max_salt, 1));
  if (skew.salt > 1 && skew.hot_keys.empty()) {
    step.require("salt").fail(R"(there is no key to salt; add "hot_keys")");
  }
  if (skew.hot_keys.size() > max_hot_keys) {
    step.require("hot_keys").fail(fmt::format("list only the {} largest keys", max_hot_keys));
  }
  return skew;
}

/// Some steps need no value. They take `true`, or a few words on what they do.
void read_label(const JsonNode& value) {
  if (value.is_number() || equal_ignoring_case(value.scalar(), "false")) {
    value.fail("expected true, or a few words on what the step does");
  }
}

/// Runs through the steps as the driver would.
class Script {
 public:
  explicit Script(Draft& draft) : draft_(draft), rates_(draft.rates), frames_(draft) {}

  void declare_sources(const JsonNode& sources) {
    for (const auto& [name, node] : sources.members()) {
      Table& table = tables_.emplace(name, read_table(name, node, draft_)).first->second;
      names_[name] = frames_.add(std::nullopt, Scan{&table}, node);
    }
    if (names_.size() == 1) current_ = names_.begin()->second;
  }

  void run_steps(const JsonNode& steps) {
    draft_.spend(steps);
    for (const JsonNode& node : steps.items()) {
      draft_.spend(node, 4 + settings_.size());
      JsonObject step(node);
      const Verb& verb = verb_of(node);
      (this->*verb.run)(step, step.require(verb.key));
      if (verb.gives_frame) {
        if (const auto name = step.find("as")) names_[name->scalar()] = *current_;
      }
      step.reject_other_keys();
    }
  }

  void run_stages(const JsonNode& stages) {
    add_raw_stages(stages, draft_);
    end_action();
  }

  bool uses_rates() const { return uses_rates_; }

  void finish() {
    frames_.warn_of_unused();
    Bytes total, largest;
    for (const auto& [name, table] : tables_) {
      if (!table.prepared) continue;
      total += size_of(table);
      largest = std::max(largest, size_of(table));
    }
    for (const auto& [name, table] : tables_) {
      if (!table.prepared) draft_.warn(table.place, Code::unused_source);
      source_of(table).lookup = table.lookup.value_or(is_lookup_size(size_of(table), total, largest));
      for (const SourceId part : table.parts) draft_.workload.source(part).lookup = source_of(table).lookup;
    }
  }

 private:
  struct Verb {
    const char* key;
    void (Script::*run)(JsonObject& step, const JsonNode& value);
    bool gives_frame = true;
  };

  static const Verb& verb_of(const JsonNode& step) {
    static const Verb verbs[] = {
        {"read", &Script::read},
        {"filter", &Script::filter},
        {"map", &Script::map},
        {"udf", &Script::udf},
        {"aggregate", &Script::aggregate},
        {"distinct", &Script::distinct},
        {"join", &Script::join},
        {"union", &Script::unite},
        {"sort", &Script::sort},
        {"window", &Script::window},
        {"repartition", &Script::repartition},
        {"coalesce", &Script::coalesce},
        {"cache", &Script::cache},
        {"checkpoint", &Script::checkpoint},
        {"write", &Script::write, false},
        {"merge", &Script::merge_into, false},
        {"count", &Script::count, false},
        {"collect", &Script::collect, false},
        {"driver", &Script::driver, false},
        {"set", &Script::set, false},
        {"repeat", &Script::repeat, false},
        {"parallel", &Script::parallel, false},
        {"stages", &Script::stages, false},
    };
    const Verb* found = nullptr;
    for (const Verb& verb : verbs) {
      if (!step.has(verb.key)) continue;
      if (found)
        step.fail(
            fmt::format(R"("{}" and "{}" are two steps; give each its own {{ }})", found->key, verb.key));
      found = &verb;
    }
    if (found) return *found;
    std::vector<std::string> keys;
    for (const Verb& verb : verbs) keys.emplace_back(verb.key);
    for (const auto& [key, value] : step.members()) {
      const std::string hint = did_you_mean(key, keys);
      if (!hint.empty()) value.fail(fmt::format("unknown step {}{}", in_quotes(key), hint));
    }
    step.fail("a step needs one of the keys " + list_of(keys, "or"));
  }

  Source& source_of(const Table& table) { return draft_.workload.source(table.source); }
  Bytes size_of(const Table& table) { return source_of(table).total_size(); }
  FrameId named(const JsonNode& name) { return find_named(names_, name, "source or earlier result"); }

  FrameId current(const JsonObject& step) const {
    if (!current_) step.node().fail(R"(there is no data yet; put a step {"read": "NAME"} before this one)");
    return *current_;
  }

  void then(const JsonObject& step, Operation operation) {
    current_ = frames_.add(current(step), std::move(operation), step.node());
  }

  Flow compute(const JsonObject& step) {
    uses_rates_ = true;
    return frames_.compute(current(step));
  }

  void end_action() {
    std::vector<Action>& actions = draft_.workload.actions;
    draft_.action.after = std::exchange(latest_, {static_cast<std::uint32_t>(actions.size())});
    draft_.action.settings = settings_;
    actions.push_back(std::exchange(draft_.action, {}));
  }

  void read(JsonObject&, const JsonNode& name) { current_ = named(name); }

  void filter(JsonObject& step, const JsonNode& kept) {
    then(step,
         RowFunction{
             .name = "Filter", .per_row = rates_.seconds("builtin_row_seconds"), .rows = read_share(kept)});
  }

  void row_function(JsonObject& step, const char* name, const char* rate, bool in_python) {
    then(step,
         RowFunction{name, read_row_time(step, rates_.seconds(rate)), in_python, read_ratio(step, "rows"),
                     read_ratio(step, "width"), draft_.limits_named_in(step)});
  }

  void map(JsonObject& step, const JsonNode& label) {
    read_label(label);
    row_function(step, "Project", "builtin_row_seconds", false);
  }

  void udf(JsonObject& step, const JsonNode& kind) {
    const std::string kinds[] = {"python", "pandas"};
    if (kind.choice(kinds) == 0) {
      row_function(step, "BatchEvalPython", "python_udf_row_seconds", true);
    } else {
      row_function(step, "ArrowEvalPython", "pandas_udf_row_seconds", true);
    }
  }

  void aggregate(JsonObject& step, const JsonNode& label) {
    read_label(label);
    const Aggregate operation{.groups = static_cast<double>(step.require("groups").count(1, max_rows)),
                              .gather = read_word(step, "gather", {"collect_list", "pandas"}, ""),
                              .width = read_ratio(step, "width"),
                              .per_row = read_row_time(step, rates_.seconds("aggregate_row_seconds")),
                              .skew = read_skew(step)};
    if (operation.gather.empty() && !operation.skew.hot_keys.empty()) {
      step.require("hot_keys")
          .fail(R"(each task sums a hot key to one row before the shuffle; remove this, or add "gather" )"
                "if groups are held whole");
    }
    then(step, operation);
  }

  void distinct(JsonObject& step, const JsonNode& kept) {
    then(step,
         Aggregate{.groups_per_row = read_share(kept), .per_row = rates_.seconds("aggregate_row_seconds")});
  }

  void join(JsonObject& step, const JsonNode& right) {
    const Join operation{
        .right = named(right),
        .strategy = read_word(step, "strategy", {"auto", "broadcast", "sort_merge", "shuffle_hash"}, "auto"),
        .type = read_word(step, "type", {"inner", "left", "right", "full", "semi", "anti"}, "inner"),
        .rows = read_ratio(step, "rows"),
        .skew = read_skew(step)};
    if (operation.strategy == "broadcast") {
      if (operation.type == "right" || operation.type == "full") {
        step.require("type").fail(
            R"(this join cannot broadcast its right side; swap the sides, or drop "strategy")");
      }
      if (operation.skew.salt > 1)
        step.require("salt").fail("a broadcast join has no shuffle to salt; remove this");
      const auto table = tables_.find(right.scalar());
      if (table != tables_.end() && !table->second.lookup) table->second.lookup = true;
    }
    then(step, operation);
  }

  void unite(JsonObject& step, const JsonNode& other) { then(step, Union{named(other)}); }

  void sort(JsonObject& step, const JsonNode& label) {
    read_label(label);
    then(step, Sort{});
  }

  void window(JsonObject& step, const JsonNode& label) {
    read_label(label);
    then(step, Window{read_skew(step)});
  }

  void repartition(JsonObject& step, const JsonNode& partitions) {
    const Skew skew = read_skew(step);
    const bool by_key = step.flag("by_key") || !skew.hot_keys.empty();
    then(step, Repartition{read_task_count(partitions), by_key, skew});
  }

  void coalesce(JsonObject& step, const JsonNode& tasks) {
    then(step, Coalesce{static_cast<int>(tasks.count(1, max_tasks))});
  }

  void cache(JsonObject& step, const JsonNode& label) {
    read_label(label);
    then(step, Cache{!step.flag("memory_only")});
  }

  void checkpoint(JsonObject& step, const JsonNode& label) {
    read_label(label);
    then(step, Cache{});
    compute(step);
    frames_.cut_lineage(*current_);
    draft_.action.name = "checkpoint";
    end_action();
  }

  void write(JsonObject& step, const JsonNode&) {
    write_out(step, compute(step), draft_);
    end_action();
  }

  void merge_into(JsonObject& step, const JsonNode& target) {
    uses_rates_ = true;
    merge(step, find_named(tables_, target, "source"), current(step), frames_, draft_);
    end_action();
  }

  void count(JsonObject& step, const JsonNode& label) {
    read_label(label);
    count_rows(step.node(), compute(step), draft_);
    end_action();
  }

  void collect(JsonObject& step, const JsonNode& label) {
    read_label(label);
    collect_rows(step.node(), compute(step), draft_);
    end_action();
  }

  void driver(JsonObject&, const JsonNode& time) {
    draft_.spend(time, 10);
    draft_.action = {.name = "driver work", .driver_before = checked_time(time.duration(), time)};
    end_action();
  }

  void set(JsonObject&, const JsonNode& settings) {
    for (const auto& [key, value] : settings.members()) settings_[key] = value.scalar();
  }

  void repeat(JsonObject& step, const JsonNode& times) {
    constexpr std::int64_t max_rounds = 100'000;
    const JsonNode steps = step.require("steps");
    for (std::int64_t left = times.count(1, max_rounds); left > 0; --left) run_steps(steps);
  }

  /// Each list is a thread. It starts from the current frame, and what follows waits for all of them.
  void parallel(JsonObject&, const JsonNode& threads) {
    const auto frame = current_;
    const std::vector<std::uint32_t> start = latest_;
    std::vector<std::uint32_t> ends;
    for (const JsonNode& thread : threads.items()) {
      latest_ = start;
      run_steps(thread);
      draft_.spend(thread, start.size() + latest_.size());
      ends.insert(ends.end(), latest_.begin(), latest_.end());
      current_ = frame;
    }
    if (threads.items().empty()) threads.fail("list the steps of at least one thread");
    std::sort(ends.begin(), ends.end());
    ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
    latest_ = std::move(ends);
  }

  void stages(JsonObject&, const JsonNode& list) { run_stages(list); }

  Draft& draft_;
  const Rates& rates_;
  Frames frames_;
  std::map<std::string, Table> tables_;
  std::map<std::string, FrameId> names_;
  std::optional<FrameId> current_;
  std::vector<std::uint32_t> latest_;  ///< The actions that the next one waits for.
  Properties settings_;
  bool uses_rates_ = false;
};

}  // namespace

bool run_script(JsonObject& document, Draft& draft) {
  Script script(draft);
  if (const auto sources = document.find("sources")) script.declare_sources(*sources);
  if (const auto stages = document.find("stages")) {
    script.run_stages(*stages);
  } else {
    script.run_steps(document.require("steps"));
  }
  if (draft.workload.actions.empty()) {
    document.require("steps").fail(
        R"(nothing makes Spark run these steps; end them with "write", "count" or "collect")");
  }
  script.finish();
  return script.uses_rates();
}

}  // namespace gluesim::inputs::written
