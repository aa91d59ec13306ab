#include "models/inputs/input.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/inputs/aws/aws_json.h"
#include "models/inputs/aws/records_file.h"
#include "models/inputs/aws/s3.h"
#include "models/inputs/driver_log/driver_log.h"
#include "models/inputs/driver_log/log_lines.h"
#include "models/inputs/scenario/pipeline_file.h"
#include "models/inputs/scenario/scenario_file.h"
#include "models/inputs/templates/template_yaml.h"
#include "models/platform/codecs.h"
#include "models/platform/files.h"
#include "models/platform/memory_files.h"

namespace gluesim::inputs {
namespace {

namespace fs = std::filesystem;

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
  return is_rolling_part(file.filename().string()) ? file.parent_path().string() : relative_path;
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> keys) {
  return std::any_of(keys.begin(), keys.end(), [&](std::string_view key) { return contains(text, key); });
}

JsonNode parse_document(std::string_view text, const std::string& name) {
  // What `import` saves has "actions", and can be far larger than what a person writes.
  if (std::ssize(text) > limits::written.size.count() && !contains(text, R"("actions")") &&
      has_any(text, {R"("jobs")", R"("steps")", R"("stages")"}) &&
      !looks_like_records(text.substr(0, telling_text_size)))
    check_size(text.size(), limits::written, name);
  return JsonNode::parse(text, name);
}

[[noreturn]] void refuse(const std::string& name, std::string_view what) {
  throw InputError(
      fmt::format("{}: {}; give a Spark event log, a driver log, a scenario, or the JSON of "
                  "`aws glue get-job-runs`",
                  name, what));
}

/// Spark 4 can log one JSON object a line, and a line of text may start with a bracket.
bool is_scenario_like(std::string_view start) {
  const std::string_view first = trim(start);
  return starts_as_json(first) && !first.starts_with('[') && !contains(start, R"("level")") &&
         !looks_like_log_events(start);
}

/// Gives `read` the stream unpacked, if it is compressed.
template <class Read>
auto read_unpacked(ByteStream stream, const std::string& name, Read read) {
  const auto codec = codec_of(stream.peek(8));
  if (!codec) return read(std::move(stream));
  try {
    return read(decompress(*codec, std::move(stream)));
  } catch (const InputError& error) {
    if (std::string_view(error.what()).starts_with(name)) throw;
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

Input read_text(ByteStream stream, const std::string& name, RunDetail detail) {
  const std::string start = decode_text(std::string(stream.peek(telling_text_size)), name);
  const auto whole = [&](TextLimit limit) { return read_all_text(stream, name, limit); };
  if (looks_like_records(start))
    return parse_records(whole(looks_like_flow(start) ? limits::flow : limits::json), name, detail);
  const std::string_view first = trim(start);
  if (is_scenario_like(start)) {
    const JsonNode document = parse_document(whole(limits::json), name);
    if (is_pipeline(document)) {
      throw InputError(
          name +
          ": it is a pipeline, which only predict, sweep, report and check take, as a local file; give "
          "them that, or name one of its jobs");
    }
    // A visual job's export has its graph first, which can be long.
    if (document.has("jobConfig")) return parse_records(document.dump(), name);
    if (!is_scenario(document)) refuse(name, "this JSON is no event log, run record or scenario");
    return parse_scenario(document);
  }
  if (first.starts_with("events:")) {
    return parse_driver_log(yaml_to_json(whole(limits::yaml), name), name);
  }
  // A script can print its own job's record into the log.
  const CliOutput output =
      contains(start, "SparkContext") && contains(start, " INFO ") ? CliOutput::none : cli_output_of(start);
  if (output == CliOutput::yaml) return parse_records(yaml_to_json(whole(limits::yaml), name), name);
  if (output == CliOutput::unlabelled) {
    throw InputError(name +
                     ": it is the AWS CLI's --output text or table, which cannot be read safely; save it "
                     "again with --output json");
  }
  if (looks_like_driver_log(start)) {
    return parse_driver_log(whole(limits::driver_log), name);
  }
  if (contains(start, "JobRunState"))
    refuse(name, "these run records are not JSON, and may have been through a spreadsheet");
  if (start.find('\0') != std::string::npos)
    refuse(name, "it has zero bytes, so it is binary, or text to be saved again as UTF-8");
  refuse(name, first.empty() ? "it is empty" : "it is no event log, nor anything else that gluesim reads");
}

/// `name` is what the user called `path`.
Input read_local(const std::string& path, const std::string& name, const ReadOptions& options,
                 RunDetail detail = RunDetail::all) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    Recording run = read_event_log(path, options);
    run.path = name;
    return run;
  }
  ByteStream stream = ByteStream::open(path);
  if (looks_like_event_log(stream.peek(telling_prefix_size))) {
    return read_event_log(std::move(stream), name, options);
  }
  return read_unpacked(std::move(stream), name,
                       [&](ByteStream text) { return read_text(std::move(text), name, detail); });
}

std::string below(const std::string& folder, const std::string& relative_path) {
  return relative_path.empty() || folder.ends_with('/') ? folder + relative_path
                                                        : folder + "/" + relative_path;
}

}  // namespace

