#pragma once

#include <memory>

#include "base/function_ref.h"
#include "join/kernel.h"

// The kernels that `make_kernel` chooses among and puts together.
namespace tenon::join {

/// Two-sided joins whose answer does not depend on arrival: without times, and with an interval or windows.
std::unique_ptr<Kernel> make_keyed_kernel(const Setup& setup);
std::unique_ptr<Kernel> make_pair_kernel(const Setup& setup);
/// Those whose answer does: caps, ONE TO ONE, and late rows that may match.
std::unique_ptr<Kernel> make_arrival_kernel(const Setup& setup);
/// For `make_ordered`: it takes the type LEFT, and answers left rows in any order.
std::unique_ptr<Kernel> make_asof_kernel(const Setup& setup);
/// LATEST, where a key has one row at a time.
std::unique_ptr<Kernel> make_latest_kernel(const Setup& setup);
/// ALL, and joins on a primary key, where a key may have several.
std::unique_ptr<Kernel> make_table_kernel(const Setup& setup);

/// Any enrichment join, for rules that have a grace.
std::unique_ptr<Kernel> make_grace_kernel(const Setup& setup);

using MakeKernel = std::unique_ptr<Kernel> (*)(const Setup&);

/// Divides the keys among `setup.shards` kernels, which work at the same time.
std::unique_ptr<Kernel> make_sharded(const Setup& setup, MakeKernel make_shard);
/// Gives the results of a kernel that has one answer for each left row in the order of the left rows.
std::unique_ptr<Kernel> make_ordered(const Setup& setup, MakeKernel make_shard);

}  // namespace tenon::join
