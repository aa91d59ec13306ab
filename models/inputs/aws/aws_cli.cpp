#include "models/inputs/aws/aws_cli.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <thread>

#include "models/base/progress.h"
#include "models/base/text.h"

namespace gluesim::inputs {
namespace {

/// A file with no name, which takes a child's output without any risk of a full pipe.
class Capture {
 public:
  Capture() : file_(std::tmpfile(), [](std::FILE* file) { std::fclose(file); }) {
    if (!file_)
      throw AwsError(AwsFailure::other,
                     fmt::format("cannot make a temporary file: {}", std::strerror(errno)));
  }
  int descriptor() const { return fileno(file_.get()); }
  std::string content() const {
    std::rewind(file_.get());
    std::string text;
    char buffer[1 << 14];
    while (const std::size_t count = std::fread(buffer, 1, sizeof buffer, file_.get()))
      text.append(buffer, count);
    return text;
  }

 private:
  std::unique_ptr<std::FILE, void (*)(std::FILE*)> file_;
};

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// The user's own, but with nothing that would wait for a key press.
std::vector<std::string> environment() {
  std::vector<std::string> variables{"AWS_PAGER=", "AWS_CLI_AUTO_PROMPT=off"};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    if (!text.starts_with("AWS_PAGER=") && !text.starts_with("AWS_CLI_AUTO_PROMPT="))
      variables.emplace_back(text);
  }
  return variables;
}

/// CLIs before 2.13, such as Debian 12's, pass over AWS_ENDPOINT_URL and would go to AWS itself.
std::optional<std::string> general_endpoint() {
  std::optional<std::string> endpoint;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    // The flag would win over these finer settings, which only a CLI that needs no help knows.
    if (text.starts_with("AWS_ENDPOINT_URL_") || text.starts_with("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS="))
      return std::nullopt;
    if (text.starts_with("AWS_ENDPOINT_URL=") && !text.ends_with('='))
      endpoint = text.substr(text.find('=') + 1);
  }
  return endpoint;
}

struct Symptom {
  AwsFailure failure;
  std::vector<std::string_view> signs;  ///< In lower case.
  std::string_view cause, mend;
};

[[noreturn]] void fail(std::string_view errors, const std::string& subject, const std::string& permission) {
  const std::string grant = fmt::format("use a profile that is allowed {}", permission);
  const Symptom symptoms[] = {
      {AwsFailure::credentials,
       {"expiredtoken", "has expired", "is expired", "requestexpired", "error loading sso token"},
       "your AWS credentials have expired",
       "renew them, as with `aws sso login`"},
      {AwsFailure::credentials,
       {"unable to locate credentials", "invalidclienttokenid", "unrecognizedclient", "invalidaccesskeyid",
        "signaturedoesnotmatch", "config profile"},
       "the AWS CLI has no valid credentials",
       "run `aws configure`, or set AWS_PROFILE"},
      {AwsFailure::credentials,
       {"must specify a region"},
       "the AWS CLI has no region",
       "set AWS_DEFAULT_REGION"},
      {AwsFailure::throttled,
       {"throttl", "rate exceeded", "slowdown", "toomanyrequests", "requestlimitexceeded"},
       "AWS throttled the request",
       "try again later, or set AWS_RETRY_MODE=adaptive and AWS_MAX_ATTEMPTS=10"},
      {AwsFailure::denied, {"accessdenied", "not authorized", "(403)"}, "access denied", grant},
      {AwsFailure::missing,
       {"notfound", "nosuchkey", "nosuchbucket", "(404)"},
       "not found",
       "check the name, the region and the account"},
  };
  const std::string said = shorten(redact(trim(errors)), 400), lower = lowercase(errors);
  for (const Symptom& symptom : symptoms) {
    for (const std::string_view sign : symptom.signs) {
      if (!contains(lower, sign)) continue;
      throw AwsError(symptom.failure, fmt::format("{}: {}; {}. The AWS CLI said: {}", subject, symptom.cause,
                                                  symptom.mend, said));
    }
  }
  throw AwsError(AwsFailure::other, fmt::format("{}: the AWS CLI failed: {}", subject,
                                                said.empty() ? "it gave no reason" : said));
}

