#include "models/inputs/scenario/pipeline_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.h"
#include "models/inputs/input.h"
#include "models/inputs/scenario/scenario_file.h"
#include "models/inputs/scenario/schedule.h"
#include "models/platform/limits.h"
#include "models/platform/parallel.h"

namespace gluesim::inputs {
namespace {

using workload::Pipeline, workload::PipelineJob;

constexpr double largest_quota = 1e7;

std::vector<std::string> texts(const std::optional<JsonNode>& node) {
  std::vector<std::string> texts;
  if (!node) return texts;
  for (const JsonNode& item : node->one_or_more()) texts.emplace_back(trim(item.text()));
  return texts;
}

/// An item of "jobs". A wait has only a name and what it follows.
struct Item : PipelineJob {
  std::optional<Duration> wait;
};

Pipeline scenario_as_pipeline(const JsonNode& document, const JobLoader& loader) {
  workload::Scenario scenario = parse_scenario(document);
  const workload::CheckKeys keys = scenario.for_check;
  return pipeline_of(loader.from_scenario(std::move(scenario)), keys);
}

PipelineJob job_of_scenario(const JsonNode& document, const JobLoader& loader) {
  return scenario_as_pipeline(document, loader).jobs.front();
}

PipelineJob job_of_input(const JsonNode& input, const JobLoader& loader) {
  std::vector<std::string> paths = texts(input);
  if (paths.empty()) input.fail("the list is empty; name a scenario or a log");
  const std::filesystem::path folder = std::filesystem::path(input.file()).parent_path();
  for (std::string& path : paths) {
    if (contains(path, "://")) continue;
    std::replace(path.begin(), path.end(), '\\', '/');
    path = (folder.empty() && path == "-" ? "./-" : folder / path).string();
  }
  try {
    if (const auto document = paths.size() == 1 ? read_json_input(paths.front()) : std::nullopt) {
      if (is_pipeline(*document)) document->fail("it is a pipeline; list its jobs here instead");
      if (is_scenario(*document)) return job_of_scenario(*document, loader);
    }
    return loader.from_paths(paths);
  } catch (const InputError& error) {
    input.fail(error.what());
  }
}

Item parse_item(const JsonNode& node, const JobLoader& loader) {
  JsonObject object(node);
  const std::string name(trim(object.require("name").text()));
  object.find("after");
  object.find("description");
  if (const auto wait = object.find("wait")) {
    for (const char* key : {"input", "scenario"}) {
      if (node.has(key)) wait->fail(R"(a wait is an item of its own, which this job names under "after")");
    }
    object.reject_other_keys();
    if (wait->duration() < std::chrono::seconds(1) || wait->duration() > limits::run_time)
      wait->fail("a wait takes from a second to a year");
    return {{.name = name}, wait->duration()};
  }
  const auto input = object.find("input");
  const auto scenario = object.find("scenario");
  const auto cluster = object.find("cluster");
  const auto deployed_as = object.find("job");
  const bool resize = object.flag("resize", true);
  object.reject_other_keys();
  if (input.has_value() == scenario.has_value()) {
    node.fail(R"(give either "input", the path of a scenario or log, or "scenario", the scenario itself)");
  }
  const bool is_inline = scenario && scenario->is_object();
  if (const auto expect = is_inline ? scenario->find("expect") : std::nullopt) {
    expect->fail(
        R"(only the pipeline's own "expect" is checked; move it there, or this job to its own file)");
  }

  PipelineJob job =
      is_inline ? job_of_scenario(*scenario, loader) : job_of_input(input ? *input : *scenario, loader);
  job.name = name;
  job.resize = resize;
  if (cluster) job.config = parse_config(*cluster);
  if (deployed_as) job.deployed_as = texts(deployed_as);
  return {std::move(job)};
}

void link_jobs(const std::vector<JsonNode>& nodes, std::vector<Item>& jobs) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].name.empty() || std::count(names.begin(), names.end(), jobs[i].name) > 0) {
      nodes[i].fail(fmt::format("its name is {}; give each job a name of its own", in_quotes(jobs[i].name)));
    }
    names.push_back(jobs[i].name);
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const auto after = nodes[i].find("after");
    for (const JsonNode& item : after ? after->one_or_more() : std::vector<JsonNode>{}) {
      const std::string name(trim(item.text()));
      const std::size_t earlier = std::find(names.begin(), names.end(), name) - names.begin();
      if (earlier == names.size()) {
        item.fail(fmt::format("no job is named {}{}", in_quotes(name), did_you_mean(name, names)));
      }
      if (std::count(jobs[i].after.begin(), jobs[i].after.end(), earlier) == 0)
        jobs[i].after.push_back(earlier);
    }
  }
}

