#include "models/spark/growth.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "models/base/error.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/workload/table_sizes.h"

namespace gluesim::spark {
namespace {

constexpr double max_data_scale = 1e6;
constexpr double max_source_bytes = 1e18;

/// A path also answers to its last folder, and a table to its name without the database.
bool is_named(const workload::Source& source, const std::string& wanted) {
  const std::string name = lowercase(source.name);
  return name == wanted || name.ends_with("/" + wanted) || name.ends_with("." + wanted);
}

std::string listed(const std::set<std::string_view>& names) {
  constexpr std::size_t most = 6;
  const std::size_t shown = std::min(most, names.size());
  std::string text = fmt::format("{}", fmt::join(names.begin(), std::next(names.begin(), shown), ", "));
  return shown < names.size() ? fmt::format("{} and {} more", text, names.size() - shown) : text;
}

/// Each source that the question sizes, with its scale and the name that it was given by. Where a table is
/// scanned several times, the size is that of the largest scan.
std::map<std::size_t, std::pair<double, std::string>> sized_sources(const workload::Workload& workload,
                                                                    const workload::Config& config) {
  std::map<std::size_t, std::pair<double, std::string>> sized;
  for (const auto& [name, given] : config.source_sizes) {
    const std::vector<std::size_t> named = sources_named(workload, name, "source");
    Bytes largest(1);
    for (const std::size_t i : named) largest = std::max(largest, workload.sources[i].total_size());
    const double scale = given.size / largest;
    if (scale > max_data_scale || scale < 1 / max_data_scale) {
      throw InputError(fmt::format("‹source›: {} is {} in this run, which is too far from {} to tell of it",
                                   name, format_size(largest), format_size(given.size)));
    }
    for (const std::size_t i : named) {
      const auto [entry, is_new] = sized.try_emplace(i, scale, name);
      if (!is_new) {
        throw InputError(fmt::format(R"(‹source›: "{}" and "{}" both name {}; keep one)",
                                     entry->second.second, name, workload.sources[i].name));
      }
    }
  }
  return sized;
}

/// The sources of a sample that the question leaves out, and how much those that it sizes grow in all.
struct LeftOut {
  std::vector<std::size_t> sources;
  double scale = 1;
};

/// Any table may have been cut down for a sample, so one that is left out is taken to grow as the others: too
/// large a cluster does less harm than too small. Throws InputError where that guess would be most of the
/// input.
LeftOut left_out_of_sample(const workload::Workload& workload, const workload::Config& config) {
  if (!workload.baseline.local || config.source_sizes.empty() || config.data_scale || !config.grow.empty())
    return {};
  std::set<std::string_view> staged;
  for (const workload::Step& step : steps_of(workload)) {
    if (step.sink) staged.insert(step.sink->name);
  }
  const auto sized = sized_sources(workload, config);
  const workload::TableSizes tables = workload::table_sizes(workload.sources);
  LeftOut left;
  std::set<std::string_view> seen, names;
  double sampled = 0, given = 0, unsized = 0;
  for (std::size_t i = 0; i < workload.sources.size(); ++i) {
    const std::string& name = workload.sources[i].name;
    const double size = tables.at(name).real(), once = seen.insert(name).second ? size : 0;
    if (const auto found = sized.find(i); found != sized.end()) {
      sampled += once;
      given += once * found->second.first;
    } else if (size > 0 && !staged.contains(name)) {
      left.sources.push_back(i);
      names.insert(name);
      unsized += once;
    }
  }
  if (sampled == 0 || given < workload::sample_growth * sampled) return {};
  if (unsized > sampled) {
    throw InputError(
        fmt::format("‹source›: no size is given for {}, which is most of this sample; give each a ‹source›, "
                    "or say how they grow "
                    "with ‹data_scale› (1 if they are whole already)",
                    listed(names)));
  }
  left.scale = given / sampled;
  return left;
}

/// What the job writes and then reads again grows with the input that it was made from.
void follow_writers(const workload::Workload& workload, std::vector<double>& scales,
                    const std::set<std::size_t>& given) {
  std::map<std::string_view, double> written;
  for (const workload::Action& action : workload.actions) {
    double growth = 0;  // Until a source is read.
    for (const workload::Step& step : action.steps) {
      if (const auto source = source_of(step)) {
        const auto i = static_cast<std::size_t>(*source);
        if (const auto writer = written.find(workload.sources[i].name);
            writer != written.end() && !given.contains(i)) {
          scales[i] = writer->second;
        }
        growth = growth > 0 ? joined_growth(growth, scales[i]) : scales[i];
      }
      // An aggregate's output need not grow at all, so such a table is left to the user.
      if (step.shape.aggregates) growth = 0;
      if (step.sink && growth > 0) written[step.sink->name] = growth;
    }
  }
}

}  // namespace

std::vector<std::size_t> sources_named(const workload::Workload& workload, const std::string& name,
                                       std::string_view option) {
  std::string wanted = lowercase(name);
  if (wanted.ends_with('/')) wanted.pop_back();
  std::vector<std::size_t> found;
  std::set<std::string_view> others;
  for (std::size_t i = 0; i < workload.sources.size(); ++i) {
    others.insert(workload.sources[i].name);
    if (is_named(workload.sources[i], wanted)) found.push_back(i);
  }
  if (!found.empty()) return found;
  const bool is_pruned = std::any_of(workload.actions.begin(), workload.actions.end(),
                                     [](const workload::Action& action) { return action.pruned; });
  throw InputError(fmt::format("‹{}›: no source is named \"{}\"; the job reads {}{}", option, name,
                               others.empty() ? "none" : listed(others),
                               is_pruned ? ". A join matched no rows, so Spark dropped the plan that names "
                                           "them; sample one table and keep the others' matching rows"
                                         : ""));
}

std::vector<double> source_scales(const workload::Workload& workload, const workload::Config& config) {
  const double scale = config.data_scale.value_or(1);
  if (!(scale >= 1 / max_data_scale && scale <= max_data_scale)) {
    throw InputError(fmt::format("‹data_scale={:g}› is outside gluesim's limits of {:g} to {:g}", scale,
                                 1 / max_data_scale, max_data_scale));
  }
  const auto& sources = workload.sources;
  const std::vector<std::string>& named = config.grow;
  std::vector<double> scales(sources.size(), 1.0);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (named.empty() && !sources[i].lookup) scales[i] = scale;
  }
  std::set<std::size_t> given;
  for (const std::string& name : named) {
    for (const std::size_t i : sources_named(workload, name, "grow")) scales[*given.insert(i).first] = scale;
  }
  if (!config.changes_data()) return scales;
  if (workload.evidence == workload::Evidence::driver_log)
    throw InputError("‹data_scale›: a driver log has no sizes to scale; give the run's event log");
  if (sources.empty() && scale != 1)
    throw InputError("‹data_scale›: the job reads no input of a known size, so there is nothing to scale");
  if (scale != 1 && std::find(scales.begin(), scales.end(), scale) == scales.end()) {
    throw InputError("‹data_scale›: the job has no input that could grow; name a lookup table with ‹grow›");
  }
  for (const auto& [i, sized] : sized_sources(workload, config)) scales[*given.insert(i).first] = sized.first;
  const LeftOut left = left_out_of_sample(workload, config);
  for (const std::size_t i : left.sources) scales[i] = left.scale;
  follow_writers(workload, scales, given);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const double amount =
        std::max(sources[i].total_size().real(), static_cast<double>(sources[i].file_count()));
    if (amount * scales[i] > max_source_bytes) {
      throw InputError(fmt::format("‹data_scale={:g}› takes {} past gluesim's limit of an exabyte", scale,
                                   sources[i].name));
    }
  }
  return scales;
}

