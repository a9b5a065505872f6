#pragma once

#include <atomic>
#include <memory>

#include "connect/inflow.h"
#include "connect/paths.h"
#include "format/reader.h"

namespace tenon::connect {

/// A file that is followed. It is held open, so it can be read to its end under any name, or none.
struct GrowingFile {
  /// Throws an Error if it can't be opened. `found.status` is of the file as it was opened.
  explicit GrowingFile(InputFile file);

  std::uint64_t size() const;

  InputFile found;
  const Descriptor descriptor;
  /// The bytes whose rows are stored, and not live.
  std::uint64_t stored_bytes = 0;
  std::atomic<std::uint64_t> position = 0;
  /// Whether the last byte that was read ends no line.
  std::atomic<bool> is_within_line = false;
  /// Its stream ends when it has read all that is there.
  std::atomic<bool> is_retired = false;
  /// Its stream has ended because the bytes that it had read are no longer there.
  std::atomic<bool> was_cut_back = false;
};

/// Its bytes as they come. There is one such stream.
std::unique_ptr<format::ByteStream> stream_growing_file(std::shared_ptr<GrowingFile> file,
                                                        std::shared_ptr<Inflow> inflow);

/// Its bytes so far, without a last line that is still being written.
std::unique_ptr<format::ByteStream> stream_whole_lines(std::shared_ptr<const GrowingFile> file);

}  // namespace tenon::connect
