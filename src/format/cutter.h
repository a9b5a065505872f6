#pragma once

#include <cstdint>

#include "format/reader.h"
#include "format/scan.h"
#include "format/text_stream.h"

namespace tenon::format {

/// Cuts a stream into chunks of whole records. Between calls it holds only what it has read ahead.
class Cutter {
 public:
  explicit Cutter(TextStream stream) : stream_(std::move(stream)) {}

  /// As Reader::next. It gives fewer bytes if those would have more than about `most_lines`.
  Chunk next(std::size_t bytes, const Dialect& dialect, std::uint64_t most_lines = UINT64_MAX);

  /// A copy of what `next` would give.
  Chunk peek(std::size_t bytes, const Dialect& dialect);

  /// Reads once more, waiting if need be. False if the stream had ended already.
  bool read_more();

  /// Passes over whole lines, whatever quotes they hold.
  void skip_lines(std::uint64_t count, const Dialect& dialect);

  /// Passes over so many bytes, or all that there are, which end before the given line.
  void skip_bytes(std::uint64_t count, std::uint64_t line, FunctionRef<void(std::string_view)> visit);

  /// The bytes that have been read and not yet given.
  std::size_t bytes_ahead() const { return text_.size() - begin_; }
  std::string_view text_ahead() const { return {text_.data() + begin_, bytes_ahead()}; }
  std::uint64_t line() const { return line_; }
  const TextStream& stream() const { return stream_; }

 private:
  RecordSearch find_records(std::size_t bytes, const Dialect& dialect);
  void read(std::size_t bytes);
  Chunk copy(const RecordSearch& found) const;
  [[noreturn]] void refuse(const RecordSearch& search) const;

  TextStream stream_;
  Buffer<char> text_;
  std::size_t begin_ = 0;
  std::uint64_t line_ = 1;
  bool ended_ = false;
};

}  // namespace tenon::format
