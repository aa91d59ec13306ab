#include "models/whatif/inputs/input.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "models/base/files.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/recording/aws_json.h"
#include "models/recording/codecs.h"
#include "models/recording/driver_log.h"
#include "models/recording/log_lines.h"
#include "models/recording/s3.h"
#include "models/whatif/calibrate.h"
#include "models/whatif/pipeline/file.h"

namespace gluesim::whatif {
namespace {

namespace fs = std::filesystem;
using recording::ByteStream;

/// A driver logs about 450 bytes a task, so this is two million tasks.
constexpr Bytes largest_text = mib(900);
constexpr Bytes largest_json = mib(256);
/// Glue's launcher can print long command lines before the first line that tells a log.
constexpr std::size_t telling_text_size = 1 << 16;
constexpr std::size_t most_objects_of_a_job = 2000;

/// The input that a file belongs to, or nothing for what tools leave behind.
std::optional<std::string> input_of(const std::string& relative_path) {
  if (relative_path.starts_with('.') || contains(relative_path, "/.") ||
      contains(relative_path, "__MACOSX/")) {
    return std::nullopt;
  }
  const fs::path file(relative_path);
  return recording::is_rolling_part(file.filename().string()) ? file.parent_path().string() : relative_path;
}

std::string read_whole(ByteStream& stream, const std::string& name, Bytes limit) {
  std::string text;
  constexpr std::size_t step = 1 << 16;
  text.reserve(std::min(stream.size(), limit).count() + step);
  for (std::size_t got = step; got == step;) {
    if (std::max(stream.size(), Bytes(text.size())) > limit) {
      throw InputError(
          fmt::format("{}: it is larger than {}, the limit for this kind of input; give the run's "
                      "event log, which may be far larger",
                      name, format_size(limit)));
    }
    text.resize(text.size() + step);
    got = stream.read(text.data() + text.size() - step, step);
    text.resize(text.size() - step + got);
  }
  return decode_text(std::move(text), name);
}

[[noreturn]] void refuse(const std::string& name, std::string_view what) {
  throw InputError(
      fmt::format("{}: {}; give a Spark event log, a driver log, a scenario, or the JSON of "
                  "`aws glue get-job-runs`",
                  name, what));
}

Input read_text(ByteStream stream, const std::string& name, const glue::Catalogue& catalogue) {
  const std::string start = decode_text(std::string(stream.peek(telling_text_size)), name);
  if (recording::looks_like_records(start)) {
    return recording::parse_records(read_whole(stream, name, largest_json), name);
  }
  const std::string_view first = trim(start);
  // Spark 4 can log one JSON object a line, and a line of text may start with a bracket.
  const bool scenario_like = recording::starts_as_json(first) && !first.starts_with('[') &&
                             !contains(start, R"("level")") && !recording::looks_like_log_events(start);
  if (scenario_like) {
    const JsonNode document = JsonNode::parse(read_whole(stream, name, largest_json), name);
    if (is_pipeline(document)) {
      throw InputError(name +
                       ": it is a pipeline, which only predict, sweep and check take; name one of its jobs");
    }
    if (!workload::is_scenario(document)) refuse(name, "this JSON is no event log, run record or scenario");
    return calibrate(workload::parse_scenario(document), catalogue);
  }
  if (recording::looks_like_driver_log(start)) {
    return recording::parse_driver_log(read_whole(stream, name, largest_text), name);
  }
  refuse(name, first.empty() ? "it is empty" : "it is no event log, nor anything else that gluesim reads");
}

/// `name` is what the user called `path`.
Input read_local(const std::string& path, const std::string& name, const glue::Catalogue& catalogue,
                 const recording::ReadOptions& options) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    recording::Recording run = recording::read_event_log(path, options);
    run.path = name;
    return run;
  }
  ByteStream stream = ByteStream::open(path);
  if (recording::looks_like_event_log(stream.peek(recording::telling_prefix_size))) {
    return recording::read_event_log(std::move(stream), name, options);
  }
  const auto codec = recording::codec_of(stream.peek(8));
  if (!codec) return read_text(std::move(stream), name, catalogue);
  try {
    return read_text(recording::decompress(*codec, std::move(stream)), name, catalogue);
  } catch (const InputError& error) {
    if (std::string_view(error.what()).starts_with(name)) throw;
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

std::string below(const std::string& folder, const std::string& relative_path) {
  return relative_path.empty() || folder.ends_with('/') ? folder + relative_path
                                                        : folder + "/" + relative_path;
}

}  // namespace

InputSet::InputSet(const std::string& path, const Filter& wanted) : root_(path) {
  if (recording::is_s3_url(path)) copy_from_s3(wanted);
  const std::string& local = copy_ ? *copy_ : root_;
  std::error_code error;
  if (!fs::is_directory(local, error)) {
    if (!wanted || wanted("")) names_.push_back(root_);
    return;
  }
  for (fs::recursive_directory_iterator entry(local, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code unreadable;
    // A broken link is kept, to be reported. A pipe or a device is not: reading it could wait for ever.
    if (entry->is_directory(unreadable) || entry->is_other(unreadable)) continue;
    const auto input = input_of(entry->path().lexically_relative(local).string());
    if (input && (!wanted || wanted(*input))) names_.push_back(below(root_, *input));
  }
  if (error) throw InputError(fmt::format("{}: cannot list all of this folder: {}", root_, error.message()));
  std::sort(names_.begin(), names_.end());
  names_.erase(std::unique(names_.begin(), names_.end()), names_.end());
}

void InputSet::copy_from_s3(const Filter& wanted) {
  const recording::AwsCli aws;
  const std::string url = recording::plain_s3_url(root_);
  folder_ = std::make_shared<const PrivateFolder>();
  copy_ = folder_->path() / "copy";
  // An object comes first, since reading one needs no right to list its bucket.
  if (!url.ends_with('/') && url.find('/', std::string_view("s3://").size()) != std::string::npos) {
    try {
      return aws.copy(url, *copy_);
    } catch (const recording::AwsError& error) {
      if (error.failure != recording::AwsFailure::missing) throw;
    }
  }
  const std::string folder = url.ends_with('/') ? url : url + "/";
  std::vector<recording::S3Object> objects = recording::list_objects(aws, folder);
  if (objects.empty()) {
    throw InputError(
        root_ + ": not found: there is no such object, and none below it; check the name and the account");
  }
  if (!wanted && objects.size() > most_objects_of_a_job) {
    throw InputError(fmt::format("{}: it holds {}; name one run's log, or use `gluesim fleet`", root_,
                                 count_of(std::ssize(objects), "object")));
  }
  std::erase_if(objects, [&](const recording::S3Object& object) {
    const auto input = input_of(object.url.substr(folder.size()));
    return !input || (wanted && !wanted(*input));
  });
  fs::create_directory(*copy_);
  recording::copy_objects(aws, folder, objects, *copy_);
}

Input InputSet::read(const std::string& name, const glue::Catalogue& catalogue,
                     const recording::ReadOptions& options) const {
  if (!recording::is_s3_url(name)) return read_local(name, name, catalogue, options);
  if (!std::binary_search(names_.begin(), names_.end(), name)) return read_input(name, catalogue, options);
  return read_local(below(*copy_, name.substr(root_.size())), name, catalogue, options);
}

Input read_input(const std::string& path, const glue::Catalogue& catalogue,
                 const recording::ReadOptions& options) {
  if (!recording::is_s3_url(path)) return read_local(path, path, catalogue, options);
  const InputSet set(path);
  if (set.names().size() != 1) {
    throw InputError(
        fmt::format("{}: it holds {}; name one", path, count_of(std::ssize(set.names()), "input")));
  }
  return set.read(set.names().front(), catalogue, options);
}

}  // namespace gluesim::whatif
