#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/buffer.h"
#include "connect/held_bytes.h"
#include "connect/reservation.h"
#include "connect/staged_file.h"
#include "connect/write_behind.h"
#include "connect/write_size.h"

namespace tenon::connect {

/// Where an output's path leads.
struct Destination {
  enum class Way : std::uint8_t {
    replace,   ///< A regular file, perhaps a new one.
    in_place,  ///< A FIFO or a device.
    standard,  ///< Standard output or standard error, by any name.
  };

  /// Creates nothing. Throws a UsageError if it could not be written.
  Destination(const std::string& folder, const std::string& written);

  /// Whether both would write one regular file.
  bool collides_with(const Destination& other) const;

  /// Whether it is written where it stands, and cut back after a crash.
  bool is_appended(bool has_checkpoints) const { return has_checkpoints && way == Way::replace; }

  std::string name;
  Way way = Way::replace;
  /// To replace: at the end of any symbolic links.
  std::string path;
  int standard_descriptor = -1;
  /// If it exists.
  std::optional<FileStatus> status;
};

/// What the outputs of one attempt to run share.
struct Delivery {
  /// How much of a file is to stay in the page cache.
  std::uint64_t cached_bytes() const;

  /// An input may never end, so every write is passed on at once, and a file appears with its first.
  bool endless = false;
  bool has_checkpoints = false;
  /// Someone is watching, so what does not go to a file is passed on at once.
  bool is_prompt = false;
  /// If it is set, it is called before an output first writes to a terminal.
  std::function<void()> before_terminal_output;
  std::function<void(const std::string& message)> warn;
  /// Whether something has left that can't be taken back, so that the run can't be started again.
  std::atomic<bool> irrevocable = false;
  /// The size of the files that the attempt has opened to read.
  std::atomic<std::uint64_t> input_bytes = 0;
};

/// The bytes of one output. Destroyed before `commit`, it leaves no file, unless the run is endless.
class OutputFile {
 public:
  OutputFile(const Destination& destination, Delivery& delivery);

  /// Throws OutputClosed if the reader has gone.
  void write(Buffer<char> bytes);
  void write(std::span<const char> bytes);
  /// After the last write: all that can fail for lack of space.
  void prepare();
  void commit();

  /// How much of a large write's end may wait for the next. Any thread.
  std::size_t most_left_over_bytes() const;
  /// Its name, if it takes the place of a file when it commits.
  std::optional<std::string> whole_file() const { return staged_ ? std::optional(name_) : std::nullopt; }
  /// The columns of the screen, if it is one.
  std::optional<std::size_t> terminal_width() const;

 private:
  bool passes_on_at_once() const;
  bool writes_stretches() const { return staged_ && !passes_on_at_once(); }
  std::size_t least_write_bytes() const;
  void pass_on_stretch();
  void pass_on_all();
  /// Before calls of `write_held` that come to so many bytes.
  void begin_writes(std::size_t bytes);
  void write_held(std::size_t bytes);

  std::string name_;
  Delivery& delivery_;
  std::optional<StagedFile> staged_;
  Descriptor stream_;
  int descriptor_ = -1;
  bool discards_ = false;
  /// Small writes and the ends of large ones wait here; and the first results for a stream, which can't be
  /// taken back once they left.
  HeldBytes held_;
  std::uint64_t written_ = 0;
  WriteSize write_size_;
  std::optional<Reservation> reservation_;
  std::optional<WriteBehind> write_behind_;
};

}  // namespace tenon::connect
