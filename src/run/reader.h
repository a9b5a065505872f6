#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "run/piece.h"
#include "run/source.h"

namespace tenon::run {

/// Stands between the sequencer, which asks for blocks and takes them in order, and the workers, which read
/// each partition one at a time and decode in any order. Any thread may use it.
class Reader {
  struct Lane;

 public:
  /// One block that a worker has undertaken to read and decode.
  struct Fetch {
    Lane* lane = nullptr;
    std::size_t source = 0;
    std::size_t bytes = 0;
    std::uint64_t number = 0;
    Read read;
  };

  /// What is to come of a partition, after the pieces that have been taken.
  enum class Outlook : std::uint8_t {
    more,
    /// It was caught up, and has given no sign since.
    quiet,
    /// It was caught up, and is about to be read again.
    stirring,
    ended,
    /// Nothing more is read, though it has not ended.
    closed,
  };

  explicit Reader(std::size_t block_bytes) : block_bytes_(block_bytes) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  /// The numbers are those of Problems. A script's rows have no partition, only pieces.
  void add(std::size_t number, std::unique_ptr<Partition> partition, std::size_t source,
           const PieceMaker& maker, std::size_t first_bytes);
  void add(std::size_t number, std::vector<Piece> pieces);

  /// Has `listener` called when a partition wakes. When it returns, the one before is not running.
  void on_wake(std::function<void()> listener);

  /// Asks for blocks until so many are on their way or waiting to be taken. An urgent request goes first.
  void request(std::size_t partition, std::size_t blocks, bool is_urgent);
  /// The next piece, if it has arrived.
  std::optional<Piece> take(std::size_t partition);
  Outlook outlook(std::size_t partition);
  /// It goes up whenever the outlook of a partition that was caught up may have changed.
  std::uint64_t news();

  std::optional<Fetch> claim();
  /// A claim's two halves. After the first, its partition may be claimed again. Neither throws.
  void read(Fetch& fetch);
  void decode(Fetch& fetch);

  /// Begins no more reads.
  void close();
  /// When all that was read is joined and written.
  void commit();
  void note_checkpoint(std::size_t partition, std::string_view position);

 private:
  struct Lane {
    std::unique_ptr<Partition> partition;
    std::size_t number = 0;
    std::size_t source = 0;
    const PieceMaker* maker = nullptr;
    std::size_t first_bytes = 0;
    std::size_t requested = 0;
    bool is_being_read = false;
    bool is_under_way = false;
    /// It had no block to give, and has not woken.
    bool is_asleep = false;
    bool has_woken = false;
    Supply supply = Supply::backlog;
    /// From the piece numbered `taken` on; empty while it is being decoded.
    std::deque<std::optional<Piece>> pieces;
    std::uint64_t taken = 0;
  };

  Lane& new_lane(std::size_t number);
  void ask(Lane& lane, std::size_t blocks, bool is_urgent);
  void wake(Lane& lane);

  const std::size_t block_bytes_;
  std::mutex mutex_;
  /// The partitions that are past their first block, and have a backlog.
  std::size_t under_way_ = 0;
  std::deque<Lane> lanes_;
  /// Those that have requests.
  std::deque<Lane*> queue_;
  std::uint64_t news_ = 0;
  bool is_closed_ = false;

  std::mutex listening_;
  std::function<void()> listener_;
};

}  // namespace tenon::run
