#pragma once

#include <utility>
#include <vector>

#include "models/whatif/sweep/search.h"

namespace gluesim::whatif {

/// See Quest::slack. The tests compare this search with the exhaustive one.
constexpr double search_slack = 0.12;

/// Everything that a sweep names, before it becomes positions in a list.
struct Picks {
  Point *recommended = nullptr, *cheapest = nullptr, *fastest = nullptr, *same_type = nullptr,
        *nearly_as_fast = nullptr, *plateau = nullptr, *near_miss = nullptr;
  std::vector<Point*> frontier;
  std::vector<std::pair<Point*, Note>> alternatives;
  bool keeps_today = false;

  /// Those that bear on the decision.
  std::vector<Point*> choices() const {
    std::vector<Point*> all = {recommended, same_type, nearly_as_fast, near_miss};
    for (const auto& alternative : alternatives) all.push_back(alternative.first);
    return all;
  }
};

/// Picks again until nothing that is named, or could be, was only screened. `aim` gives way where a job in
/// trouble has nothing that meets it.
Picks confirmed_picks(Search& search, const Yardstick& yardstick, Quest& aim, bool today_competes,
                      bool ranges);

/// Adds the frontier, its ends and the plateau.
void find_ends(Search& search, const Prediction& today, bool ranges, Picks& picks);

/// For all that is named, and for about `affordable` points of the frontier.
void draw_useful_ranges(Search& search, const Picks& picks, std::size_t affordable);

/// The recommendation or, if its type has no Flex, the next best that has.
const Point* best_for_flex(const Yardstick& yardstick, Search& search, const Point& recommended, Quest aim);

}  // namespace gluesim::whatif
