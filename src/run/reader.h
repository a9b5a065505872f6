#pragma once

#include <deque>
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
 public:
  /// One block that a worker has undertaken to read and decode.
  struct Fetch {
    std::size_t partition = 0;
    std::size_t bytes = 0;
    std::uint64_t number = 0;
    std::unique_ptr<Block> block;
  };

  explicit Reader(std::size_t block_bytes) : block_bytes_(block_bytes) {}

  /// Before the run. The numbers are those of Problems. A script's rows have no partition, only pieces.
  void add(std::unique_ptr<Partition> partition, const PieceMaker& maker, std::size_t first_bytes);
  void add(std::vector<Piece> pieces);

  /// Asks for blocks until so many are on their way or waiting to be taken. An urgent request goes first.
  void request(std::size_t partition, std::size_t blocks, bool is_urgent);
  /// The next piece, if it has arrived.
  std::optional<Piece> take(std::size_t partition);
  /// Whether all its pieces have been taken.
  bool is_exhausted(std::size_t partition);

  std::optional<Fetch> claim();
  /// A claim's two halves. After the first, its partition may be claimed again. Neither throws.
  void read(Fetch& fetch);
  void decode(Fetch& fetch);

 private:
  struct Lane {
    std::unique_ptr<Partition> partition;
    const PieceMaker* maker = nullptr;
    std::size_t first_bytes = 0;
    std::size_t requested = 0;
    bool is_being_read = false;
    bool has_ended = false;
    /// From the piece numbered `taken` on; empty while it is being read or decoded.
    std::deque<std::optional<Piece>> pieces;
    std::uint64_t taken = 0;
  };

  const std::size_t block_bytes_;
  std::mutex mutex_;
  /// The partitions that are past their first block, and have not ended.
  std::size_t under_way_ = 0;
  std::deque<Lane> lanes_;
  /// The partitions that have requests.
  std::deque<std::size_t> queue_;
};

}  // namespace tenon::run
