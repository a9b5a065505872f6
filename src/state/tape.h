#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "state/file_system.h"

namespace tenon::state {

/// A file of checksummed frames, written at its end and read in order. One thread at a time, but for `sync`
/// and the readers of what has been flushed.
class Tape {
 public:
  struct Label {
    /// Among the tapes of a folder; 0 for one that has no name.
    std::uint64_t number = 0;
    /// Of its checksums, so that no frame of another tape passes for its own.
    std::uint64_t seed = 0;
    /// For messages.
    std::string path;
  };

  /// The frames of one stretch. It must not outlive the tape.
  class Reader {
   public:
    /// It lasts until the next call, and ends in padding. Throws Damaged.
    std::optional<std::string_view> next();
    /// Where the next frame starts.
    std::uint64_t offset() const { return offset_; }

   private:
    friend class Tape;
    Reader(const Tape& tape, std::uint64_t begin, std::uint64_t end)
        : tape_(&tape), offset_(begin), end_(end) {}
    std::string_view bytes_at(std::uint64_t offset, std::uint64_t count);

    const Tape* tape_;
    std::uint64_t offset_;
    std::uint64_t end_;
    /// The file's bytes from `window_offset_` on.
    Buffer<char> window_;
    std::uint64_t window_offset_ = 0;
  };

  /// What the file has beyond `size` is from a run that failed, and goes with the first write.
  Tape(std::unique_ptr<File> file, Label label, std::uint64_t size = 0, std::function<void()> on_close = {});
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape();

  void append(std::string_view frame);
  /// Small frames gather in memory until this.
  void flush();
  /// For what has been flushed.
  void sync() { file_->sync(); }

  std::uint64_t size() const { return written_ + gathered_.size(); }
  std::uint64_t number() const { return label_.number; }

  /// Flushes it. The offsets are sizes that it has had.
  Reader read(std::uint64_t begin, std::uint64_t end);
  Reader read() { return read(0, size()); }

 private:
  void write(std::string_view bytes);

  std::unique_ptr<File> file_;
  Label label_;
  std::uint64_t written_;
  bool may_have_tail_;
  Buffer<char> gathered_;
  std::function<void()> on_close_;
};

using TapePtr = std::shared_ptr<Tape>;

/// Where new tapes come from. Any thread.
class Shelf {
 public:
  virtual ~Shelf() = default;
  virtual TapePtr new_tape() = 0;
};

/// For a run that has no checkpoints: its tapes have no names.
class ScratchShelf final : public Shelf {
 public:
  /// With no folder: $TMPDIR, else /var/tmp, since /tmp is often memory.
  explicit ScratchShelf(FileSystem& files = real_file_system(), std::string folder = "");
  TapePtr new_tape() override;

 private:
  FileSystem& files_;
  std::string folder_;
};

}  // namespace tenon::state
