#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>
#include <variant>

#include "models/base/ambient.h"
#include "models/base/quantities.h"
#include "models/platform/memory_files.h"
#include "python/keywords.h"
#include "python/long_call.h"
#include "tools/arguments.h"
#include "tools/program.h"
#include "tools/render/document.h"
#include "tools/session.h"

/// gluesim._core: the program's own commands, run for a caller that keeps their answers.
namespace gluesim::python {
namespace {

namespace nb = nanobind;

/// Names in logs and paths need not be UTF-8.
nb::str to_str(std::string_view text) {
  PyObject* made = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (made == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(made);
}

std::string_view view_of(nb::handle object) {
  const auto bytes = nb::cast<nb::bytes>(object);
  return {bytes.c_str(), bytes.size()};
}

std::vector<std::string> strings_of(const nb::list& items) {
  std::vector<std::string> strings;
  strings.reserve(items.size());
  for (const nb::handle item : items) strings.emplace_back(view_of(item));
  return strings;
}

nb::str spelled(const std::string& text) { return to_str(spell_options(text, as_keyword)); }

nb::list describe_commands() {
  nb::list described;
  for (const cli::Command& command : commands()) {
    nb::list options;
    for (const cli::Option& option : command.options)
      options.append(
          nb::make_tuple(option.name, option.value, option.help, option.repeats, option.takes_list));
    described.append(nb::make_tuple(command.name, options));
  }
  return described;
}

/// `options` holds pairs of an option's place in the command, and its value.
cli::Arguments arguments_of(const cli::Command& command, const nb::list& inputs, const nb::list& options) {
  cli::Arguments arguments{.inputs = strings_of(inputs)};
  for (const nb::handle pair : options) {
    cli::add_option(command.options.at(nb::cast<std::size_t>(pair[0])), std::string(view_of(pair[1])),
                    arguments);
  }
  cli::complete_arguments(command, arguments);
  return arguments;
}

/// Calls `work` in the session, where the names in `files` are inputs. Nothing may change `files` meanwhile.
void in_session(cli::Session& session, const nb::dict& files, nb::handle show,
                const std::function<void()>& work) {
  MemoryFiles held;
  for (const auto [name, bytes] : files) held.by_name.emplace(view_of(name), view_of(bytes));
  const Ambient<const MemoryFiles> readable(&held);
  long_call(show, [&] { cli::run_in(session, work); });
}

struct Job {
  std::shared_ptr<const cli::Loaded> loaded;
};

/// Takes the inputs and options of `predict`.
Job load(std::size_t command, const nb::list& inputs, const nb::list& options, const nb::dict& files,
         nb::handle show) {
  const cli::Arguments arguments = arguments_of(commands().at(command), inputs, options);
  cli::Session session{.draws = false};
  Job job;
  in_session(session, files, show, [&] {
    const glue::Catalogue& catalogue = cli::read_catalogue(arguments);
    job.loaded =
        std::make_shared<cli::Loaded>(cli::Loaded{catalogue, answers::load(arguments.inputs, catalogue)});
  });
  return job;
}

/// What a command gave: an answer, or a file's text, or nothing where it wrote the file.
struct Result {
  cli::Session session{.draws = false};
  std::optional<JsonValue> figures;

  const answers::Answer& answer() const {
    if (!session.answer) throw std::logic_error("this command has no answer");
    return *session.answer;
  }

  /// One member's JSON, or None. Most callers want one figure, and not the text of them all.
  nb::object member(std::string_view key) {
    if (!figures) figures = answer().figures();
    const JsonValue* found = figures->find(key);
    if (found == nullptr) return nb::none();
    JsonValue value = *found;
    value.edit_texts([](std::string_view field,
                        std::string& text) { text = spell_field(field, std::move(text), cli::as_flag); },
                     key);
    return to_str(value.dump_compact());
  }

  std::string drawn(std::string_view form) const {
    if (form == "json") {
      std::string text;
      answer().write_json(cli::as_flag, [&](std::string_view piece) { text += piece; });
      return text;
    }
    if (form == "csv") return cli::draw_csv(answer().table());
    if (form == "junit") return answer().junit(cli::as_flag);
    if (form == "markdown") return cli::draw(answer().document(), cli::Format::markdown);
    answers::Document document = with_keywords(answer().document());
    if (form == "text") return cli::draw(document, cli::Format::text);
    // A notebook has a picture in place of this drawing in letters.
    std::erase_if(document.blocks, [](const answers::Block& block) {
      return std::holds_alternative<answers::Chart>(block.content);
    });
    return cli::draw_fragment(document);
  }

  nb::str draw(std::string_view form) const {
    std::string text;
    long_call(nb::none(), [&] { text = drawn(form); });
    return to_str(text);
  }

  /// The columns of the CSV: each cell as its figure's digits, and its text.
  nb::dict columns() const {
    const answers::Table table = answer().table();
    nb::dict result;
    for (std::size_t c = 0; c < table.columns.size(); ++c) {
      if (table.columns[c].key.empty()) continue;
      nb::list cells;
      for (const std::vector<answers::Cell>& row : table.rows) {
        const answers::Cell cell = c < row.size() ? row[c] : answers::Cell();
        cells.append(
            nb::make_tuple(cell.figure, to_str(spell_field(table.columns[c].key, cell.shown, cli::as_flag))));
      }
      result[to_str(table.columns[c].key)] = cells;
    }
    return result;
  }

  /// The warnings, the error, the output and whether there is an answer, in one crossing.
  nb::tuple outcome() {
    nb::list warnings;
    for (const std::string& warning : session.warnings) warnings.append(spelled(warning));
    nb::object error = nb::none(), output = nb::none();
    if (session.answer && session.answer->error) error = spelled(*session.answer->error);
    if (session.output) output = to_str(*session.output);
    return nb::make_tuple(warnings, error, output, session.answer != nullptr);
  }
};

Result* run(std::size_t place, const Job* job, const nb::list& inputs, const nb::list& options,
            const nb::dict& files, nb::handle show) {
  const cli::Command& command = commands().at(place);
  const cli::Arguments arguments = arguments_of(command, inputs, options);
  if (arguments.has("format") && arguments.value("output").value_or("-") == "-")
    cli::Arguments::fail("format",
                         "it applies only with ‹output›; the answer has to_dict(), to_csv() and others");
  auto result = std::make_unique<Result>();
  if (job != nullptr) result->session.loaded = job->loaded;
  in_session(result->session, files, show, [&] { command.run(arguments); });
  return result.release();
}

void translate(const std::exception_ptr& thrown, void* input_error) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetObject(static_cast<PyObject*>(input_error), spelled(error.what()).ptr());
  } catch (const std::logic_error& error) {
    // nanobind would raise ValueError or IndexError, which a caller may take for its own fault.
    PyErr_Format(PyExc_RuntimeError, "internal error in gluesim, please report it: %s", error.what());
  }
}

void define(nb::module_& core) {
  // An answer that a daemon thread holds at the exit is no fault.
  nb::set_leak_warnings(false);
  nb::object input_error = nb::module_::import_("gluesim._errors").attr("InputError");
  nb::register_exception_translator(translate, input_error.release().ptr());

  nb::class_<Job>(core, "Job").def_prop_ro("kind", [](const Job& job) {
    const auto& evidence = job.loaded->subject.evidence;
    return std::holds_alternative<whatif::LoadedJob>(evidence)    ? "job"
           : std::holds_alternative<workload::Pipeline>(evidence) ? "pipeline"
                                                                  : "records";
  });
  nb::class_<Result>(core, "Result")
      .def("member", &Result::member)
      .def("draw", &Result::draw)
      .def("columns", &Result::columns)
      .def("outcome", &Result::outcome)
      .def_prop_ro("met", [](const Result& result) { return result.answer().met; });

  const nb::arg any;
  core.def("load", load, any, any, any, any, nb::arg().none());
  core.def("run", run, any, nb::arg().none(), any, any, any, nb::arg().none());
  core.def("commands", describe_commands);
  core.def("main", [](const nb::list& words) { return cli::run_program(strings_of(words)); });
  core.def("end_long_calls", end_long_calls);
  core.def("forget_long_calls", forget_long_calls);
  core.def("format_seconds", [](double seconds) { return format_duration(from_seconds(seconds)); });
  core.def("format_usd", [](double dollars) { return format_usd({dollars}); });
  core.attr("version") = GLUESIM_VERSION;
}
}  // namespace

}  // namespace gluesim::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is nanobind's.
NB_MODULE(_core, core) { gluesim::python::define(core); }
