#include "models/inputs/scenario/baseline_file.h"

#include <fmt/core.h>

#include "models/base/json_value.h"
#include "models/base/text.h"
#include "models/platform/files.h"

namespace gluesim::inputs {
namespace {

namespace fs = std::filesystem;

/// A later release may add keys, and must still read every earlier version.
constexpr std::int64_t format_version = 1;
constexpr std::string_view version_key = "gluesim_baseline";
constexpr double largest_figure = 1e12;

bool is_local(const std::string& input) { return input != "-" && !contains(input, "://"); }

Duration seconds_in(const JsonNode& node) { return from_seconds(node.number(0, largest_figure)); }

SavedRun parse_entry(const JsonNode& node) {
  JsonObject entry(node);
  SavedRun measured{.cluster = entry.require("cluster").text(),
                    .runtime = seconds_in(entry.require("wall_seconds")),
                    .cost = {entry.require("cost_usd").number(0, largest_figure)}};
  for (const auto& [name, span] : entry.require("stage_seconds").members())
    measured.stages[name] = seconds_in(span);
  return measured;
}

JsonValue to_json(const SavedRun& measured) {
  JsonValue stages = JsonValue::object();
  for (const auto& [name, span] : measured.stages) stages.add(name, span);
  return JsonValue::object({{"cluster", measured.cluster},
                            {"wall_seconds", measured.runtime},
                            {"cost_usd", measured.cost},
                            {"stage_seconds", stages}});
}

}  // namespace

bool is_baseline(const JsonNode& document) { return document.find(version_key).has_value(); }

Baselines::Baselines(const std::vector<std::string>& inputs, std::optional<fs::path> one_file)
    : one_file_(std::move(one_file)) {
  for (const std::string& input : inputs) {
    const fs::path path = file_of(input);
    if (!files_.contains(path)) files_[path] = read(path);
  }
}

Baselines::File Baselines::read(const fs::path& path) {
  File file;
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return file;
  const JsonNode document = JsonNode::parse(read_text_file(path, limits::baseline), path.string());
  if (!is_baseline(document))
    document.fail("it is not a gluesim baseline; name another file with ‹baseline›");
  JsonObject object(document);
  if (const JsonNode version = object.require(version_key); version.count(1, 1'000'000) > format_version) {
    version.fail("a newer gluesim saved this baseline; upgrade, or delete it and use ‹update_baseline›");
  }
  for (const auto& [input, cases] : object.require("inputs").members()) {
    for (const auto& [label, entry] : cases.members()) file.inputs[input][label] = parse_entry(entry);
  }
  return file;
}

fs::path Baselines::file_of(const std::string& input) const {
  if (one_file_) return *one_file_;
  // A rolling log is a folder, and may be named with a slash at its end.
  const fs::path path =
      is_local(input) ? fs::path(input.substr(0, input.find_last_not_of('/') + 1)) : fs::path();
  return (path.parent_path() / baseline_file_name).lexically_normal();
}

std::string Baselines::key_of(const std::string& input) const {
  if (!is_local(input)) return input;
  const fs::path folder = fs::absolute(file_of(input)).lexically_normal().parent_path();
  const fs::path path = fs::absolute(input.substr(0, input.find_last_not_of('/') + 1)).lexically_normal();
  return path.lexically_relative(folder).generic_string();
}

const SavedRun* Baselines::find(const std::string& input, const std::string& label) const {
  const auto& inputs = files_.at(file_of(input)).inputs;
  const auto cases = inputs.find(key_of(input));
  if (cases == inputs.end()) return nullptr;
  const auto entry = cases->second.find(label);
  return entry == cases->second.end() ? nullptr : &entry->second;
}

void Baselines::set(const std::string& input, const std::string& label, SavedRun measured) {
  File& file = files_.at(file_of(input));
  file.inputs[key_of(input)][label] = std::move(measured);
  file.touched = true;
}

std::vector<std::string> Baselines::save() const {
  std::vector<std::string> written;
  for (const auto& [path, file] : files_) {
    if (!file.touched) continue;
    JsonValue inputs = JsonValue::object();
    for (const auto& [input, cases] : file.inputs) {
      std::error_code ignored;
      if (is_local(input) && !fs::exists((path.parent_path() / input).lexically_normal(), ignored)) continue;
      JsonValue entries = JsonValue::object();
      for (const auto& [label, measured] : cases) entries.set(label, to_json(measured));
      inputs.add(input, std::move(entries));
    }
    write_file(path, JsonValue::object({{version_key, format_version}, {"inputs", inputs}}).dump());
    written.push_back(path.string());
  }
  return written;
}

}  // namespace gluesim::inputs
