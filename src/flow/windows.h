#pragma once

#include <optional>
#include <string>

#include "flow/draft.h"

namespace tenon::flow {

/// The windows of an input, if one has any and the node's setting `inherit` is on.
std::optional<sql::WindowSpans> inherited_windows(const Draft& draft);

/// From the settings `duration` and `slide`.
sql::WindowSpans own_windows(Draft& draft);

/// The input with new windows, as it stands after FROM.
std::string windowed(const Stream& input, Path time, const sql::WindowSpans& spans);

}  // namespace tenon::flow
