#pragma once

#include <functional>
#include <string_view>

namespace gluesim {

/// Takes a long text one piece after another, so that it never has to be in memory whole.
using WritePiece = std::function<void(std::string_view)>;

}  // namespace gluesim
