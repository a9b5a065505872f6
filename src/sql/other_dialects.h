#pragma once

#include <string_view>

namespace tenon::sql {

/// What to write in place of a word or a symbol of another dialect, after a space; empty for any other.
std::string_view advice_for(std::string_view word);

}  // namespace tenon::sql