/// Keeps the file's order, but for moving a job ahead of the first that waits for it.
class DependencyOrder {
 public:
  DependencyOrder(const std::vector<JsonNode>& nodes, const std::vector<Item>& jobs)
      : nodes_(nodes), jobs_(jobs), positions_(jobs.size()) {
    for (std::size_t job = 0; job < jobs.size(); ++job) place(job);
  }

  std::vector<Item> take() { return std::move(ordered_); }

 private:
  std::size_t place(std::size_t job) {
    if (const auto position = positions_[job]) return *position;
    if (const auto first = std::find(path_.begin(), path_.end(), job); first != path_.end()) {
      std::string cycle;
      for (auto step = first; step != path_.end(); ++step) cycle += in_quotes(jobs_[*step].name) + " after ";
      nodes_[path_.back()].fail(fmt::format("the jobs wait for each other: {}{}; remove one of these links",
                                            cycle, in_quotes(jobs_[job].name)));
    }
    path_.push_back(job);
    Item placed = jobs_[job];
    for (std::size_t& earlier : placed.after) earlier = place(earlier);
    path_.pop_back();
    positions_[job] = ordered_.size();
    ordered_.push_back(std::move(placed));
    return ordered_.size() - 1;
  }

  const std::vector<JsonNode>& nodes_;
  const std::vector<Item>& jobs_;
  std::vector<std::optional<std::size_t>> positions_;
  std::vector<std::size_t> path_;
  std::vector<Item> ordered_;
};

}  // namespace

bool is_pipeline(const JsonNode& document) { return document.find("jobs").has_value(); }

Pipeline parse_pipeline(const JsonNode& document, const JobLoader& loader) {
  if (!is_pipeline(document)) return scenario_as_pipeline(document, loader);
  document.reject_nulls(/*except=*/"scenario");
  JsonObject object(document);
  Pipeline pipeline;
  const auto name = object.find("name");
  pipeline.name = name ? name->text() : std::filesystem::path(document.file()).stem().string();
  if (const auto quota = object.find("dpu_quota")) pipeline.dpu_quota = quota->number(1, largest_quota);
  if (const auto deadline = object.find("deadline")) pipeline.deadline = deadline->duration();
  if (const auto schedule = object.find("schedule"))
    pipeline.runs_per_month = schedule->parsed(runs_per_month);
  if (const auto runs = object.find("runs_per_month")) {
    if (pipeline.runs_per_month) runs->fail(R"("schedule" says this already; keep one of the two)");
    pipeline.runs_per_month = runs->number(0, most_runs_per_month);
  }
  const JsonNode list = object.require("jobs");
  pipeline.expect = object.find("expect");
  for (const char* key : {"description", "$schema"}) object.find(key);
  object.reject_other_keys();

  const std::vector<JsonNode> nodes = list.items();
  if (nodes.empty() || nodes.size() > limits::pipeline_jobs)
    list.fail(fmt::format("list from 1 to {} jobs", limits::pipeline_jobs));
  std::vector<Item> jobs(nodes.size());
  for_each_index("Reading jobs", nodes.size(),
                 [&](std::size_t i) { jobs[i] = parse_item(nodes[i], loader); });
  link_jobs(nodes, jobs);
  for (Item& item : DependencyOrder(nodes, jobs).take()) {
    if (item.wait) {
      pipeline.waits.push_back({pipeline.jobs.size() + pipeline.waits.size(), *item.wait, item.after});
    } else {
      pipeline.jobs.push_back(std::move(item));
    }
  }
  if (pipeline.jobs.empty()) list.fail("these are all waits; add a job");
  return pipeline;
}

Pipeline pipeline_of(workload::Workload job, const workload::CheckKeys& keys) {
  const auto model = std::make_shared<workload::Workload>(std::move(job));
  return {.name = model->name,
          .jobs = {{.name = model->name, .workload = model, .deployed_as = texts(keys.job)}},
          .runs_per_month = model->runs_per_month,
          .expect = keys.expect};
}

}  // namespace gluesim::inputs
