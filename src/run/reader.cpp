#include "run/reader.h"

#include <algorithm>

namespace tenon::run {

void Reader::add(std::unique_ptr<Partition> partition, const PieceMaker& maker, std::size_t first_bytes) {
  lanes_.push_back({std::move(partition), &maker, first_bytes});
}

void Reader::add(std::vector<Piece> pieces) {
  Lane& lane = lanes_.emplace_back();
  lane.has_ended = true;
  std::ranges::move(pieces, std::back_inserter(lane.pieces));
}

void Reader::request(std::size_t partition, std::size_t blocks, bool is_urgent) {
  const std::lock_guard lock(mutex_);
  Lane& lane = lanes_[partition];
  if (lane.has_ended || lane.pieces.size() >= blocks) return;
  if (lane.requested > 0 && is_urgent) queue_.erase(std::ranges::find(queue_, partition));
  if (is_urgent) {
    queue_.push_front(partition);
  } else if (lane.requested == 0) {
    queue_.push_back(partition);
  }
  lane.requested = std::max(lane.requested, blocks - lane.pieces.size());
}

std::optional<Piece> Reader::take(std::size_t partition) {
  const std::lock_guard lock(mutex_);
  Lane& lane = lanes_[partition];
  if (lane.pieces.empty() || !lane.pieces.front()) return std::nullopt;
  std::optional<Piece> piece = std::move(lane.pieces.front());
  lane.pieces.pop_front();
  ++lane.taken;
  return piece;
}

bool Reader::is_exhausted(std::size_t partition) {
  const std::lock_guard lock(mutex_);
  return lanes_[partition].has_ended && lanes_[partition].pieces.empty();
}

std::optional<Reader::Fetch> Reader::claim() {
  const std::lock_guard lock(mutex_);
  const auto next = std::ranges::find_if(
      queue_, [this](std::size_t partition) { return !lanes_[partition].is_being_read; });
  if (next == queue_.end()) return std::nullopt;
  const std::size_t partition = *next;
  Lane& lane = lanes_[partition];
  queue_.erase(next);
  if (--lane.requested > 0) queue_.push_back(partition);
  lane.is_being_read = true;
  lane.pieces.emplace_back();
  const std::uint64_t number = lane.taken + lane.pieces.size() - 1;
  under_way_ += number == 1 ? 1 : 0;
  // Partitions that are read side by side each hold a block or two.
  constexpr std::size_t side_by_side_bytes = std::size_t{16} << 20;
  constexpr std::size_t least_share_bytes = std::size_t{16} << 10;
  const std::size_t bytes =
      number == 0 ? lane.first_bytes : std::max(side_by_side_bytes / under_way_, least_share_bytes);
  return Fetch{partition, std::min(bytes, block_bytes_), number, nullptr};
}

void Reader::read(Fetch& fetch) {
  Lane& lane = lanes_[fetch.partition];
  std::exception_ptr failure;
  try {
    fetch.block = lane.partition->read(fetch.bytes).block;
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  lane.is_being_read = false;
  if (fetch.block) return;
  lane.has_ended = true;
  under_way_ -= fetch.number > 0 ? 1 : 0;
  if (std::exchange(lane.requested, 0) > 0) queue_.erase(std::ranges::find(queue_, fetch.partition));
  if (failure) {
    lane.pieces.back() = Piece{.failure = failure};
  } else {
    lane.pieces.pop_back();
  }
}

void Reader::decode(Fetch& fetch) {
  if (!fetch.block) return;
  Lane& lane = lanes_[fetch.partition];
  Piece piece;
  try {
    piece = lane.maker->from_block(fetch.block->decode(), fetch.partition);
  } catch (...) {
    piece.failure = std::current_exception();
  }
  fetch.block.reset();
  const std::lock_guard lock(mutex_);
  lane.pieces[fetch.number - lane.taken] = std::move(piece);
}

}  // namespace tenon::run