void rest(Duration time) {
  for (constexpr Duration nap = std::chrono::milliseconds(5); time > Duration(); time -= nap) {
    checkpoint();
    std::this_thread::sleep_for(nap);
  }
}

/// The child's status. It ends with the work that it is a part of.
int wait_for(pid_t child) {
  const Activity activity("Waiting for AWS");
  int status = 0;
  try {
    while (waitpid(child, &status, WNOHANG) == 0) rest(Duration(1));
  } catch (const Stopped&) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    throw;
  }
  return status;
}

std::string run_once(const AwsCli& cli, std::vector<std::string> words, const std::string& subject,
                     const std::string& permission) {
  words.insert(words.begin(), "aws");
  if (!cli.profile.empty()) words.push_back("--profile=" + cli.profile);
  if (!cli.region.empty()) words.push_back("--region=" + cli.region);
  if (const auto endpoint = general_endpoint()) words.push_back("--endpoint-url=" + *endpoint);
  std::vector<std::string> variables = environment();
  const Capture output, errors;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int refused = posix_spawnp(&child, "aws", &actions, nullptr, pointers_to(words).data(),
                                   pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (refused != 0) {
    throw AwsError(AwsFailure::no_cli,
                   fmt::format("{}: cannot run `aws` ({}); install the AWS CLI and put it on the PATH",
                               subject, std::strerror(refused)));
  }
  const int status = wait_for(child);
  if (!WIFEXITED(status) || WEXITSTATUS(status) != 0) fail(errors.content(), subject, permission);
  return output.content();
}

std::string run(const AwsCli& cli, const std::vector<std::string>& words, const std::string& subject,
                const std::string& permission) {
  Duration wait = std::chrono::milliseconds(500);
  for (int retry = 0;; ++retry, wait *= 2) {
    try {
      return run_once(cli, words, subject, permission);
    } catch (const AwsError& error) {
      if (error.failure != AwsFailure::throttled || retry >= cli.retries) throw;
    }
    // Requests that were throttled together must not come back together.
    const Duration spread = wait * static_cast<int>(std::hash<std::string>()(subject) % 50) / 100;
    if (cli.on_throttled) cli.on_throttled(wait + spread);
    rest(wait + spread);
  }
}

/// "glue:GetJobRuns" for glue's get-job-runs.
std::string permission_for(const std::string& service, const std::string& operation) {
  if (service == "s3api") return "s3:ListBucket";
  std::string action = service == "stepfunctions" ? "states:" : service + ":";
  for (const std::string_view word : split(operation, '-')) {
    action += static_cast<char>(std::toupper(static_cast<unsigned char>(word.front())));
    action += word.substr(1);
  }
  return action;
}

}  // namespace

std::string AwsCli::call(const std::string& service, const std::string& operation, const JsonValue& request,
                         const std::string& subject, const std::vector<std::string>& options) const {
  // As JSON, no name can pass for an option, or for a file:// URL that the CLI would read.
  std::vector<std::string> words{service, operation, "--cli-input-json", request.dump_compact(),
                                 "--output=json"};
  words.insert(words.end(), options.begin(), options.end());
  const std::string answer = run(*this, words, subject, permission_for(service, operation));
  return trim(answer).size() <= 2 ? "{}" : answer;
}

void AwsCli::copy(const std::string& url, const std::string& destination,
                  const std::vector<std::string>& options) const {
  // An absolute path cannot pass for an option or for another s3:// URL, which would make this a write.
  std::vector<std::string> words{"s3", "cp", url, std::filesystem::absolute(destination).string(),
                                 "--only-show-errors"};
  words.insert(words.end(), options.begin(), options.end());
  run(*this, words, url, "s3:GetObject and s3:ListBucket");
}

}  // namespace gluesim::inputs
