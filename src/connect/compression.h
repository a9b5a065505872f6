#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/buffer.h"
#include "format/reader.h"

namespace tenon::connect {

enum class Compression : std::uint8_t { none, gzip, zstd };

/// The stream, decompressed if its first bytes are those of gzip or zstd. It reads nothing yet. A read throws
/// an Error, with the name, if the archive is damaged or cut short, or the file is of a binary kind that
/// Tenon knows and can't read.
std::unique_ptr<format::ByteStream> decompressed(std::string name,
                                                 std::unique_ptr<format::ByteStream> stored);

/// A whole gzip member or zstd frame. Those of one kind can be joined into one file, so threads can compress
/// its parts at once.
Buffer<char> compressed(Compression compression, Buffer<char> bytes);

}  // namespace tenon::connect
