#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "connect/file_positions.h"
#include "plan/plan.h"
#include "run/source.h"

// Parquet files as inputs. A row's place is its number in its file, from 1.
namespace tenon::connect {

/// The declared columns, checked against the files; or, with none declared, all that they have.
Schema describe_parquet(std::span<const InputFile> files, const Schema& declared);

/// It reads only the wanted columns, unless whole records are wanted. `bytes_read` outlives it.
std::unique_ptr<run::Partition> open_parquet(const InputFile& file, const FileStart& start,
                                             const plan::Source& source, const run::Wanted& wanted,
                                             std::atomic<std::uint64_t>& bytes_read);

}  // namespace tenon::connect
