#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "models/answers/questions.h"
#include "models/base/lists.h"
#include "models/base/quantities.h"
#include "models/base/statistics.h"
#include "models/base/text.h"
#include "models/fit/run_groups.h"
#include "models/inputs/aws/flow_file.h"
#include "models/inputs/scenario/schedule.h"
#include "models/platform/memory_files.h"

namespace gluesim::answers {
namespace {

namespace fs = std::filesystem;
using recording::Flow;

std::optional<Flow> flow_in(const std::string& path) {
  // Anything else is for the readers of logs, which read it once and word their own errors.
  if (!is_file(path) || inputs::is_log(path)) return std::nullopt;
  inputs::Input input = inputs::read_input(path);
  auto* records = std::get_if<recording::Records>(&input);
  if (records == nullptr || records->flows.empty()) return std::nullopt;
  if (records->flows.size() > 1) {
    throw InputError(fmt::format("{}: it defines {}; save one, with `aws glue get-workflow --include-graph`",
                                 path, count_of(std::ssize(records->flows), "pipeline")));
  }
  return std::move(records->flows.front());
}

/// A job that only records show, as one task that is as long and as dear as its usual run.
std::optional<JsonValue> fixed_scenario(const recording::Records& records, const std::string& job,
                                        const glue::Catalogue& catalogue) {
  const fit::JobHistory history = fit::history_of(records, job, catalogue, {}, {.lenient = true});
  fit::PastRuns runs;
  std::vector<Usd> costs;
  for (const fit::PastRun& run : history.runs) {
    if (!run.succeeded() || runs.size() == fit::recent_runs ||
        (!runs.empty() && run.tariff->cluster != runs.front()->tariff->cluster))
      continue;
    runs.push_back(&run);
    costs.push_back(run.cost);
  }
  if (runs.empty()) return std::nullopt;
  const std::optional<glue::Cluster>& ran = runs.front()->workers();
  const bool is_usual = ran && ran->is_glue_type && ran->workers > 1 && !history.not_modelled;
  const glue::Cluster cluster = is_usual ? *ran : glue::resolve_cluster(catalogue, {}, {.workers = 2});
  const double billed = to_seconds(fit::usual_time(runs));
  const double before_work =
      glue::assumed(cluster, "startup_seconds") + glue::assumed(cluster, "first_executor_seconds");
  // The price stands in for Flex, Auto Scaling and the version, none of which one task would reproduce.
  const double dpu_hours = cluster.workers * cluster.dpu_per_worker * std::max(billed, 60.0) / 3600;
  const JsonValue size = JsonValue::object({{"worker_type", cluster.worker_type},
                                            {"workers", cluster.workers},
                                            {"price_per_dpu_hour", median(costs) * (1 / dpu_hours)}});
  const JsonValue task = JsonValue::object(
      {{"tasks", 1}, {"time", fmt::format("{:.0f}s", std::max(1.0, billed - before_work))}});
  return JsonValue::object({{"cluster", size}, {"stages", JsonValue::array({task})}});
}

class PipelineWriter {
 public:
  PipelineWriter(std::vector<fs::path> folders, const std::string& output, const glue::Catalogue& catalogue)
      : folders_(std::move(folders)),
        base_(output == "-" ? fs::current_path() : fs::absolute(output).parent_path()),
        catalogue_(catalogue) {}

