#pragma once

#include <cstdint>

#include "state/file_system.h"

// The jobs of the target `checkpoint`. Each resumes from what the disk has. It then runs to its end, or stops
// with a checkpoint while it still holds rows. The kept inputs name jobs by number, so add new ones last.
namespace tenon::fuzz {

inline constexpr const char* saved_folder = "state";

enum Manner : std::uint8_t {
  spills = 1,
  /// Results wait on a tape.
  writes_at_end = 2,
  /// So that the state is a snapshot, and not a log of the input.
  saves_once = 4,
  rebuilds = 8,
  /// The body stands for all the manifest's second frame.
  has_whole_manifest = 16,
  /// The job is one of the typed library, and the first four do not apply.
  is_typed = 32,
};

void run_sql_job(std::uint8_t query, std::uint8_t manner, state::FileSystem& disk, bool to_end);
void run_typed_job(std::uint8_t number, state::FileSystem& disk, bool to_end);

}  // namespace tenon::fuzz
