#pragma once

#include <cstdint>

namespace tenon::cli {

/// The cores that the process may run on, and no more than its container's quota pays for.
std::size_t usable_cores();

/// The machine's memory, or its container's limit if that is less.
std::uint64_t usable_memory_bytes();

}  // namespace tenon::cli
