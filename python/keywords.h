#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/answers/document.h"
#include "tools/command.h"

namespace gluesim::python {

/// The program's commands, each with all its options.
const std::vector<cli::Command>& commands();

/// An option that the library names, as a keyword argument.
std::string as_keyword(std::string_view name, std::string_view value);
/// The same document, with every option in it spelled so.
answers::Document with_keywords(answers::Document document);

}  // namespace gluesim::python
