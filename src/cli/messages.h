#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace tenon::cli {

/// To standard error, in one write. If that fails there is no one left to tell.
inline void show(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

/// `warning: ...`, on a line of its own.
inline void tell(std::string_view label, std::string_view message) {
  show(std::string(label).append(": ").append(message).append("\n"));
}

}  // namespace tenon::cli
