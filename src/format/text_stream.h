#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "format/json_splitter.h"
#include "format/reader.h"

namespace tenon::format {

/// A stream's text as UTF-8, with no byte-order mark.
///
/// UTF-16 shows in the first bytes. Windows-1252 shows only at the first byte that is not ASCII, however late
/// that comes, and until then both readings are the same. What is invalid in its encoding stays invalid, to
/// spoil its row. JSON is given a record to a line, however it was laid out.
class TextStream {
 public:
  TextStream(std::string name, std::unique_ptr<ByteStream> bytes, const ReadOptions& options)
      : name_(std::move(name)),
        bytes_(std::move(bytes)),
        encoding_(options.encoding),
        may_need_splitter_(options.format == InputFormat::jsonl) {}

  /// As ByteStream's. Throws an Error if the stream starts as a known kind of file that is not text.
  std::size_t read(std::span<char> out);
  bool would_wait() { return ready_from_ == ready_.size() && !ended_ && bytes_->would_wait(); }

  const std::string& name() const { return name_; }
  const ByteStream& bytes() const { return *bytes_; }
  bool has_been_ascii() const { return !encoding_; }
  bool had_byte_order_mark() const { return had_byte_order_mark_; }

 private:
  void read_raw(std::size_t bytes);
  void read_start();
  void choose_encoding();
  void convert();
  void choose_splitter();
  void split();

  std::string name_;
  std::unique_ptr<ByteStream> bytes_;
  /// Unset while all has been ASCII.
  std::optional<Encoding> encoding_;
  /// Read, and not yet converted.
  std::string raw_;
  /// Converted, and not yet given.
  std::string ready_;
  std::size_t ready_from_ = 0;
  std::optional<JsonSplitter> splitter_;
  bool may_need_splitter_;
  bool started_ = false;
  bool ended_ = false;
  bool had_byte_order_mark_ = false;
};

}  // namespace tenon::format