double input_scale(const workload::Workload& workload, const workload::Config& config) {
  if (config.source_sizes.empty()) return config.data_scale.value_or(1);
  const std::vector<double> scales = source_scales(workload, config);
  double before = 1, now = 1;
  for (std::size_t i = 0; i < scales.size(); ++i) {
    before += workload.sources[i].total_size().real();
    now += workload.sources[i].total_size().real() * scales[i];
  }
  return now / before;
}

std::optional<workload::Workload> with_file_counts(const workload::Workload& workload,
                                                   const workload::Config& config) {
  std::optional<workload::Workload> changed;
  for (const auto& [i, sized] : sized_sources(workload, config)) {
    const workload::SourceSize& given = config.source_sizes.find(sized.second)->second;
    if (!given.files) continue;
    if (workload.sources[i].kind != workload::SourceKind::files)
      throw InputError(fmt::format("‹source›: {} has no files; give only its size", sized.second));
    if (!changed) changed = workload;
    workload::Source& source = changed->sources[i];
    const Bytes total = source.total_size();
    const double share = std::min(1.0, total.real() * sized.first / given.size.real());
    const auto files = std::max<std::int64_t>(1, std::llround(static_cast<double>(*given.files) * share));
    const auto more = static_cast<double>(files - source.file_count());
    // scaled() then makes these larger, and no more of them.
    source.files = {{total / files + Bytes(1), total.count() % files},
                    {total / files, files - total.count() % files}};
    std::erase_if(source.files, [](const workload::FileGroup& group) { return group.count == 0; });
    source.count_is_guessed = true;
    source.guessed_at_split.reset();
    if (source.row_group_size && sized.first > 1) source.row_group_size = workload::usual_row_group_size;
    for (workload::Action& action : changed->actions) {
      const auto scans = [&, at = i](const workload::Step& step) {
        return source_of(step) == static_cast<workload::SourceId>(at);
      };
      if (std::none_of(action.steps.begin(), action.steps.end(), scans)) continue;
      action.planning =
          std::max(Duration(), action.planning + from_seconds(workload::listing_per_file.count() * more));
      action.planning_growth = 0;
    }
  }
  return changed;
}

Notes notes_on_growth(const workload::Workload& workload, const std::vector<double>& scales,
                      const workload::Config& config) {
  const auto sized = sized_sources(workload, config);
  std::set<std::string_view> grown, kept;
  std::set<std::string> sizes;
  for (std::size_t i = 0; i < scales.size(); ++i) {
    if (const auto given = sized.find(i); given != sized.end()) {
      sizes.insert(fmt::format("{} by {:g}", given->second.second, std::round(100 * scales[i]) / 100));
    } else {
      (scales[i] == 1 ? kept : grown).insert(workload.sources[i].name);
    }
  }
  Notes notes;
  const double scale = config.data_scale.value_or(1);
  if (!sizes.empty()) notes.add(Code::sources_sized, listed({sizes.begin(), sizes.end()}));
  if (const LeftOut left = left_out_of_sample(workload, config); !left.sources.empty()) {
    std::set<std::string_view> names;
    for (const std::size_t i : left.sources) names.insert(workload.sources[i].name);
    notes.add(Code::source_sizes_assumed, listed(names), format_count(std::llround(left.scale)));
  }
  const bool is_guess =
      scale == 1 || (workload.baseline.local && scale >= workload::sample_growth && config.grow.empty());
  if (is_guess && !kept.empty()) notes.add(Code::sources_left_out, listed(kept));
  if (scale != 1 && grown.empty()) notes.add(Code::scale_not_used);
  if (scale != 1 && !grown.empty())
    notes.add(kept.empty() ? Code::all_scaled : Code::some_scaled, scale, listed(grown), listed(kept));
  return notes;
}

}  // namespace gluesim::spark
