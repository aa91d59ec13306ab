#include <fmt/format.h>

#include "models/answers/questions.h"
#include "models/base/escape.h"
#include "models/base/quantities.h"
#include "models/base/text.h"

namespace gluesim::answers {
namespace {

using inputs::FetchedJob, inputs::FetchedRun;
using recording::Origin;

bool has_log(const FetchedJob& job, std::optional<Origin> kind = {}) {
  return std::any_of(job.runs.begin(), job.runs.end(),
                     [&](const FetchedRun& run) { return run.log && (!kind || run.log == kind); });
}

std::string log_name(std::optional<Origin> log) {
  return !log ? "none" : log == Origin::event_log ? "event log" : "driver log";
}

Document& describe(const FetchedJob& job, Document& page) {
  page << Line{fmt::format("{}: {} in {}", job.name,
                           count_of(static_cast<std::int64_t>(job.records), "run record"),
                           job.folder.string())};
  if (job.not_modelled)
    return page << Paragraph{fmt::format("It is {}, which is not modelled.", *job.not_modelled), 2};
  for (const FetchedRun& run : job.runs) {
    page << Line{fmt::format("  {} ({}): {}{}", run.id, run.state, run.log ? log_name(run.log) : "no log",
                             run.has_metrics ? " and metrics" : "")};
  }
  if (has_log(job, Origin::event_log) || !job.problems.empty()) return page;
  if (job.logs_events)
    return page << Paragraph{"The job writes event logs, but none was found for these runs.", 2};
  return page << Paragraph{"For an event log, add these arguments to the job and run it once:", 2}
              << Listing{"--enable-spark-ui true\n--spark-event-logs-path s3://BUCKET/PREFIX/", 4};
}

JsonValue to_json(const FetchedJob& job) {
  JsonValue runs = JsonValue::array();
  for (const FetchedRun& run : job.runs) {
    runs.push(JsonValue::object(
        {{"id", run.id}, {"state", run.state}, {"log", log_name(run.log)}, {"metrics", run.has_metrics}}));
  }
  return JsonValue::object({{"name", job.name},
                            {"folder", job.folder.string()},
                            {"not_modelled", job.not_modelled},
                            {"run_records", job.records},
                            {"runs", runs},
                            {"problems", job.problems}});
}

struct FetchAnswer : Answer {
  inputs::FetchedAccount account;
  std::string next;

  JsonValue figures() const override {
    JsonValue list = JsonValue::array();
    for (const FetchedJob& job : account.jobs) list.push(to_json(job));
    return JsonValue::object({{"jobs", list}, {"kept_jobs", account.kept}, {"pipelines", account.pipelines}});
  }

  Document document() const override {
    Document page;
    constexpr std::size_t most_described = 10;
    std::int64_t brought = 0, records = 0, logged = 0;
    for (const FetchedJob& job : account.jobs) {
      if (job.folder.empty()) continue;
      if (account.jobs.size() <= most_described) describe(job, page);
      ++brought;
      records += static_cast<std::int64_t>(job.records);
      logged += has_log(job) ? 1 : 0;
    }
    if (account.jobs.size() > most_described)
      page << fmt::format("{} with {}, and a log for {} of them.", count_of(brought, "job"),
                          count_of(records, "run record"), logged);
    if (account.kept > 0)
      page << fmt::format("An unfinished fetch had brought {} already.",
                          count_of(static_cast<std::int64_t>(account.kept), "job"));
    if (!account.pipelines.empty()) page << "Pipelines: " + shorten(join(account.pipelines, ", "), 300);
    return page << Line{"Next: gluesim " + next};
  }
};

}  // namespace

AnyAnswer fetch(const FetchRequest& request) {
  auto answer = std::make_unique<FetchAnswer>();
  std::vector<FetchedJob>& jobs = answer->account.jobs;
  if (request.job) {
    for (const recording::JobRecord& job : inputs::fetch_definitions(request.aws, request.job))
      jobs.push_back(inputs::fetch_job(request.aws, job, request.runs, request.folder));
    if (jobs.empty())
      throw InputError(
          fmt::format("AWS gave no job {}; check ‹profile› and ‹region›", in_quotes(*request.job)));
  } else {
    answer->account = inputs::fetch_account(request.aws, request.runs, request.folder);
  }
  for (const std::string& problem : answer->account.problems) answer->notes.add(Code::aws_refused, problem);
  std::int64_t refused = 0;
  for (const FetchedJob& job : jobs) {
    for (const std::string& problem : job.problems) answer->notes.add(Code::aws_refused, problem);
    refused += !job.problems.empty() && !has_log(job) ? 1 : 0;
  }
  answer->next = request.job ? "sweep " + escape_shell(jobs.front().folder.string())
                             : "fleet " + escape_shell(request.folder);
  if (refused > 0)
    answer->error = fmt::format("AWS refused requests, so there is no log for {}; see the warnings",
                                count_of(refused, "job"));
  return answer;
}

}  // namespace gluesim::answers
