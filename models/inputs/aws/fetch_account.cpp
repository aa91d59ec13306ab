#include "models/inputs/aws/fetch_account.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <utility>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/inputs/aws/aws_json.h"
#include "models/inputs/aws/flow_file.h"
#include "models/inputs/survey.h"
#include "models/platform/files.h"
#include "models/platform/parallel.h"

namespace gluesim::inputs {
namespace {

namespace fs = std::filesystem;

/// With waits that double from half a second, that is about a minute.
constexpr int patient_retries = 7;

/// The jobs that a fetch has finished, in a hidden folder that goes when all are done.
class Journal {
 public:
  /// `question` sets this fetch apart from one of other runs or of another account.
  Journal(const fs::path& root, const std::string& question) : folder_(root / ".unfinished") {
    const fs::path head = folder_ / "@question";
    std::error_code missing;
    const auto begun = fs::last_write_time(head, missing);
    // After a day, the jobs that were brought have newer runs.
    if (!missing && fs::file_time_type::clock::now() - begun < std::chrono::days(1) &&
        read_text_file(head) == question)
      return;
    close();
    make_private_folder(folder_);
    write_file(head, question);
  }

  std::optional<FetchedJob> find(const std::string& job) const {
    const fs::path entry = folder_ / file_name(job), saved = folder_.parent_path() / file_name(job);
    std::error_code ignored;
    if (!fs::exists(entry, ignored) || !fs::exists(saved / "runs.json", ignored)) return std::nullopt;
    try {
      JsonObject done(JsonNode::parse(read_text_file(entry), entry.string()));
      FetchedJob fetched{.name = job,
                         .folder = saved,
                         .records = static_cast<std::size_t>(done.require("records").count(0, 1'000'000'000)),
                         .logs_events = done.flag("logs_events")};
      if (const auto kind = done.find("not_modelled")) fetched.not_modelled = kind->text();
      for (const JsonNode& item : done.require("runs").items()) {
        JsonObject run(item);
        fetched.runs.push_back({text_of(item, "id"), text_of(item, "state"), {}, run.flag("metrics")});
        if (run.flag("log"))
          fetched.runs.back().log = run.flag("events") ? Origin::event_log : Origin::driver_log;
      }
      return fetched;
    } catch (const InputError&) {
      return std::nullopt;  // It is fetched again.
    }
  }

  void enter(const FetchedJob& job) const {
    JsonValue runs = JsonValue::array();
    for (const FetchedRun& run : job.runs) {
      runs.push(JsonValue::object({{"id", run.id},
                                   {"state", run.state},
                                   {"log", run.log.has_value()},
                                   {"events", run.log == Origin::event_log},
                                   {"metrics", run.has_metrics}}));
    }
    write_file(folder_ / file_name(job.name), JsonValue::object({{"records", job.records},
                                                                 {"logs_events", job.logs_events},
                                                                 {"not_modelled", job.not_modelled},
                                                                 {"runs", runs}})
                                                  .dump());
  }

  void close() const {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

 private:
  fs::path folder_;
};

/// The jobs' names stand for the account, which the environment can choose as well as the options.
std::string question_of(const AwsCli& aws, const RunChoice& choice, const std::vector<JobRecord>& jobs) {
  std::string account;
  for (const JobRecord& job : jobs) account += fmt::format("{}\n{}\n", job.name, job.role);
  return fmt::format("{} {} {} {}\n", json_string(aws.profile), json_string(aws.region),
                     choice.last.value_or(0), stable_hash(account));
}

/// Whether no other request would fare better.
bool stops_all(const InputError& error) {
  const auto* refusal = dynamic_cast<const AwsError*>(&error);
  return refusal != nullptr && refusal->failure != AwsFailure::denied &&
         refusal->failure != AwsFailure::missing && refusal->failure != AwsFailure::other;
}

class PipelineFetcher {
 public:
  PipelineFetcher(const AwsCli& aws, const fs::path& root, FetchedAccount& account)
      : aws_(aws), root_(root), account_(account) {}

  void fetch() {
    each_of("glue", "list-workflows", "Workflows", [&](const JsonNode& name) {
      const JsonNode answer = ask("glue", "get-workflow", {{"Name", name.text()}, {"IncludeGraph", true}},
                                  "the workflow " + in_quotes(name.text()));
      // One with no triggers has no graph.
      const auto workflow = answer.find("Workflow");
      if (workflow && workflow->find("Graph")) save("workflow", answer);
    });
    each_of("stepfunctions", "list-state-machines", "stateMachines", [&](const JsonNode& machine) {
      save("states", ask("stepfunctions", "describe-state-machine",
                         {{"stateMachineArn", text_of(machine, "stateMachineArn")}},
                         "the state machine " + in_quotes(text_of(machine, "name"))));
    });
    std::sort(account_.pipelines.begin(), account_.pipelines.end());
    std::sort(account_.problems.begin(), account_.problems.end());
  }

 private:
  JsonNode ask(const std::string& service, const std::string& operation,
               std::initializer_list<JsonValue::Member> request, const std::string& subject) const {
    return JsonNode::parse(aws_.call(service, operation, JsonValue::object(request), subject), subject);
  }

  void noting_refusal(const std::function<void()>& work) {
    if (stopped_) return;
    try {
      work();
    } catch (const InputError& error) {
      if (stops_all(error)) {
        stopped_ = true;
        throw;
      }
      const std::lock_guard guard(lock_);
      account_.problems.emplace_back(error.what());
    }
  }

  void each_of(const std::string& service, const std::string& operation, std::string_view key,
               const std::function<void(const JsonNode&)>& bring) {
    std::vector<JsonNode> items;
    noting_refusal([&] { items = items_of(ask(service, operation, {}, "the list of pipelines"), key); });
    for_each_index(items.size(), [&](std::size_t i) { noting_refusal([&] { bring(items[i]); }); });
  }

  void save(std::string_view kind, const JsonNode& answer) {
    std::vector<Flow> flows;
    read_flows(answer, flows);
    if (flows.empty() || !has_jobs(flows.front())) return;
    write_file(root_ / fmt::format("{}@{}.json", kind, file_name(flows.front().name)),
               to_saved_json(flows.front()));
    const std::lock_guard guard(lock_);
    account_.pipelines.push_back(flows.front().name);
  }

  const AwsCli& aws_;
  const fs::path& root_;
  FetchedAccount& account_;
  std::mutex lock_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace

FetchedAccount fetch_account(AwsCli aws, RunChoice choice, const fs::path& root) {
  aws.retries = patient_retries;
  choice.each_load = !choice.last;
  const std::vector<JobRecord> definitions = fetch_definitions(aws, std::nullopt);
  if (definitions.empty())
    throw InputError("the account has no Glue jobs in this region; check ‹profile› and ‹region›");
  const Journal journal(root, question_of(aws, choice, definitions));
  FetchedAccount account{.jobs = std::vector<FetchedJob>(definitions.size())};
  std::atomic<std::size_t> done = 0, kept = 0;
  std::atomic<bool> stopped = false;
  const auto bring = [&](std::size_t i) {
    if (stopped) return;
    FetchedJob& job = account.jobs[i];
    try {
      auto earlier = journal.find(definitions[i].name);
      kept += earlier ? 1 : 0;
      job = earlier ? std::move(*earlier) : fetch_job(aws, definitions[i], choice, root);
      if (job.throttled && !job.problems.empty()) throw AwsError(AwsFailure::throttled, job.problems.back());
      if (!earlier && job.problems.empty()) journal.enter(job);
    } catch (const InputError& error) {
      if (stops_all(error)) {
        stopped = true;
        throw;
      }
      job = {.name = definitions[i].name, .problems = {error.what()}};
    }
    ++done;
  };
  try {
    for_each_index("Fetching jobs", definitions.size(), bring);
    PipelineFetcher(aws, root, account).fetch();
  } catch (const AwsError& error) {
    throw AwsError(error.failure,
                   fmt::format("stopped after {} of {}, and the same command goes on from there. {}",
                               done.load(), count_of(std::ssize(definitions), "job"), error.what()));
  }
  account.kept = kept;
  // A job with no folder is worth another try, without the hours that the others took.
  if (std::none_of(account.jobs.begin(), account.jobs.end(),
                   [](const FetchedJob& job) { return job.folder.empty(); }))
    journal.close();
  return account;
}

}  // namespace gluesim::inputs
