#include "models/workload/config.h"

#include "models/base/error.h"
#include "models/base/text.h"
#include "models/workload/saved_fields.h"

namespace gluesim::workload {
namespace {

template <class T>
void take(std::optional<T>& value, const std::optional<T>& change) {
  if (change) value = change;
}

template <class T>
void take(std::vector<T>& values, const std::vector<T>& change) {
  if (!change.empty()) values = change;
}

template <class T>
void take(std::map<std::string, T, std::less<>>& values,
          const std::map<std::string, T, std::less<>>& change) {
  for (const auto& [key, value] : change) values[key] = value;
}

}  // namespace

ExecutionClass parse_execution_class(std::string_view text) {
  if (equal_ignoring_case(trim(text), "standard")) return ExecutionClass::standard;
  if (equal_ignoring_case(trim(text), "flex")) return ExecutionClass::flex;
  throw InputError("the execution class is " + in_quotes(text) + "; use standard or flex");
}

Config overlay(Config base, const Config& changes) {
  saved::fields(saved::Of<Config>{},
                [&](const char*, auto member, auto...) { take(base.*member, changes.*member); });
  return base;
}

}  // namespace gluesim::workload
