#pragma once

#include <span>

#include "base/function_ref.h"
#include "data/gather.h"

namespace tenon::run {

/// The addresses of all the texts, in the order of their bytes and then of their addresses. No text may begin
/// with another that is shorter. `tasks` says among how many the work is worth dividing.
Buffer<RowAddress> byte_order(std::span<const ColumnPtr> parts, std::size_t tasks, ParallelFor parallel_for);

}  // namespace tenon::run
