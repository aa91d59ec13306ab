#include "tools/session.h"

#include <fmt/core.h>

#include <filesystem>
#include <new>

#include "models/base/ambient.h"
#include "models/inputs/input.h"
#include "sim/simulate.h"

namespace gluesim::cli {
namespace {

/// A model is fitted with its catalogue, so another catalogue needs another fit.
const Loaded* loaded_for(const Arguments& arguments) {
  return arguments.has("catalogue") ? nullptr : session().loaded.get();
}

const whatif::LoadedJob* loaded_job(const Arguments& arguments) {
  const Loaded* loaded = loaded_for(arguments);
  return loaded != nullptr ? std::get_if<whatif::LoadedJob>(&loaded->subject.evidence) : nullptr;
}

}  // namespace

Session& session() { return *Ambient<Session>::current(); }

void run_in(Session& current, const std::function<void()>& work) {
  const Ambient running(&current);
  try {
    work();
  } catch (const std::filesystem::filesystem_error& error) {
    throw InputError(fmt::format("{}: {}", error.path1().string(), error.code().message()));
  } catch (const sim::Stalled& error) {
    throw InputError(fmt::format("the job cannot finish on this configuration: {}", error.what()));
  } catch (const std::bad_alloc&) {
    throw InputError("out of memory; use a machine with more, or a smaller input or ‹data_scale›");
  }
}

const glue::Catalogue& read_catalogue(const Arguments& arguments) {
  if (const auto path = arguments.value("catalogue")) return keep(inputs::read_catalogue(*path));
  return session().loaded ? session().loaded->catalogue : glue::built_in_catalogue();
}

const answers::Subject& recorded_subject(const Arguments& arguments, const glue::Catalogue& catalogue) {
  const Loaded* loaded = loaded_for(arguments);
  return loaded != nullptr ? loaded->subject : keep(answers::load(arguments.inputs, catalogue));
}

const answers::Subject& load_subject(const Arguments& arguments, const glue::Catalogue& catalogue) {
  const std::optional<std::string> sample = arguments.value("sample");
  if (!sample) return recorded_subject(arguments, catalogue);
  answers::Subject subject = recorded_subject(arguments, catalogue);
  answers::use_sample(subject, *sample, catalogue);
  return keep(std::move(subject));
}

const whatif::LoadedJob& load_inputs(const Arguments& arguments, const glue::Catalogue& catalogue) {
  const whatif::LoadedJob* loaded = loaded_job(arguments);
  const std::optional<std::string> sample = arguments.value("sample");
  if (loaded != nullptr && !sample) return *loaded;
  whatif::LoadedJob job = loaded != nullptr ? *loaded : whatif::load_job(arguments.inputs, catalogue);
  if (sample) whatif::use_sample(job, *sample, catalogue);
  return keep(std::move(job));
}

}  // namespace gluesim::cli