  File write(const Flow& flow) && {
    JsonValue jobs = JsonValue::array(), json = JsonValue::object({{"name", flow.name}});
    // For each step, the jobs that have ended once it has, and that nothing between waits for.
    std::vector<std::vector<std::string>> ends;
    std::set<std::string> names;
    for (const Flow::Step& step : flow.steps) {
      std::vector<std::string> after;
      for (const std::size_t earlier : step.after) add_each_once(after, ends[earlier]);
      const bool is_wait = step.job.empty();
      if (is_wait && step.wait == Duration()) {
        ends.push_back(std::move(after));
        continue;
      }
      const std::string& own_name = is_wait ? step.name : step.job;
      std::string name = own_name;
      for (int run = 2; !names.insert(name).second; ++run) name = fmt::format("{} ({})", own_name, run);
      JsonValue job = JsonValue::object({{"name", name}});
      if (!is_wait && name != step.job) job.set("job", step.job);
      if (!after.empty()) job.set("after", after);
      if (is_wait) {
        job.set("wait", fmt::format("{}s", step.wait / std::chrono::seconds(1)));
      } else {
        add_evidence(step, job);
      }
      jobs.push(std::move(job));
      ends.push_back({name});
    }
    Notes notes;
    for (const Flow::Step& step : flow.steps) {
      if (step.overrides.has_size()) notes.add(Code::sized_by_state, in_quotes(step.name));
    }
    for (const std::string& sentence : flow.unmapped) notes.add(Code::not_mapped, sentence);
    if (!flow.unmapped.empty()) json.set("description", "Not mapped: " + join(flow.unmapped, "; "));
    try {
      if (!flow.schedule.empty() && inputs::runs_per_month(flow.schedule) > 0)
        json.set("schedule", flow.schedule);
    } catch (const InputError& error) {
      notes.add(Code::not_mapped, fmt::format("its schedule: {}", error.what()));
    }
    if (!fixed_.empty()) notes.add(Code::job_has_fixed_time, list_of(fixed_, "and"));
    if (!missing_.empty()) notes.add(Code::job_has_no_input, list_of(missing_, "and"));
    return {json.set("jobs", jobs).dump(), notes};
  }

 private:
  std::string path_to(const fs::path& input) const {
    return fs::absolute(input).lexically_normal().lexically_proximate(base_.lexically_normal()).string();
  }

  void set_input(const fs::path& input, const Flow::Overrides& own, JsonValue& job) const {
    job.set("input", path_to(input));
    JsonValue cluster = JsonValue::object();
    bool has_own = false;
    const auto set = [&](const char* key, const auto& value) {
      cluster.set(key, value);
      has_own = true;
    };
    if (!own.worker_type.empty()) set("worker_type", own.worker_type);
    if (own.workers) set("workers", *own.workers);
    if (!own.execution_class.empty()) set("execution_class", lowercase(own.execution_class));
    if (own.timeout_minutes) set("timeout", fmt::format("{}m", *own.timeout_minutes));
    if (has_own) job.set("cluster", cluster);
  }

  /// Run records show what the job was started with, so only a log or a scenario needs the step's overrides.
  void add_evidence(const Flow::Step& step, JsonValue& job) {
    const std::string& name = step.job;
    const std::string file = inputs::file_name(name);
    for (const fs::path& folder : folders_) {
      for (const fs::path& input : {folder / file, folder / (file + ".json")}) {
        std::error_code ignored;
        if (!fs::exists(input, ignored)) continue;
        const auto evidence = whatif::load_evidence(std::vector{input.string()}, catalogue_);
        const auto* records = std::get_if<recording::Records>(&evidence);
        if (records == nullptr) return set_input(input, step.overrides, job);
        if (const auto scenario = fixed_scenario(*records, name, catalogue_)) {
          job.set("resize", false).set("scenario", *scenario);
          return add_once(fixed_, in_quotes(name));
        }
      }
    }
    set_input(folders_.front() / file, step.overrides, job);
    add_once(missing_, in_quotes(name));
  }

  std::vector<fs::path> folders_;
  fs::path base_;
  const glue::Catalogue& catalogue_;
  std::vector<std::string> fixed_, missing_;
};

}  // namespace

std::optional<File> import_pipeline(const std::vector<std::string>& inputs, const std::string& output,
                                    const glue::Catalogue& catalogue) {
  const std::optional<Flow> flow = flow_in(inputs.front());
  if (!flow) return std::nullopt;
  if (!inputs::has_jobs(*flow)) {
    throw InputError(fmt::format("{}: it starts no Glue job by name{}", inputs.front(),
                                 flow->unmapped.empty() ? "" : ": " + join(flow->unmapped, "; ")));
  }
  std::vector<fs::path> folders(inputs.begin() + 1, inputs.end());
  for (const fs::path& folder : folders) {
    if (!fs::is_directory(folder))
      throw InputError(folder.string() +
                       ": it is no folder; after a pipeline, give the folder that holds its jobs' folders");
  }
  if (folders.empty()) folders.push_back(fs::absolute(inputs.front()).parent_path());
  return PipelineWriter(std::move(folders), output, catalogue).write(*flow);
}

}  // namespace gluesim::answers
