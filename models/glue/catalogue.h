#pragma once

#include <map>
#include <string>
#include <string_view>

namespace gluesim::glue {

struct Assumption {
  double value = 0;
  std::string meaning;
  std::string source;
};

/// Glue's worker types, versions and prices, and the figures that gluesim assumes, as of one date.
struct Catalogue {
  std::string date;
  std::map<std::string, Assumption, std::less<>> assumptions;
};

const Catalogue& built_in_catalogue();

}  // namespace gluesim::glue
