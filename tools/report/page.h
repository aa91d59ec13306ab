#pragma once

#include <string>

#include "models/answers/report/report.h"

namespace gluesim::cli {

/// One HTML file, which loads nothing. Only its buttons to copy need its script.
std::string report_page(const answers::Report& report);

}  // namespace gluesim::cli