InputSet::InputSet(const std::string& path, const Filter& wanted) : root_(path) {
  if (is_s3_url(path)) copy_from_s3(wanted);
  names_ = memory_files_in(path);
  if (!names_.empty()) {
    std::erase_if(names_, [&](const std::string& name) { return wanted && !wanted(name); });
    return;
  }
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
  const AwsCli aws;
  const std::string url = plain_s3_url(root_);
  folder_ = std::make_shared<const PrivateFolder>();
  copy_ = folder_->path() / "copy";
  // An object comes first, since reading one needs no right to list its bucket.
  if (!url.ends_with('/') && url.find('/', std::string_view("s3://").size()) != std::string::npos) {
    try {
      return aws.copy(url, *copy_);
    } catch (const AwsError& error) {
      if (error.failure != AwsFailure::missing) throw;
    }
  }
  const std::string folder = url.ends_with('/') ? url : url + "/";
  std::vector<S3Object> objects = list_objects(aws, folder);
  if (objects.empty()) {
    throw InputError(
        root_ + ": not found: there is no such object, and none below it; check the name and the account");
  }
  if (!wanted && objects.size() > most_objects_of_a_job) {
    throw InputError(fmt::format("{}: it holds {}; name one run's log, or use `gluesim fleet`", root_,
                                 count_of(std::ssize(objects), "object")));
  }
  std::erase_if(objects, [&](const S3Object& object) {
    const auto input = input_of(object.url.substr(folder.size()));
    return !input || (wanted && !wanted(*input));
  });
  fs::create_directory(*copy_);
  copy_objects(aws, folder, objects, *copy_);
}

Input InputSet::read(const std::string& name, const ReadOptions& options, RunDetail detail) const {
  if (!is_s3_url(name)) return read_local(name, name, options, detail);
  if (!std::binary_search(names_.begin(), names_.end(), name)) return read_input(name, options);
  return read_local(below(*copy_, name.substr(root_.size())), name, options, detail);
}

Input read_input(const std::string& path, const ReadOptions& options) {
  if (!is_s3_url(path)) return read_local(path, path, options);
  const InputSet set(path);
  if (set.names().size() != 1) {
    throw InputError(
        fmt::format("{}: it holds {}; name one", path, count_of(std::ssize(set.names()), "input")));
  }
  return set.read(set.names().front(), options);
}

std::optional<JsonNode> read_json_input(const std::string& path, std::string_view wanted) {
  if (!is_file(path)) return std::nullopt;
  ByteStream stream = ByteStream::open(path);
  const std::string_view start = stream.peek(telling_prefix_size);
  if (stream.size() > limits::json.size || looks_like_event_log(start)) return std::nullopt;
  const bool is_packed = codec_of(start).has_value();
  return read_unpacked(std::move(stream), path, [&](ByteStream plain) -> std::optional<JsonNode> {
    const std::string first = decode_text(std::string(plain.peek(telling_prefix_size)), path);
    if (trim(first).find_first_of("{/") != 0) return std::nullopt;
    // The size of a packed file is not known, and a driver log may be past the limit of JSON.
    if (is_packed && (!is_scenario_like(first) || looks_like_records(first))) return std::nullopt;
    const std::string text = read_all_text(plain, path, limits::json);
    return contains(text, wanted) ? std::optional(parse_document(text, path)) : std::nullopt;
  });
}

bool has_json_name(const std::string& path) {
  const std::string extension = lowercase(fs::path(path).extension().string());
  return extension == ".json" || extension == ".jsonc";
}

bool is_log(const std::string& path) {
  if (!is_file(path)) return true;  // A rolling folder, or an object in S3.
  ByteStream stream = ByteStream::open(path);
  const std::string_view start = stream.peek(telling_prefix_size);
  return looks_like_event_log(start) ||
         (!has_json_name(path) && looks_like_driver_log(decode_text(std::string(start), path)));
}

glue::Catalogue read_catalogue(const std::string& path) {
  return glue::catalogue_with(JsonNode::parse(read_text_file(path, limits::catalogue), path));
}

}  // namespace gluesim::inputs
