#include "run/reader.h"

#include <algorithm>

namespace tenon::run {

// A partition may wake its lane for as long as it lives.
Reader::~Reader() {
  close();
  for (Lane& lane : lanes_) lane.partition.reset();
}

Reader::Lane& Reader::new_lane(std::size_t number) {
  while (lanes_.size() <= number) lanes_.emplace_back();
  return lanes_[number];
}

void Reader::add(std::size_t number, std::unique_ptr<Partition> partition, std::size_t source,
                 const PieceMaker& maker, std::size_t first_bytes) {
  std::unique_lock lock(mutex_);
  Lane& lane = new_lane(number) = Lane{std::move(partition), number, source, &maker, first_bytes};
  lock.unlock();
  lane.partition->on_arrival([this, &lane] { wake(lane); });
}

void Reader::add(std::size_t number, std::vector<Piece> pieces) {
  Lane& lane = new_lane(number);
  lane.supply = Supply::ended;
  std::ranges::move(pieces, std::back_inserter(lane.pieces));
}

void Reader::on_wake(std::function<void()> listener) {
  const std::lock_guard lock(listening_);
  listener_ = std::move(listener);
}

void Reader::wake(Lane& lane) {
  {
    const std::lock_guard lock(mutex_);
    lane.has_woken = true;
    if (!std::exchange(lane.is_asleep, false)) return;
    ++news_;
    ask(lane, 1, false);
  }
  const std::lock_guard lock(listening_);
  if (listener_) listener_();
}

void Reader::request(std::size_t partition, std::size_t blocks, bool is_urgent) {
  const std::lock_guard lock(mutex_);
  ask(lanes_[partition], blocks, is_urgent);
}

void Reader::ask(Lane& lane, std::size_t blocks, bool is_urgent) {
  const std::size_t coming = lane.pieces.size() + (lane.is_being_read ? 1 : 0);
  if (lane.supply == Supply::ended || lane.is_asleep || is_closed_ || coming >= blocks) return;
  if (lane.requested > 0 && is_urgent) queue_.erase(std::ranges::find(queue_, &lane));
  if (is_urgent) {
    queue_.push_front(&lane);
  } else if (lane.requested == 0) {
    queue_.push_back(&lane);
  }
  lane.requested = std::max(lane.requested, blocks - coming);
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

Reader::Outlook Reader::outlook(std::size_t partition) {
  const std::lock_guard lock(mutex_);
  const Lane& lane = lanes_[partition];
  if (!lane.pieces.empty()) return Outlook::more;
  if (lane.supply == Supply::ended) return Outlook::ended;
  if (is_closed_) return lane.is_being_read ? Outlook::more : Outlook::closed;
  if (lane.supply == Supply::backlog) return Outlook::more;
  return lane.is_asleep ? Outlook::quiet : Outlook::stirring;
}

std::uint64_t Reader::news() {
  const std::lock_guard lock(mutex_);
  return news_;
}

std::optional<Reader::Fetch> Reader::claim() {
  const std::lock_guard lock(mutex_);
  const auto next = std::ranges::find(queue_, false, &Lane::is_being_read);
  if (next == queue_.end() || is_closed_) return std::nullopt;
  Lane& lane = **next;
  queue_.erase(next);
  if (--lane.requested > 0) queue_.push_back(&lane);
  lane.is_being_read = true;
  lane.has_woken = false;
  const std::uint64_t number = lane.taken + lane.pieces.size();
  if (number > 0 && !std::exchange(lane.is_under_way, true)) ++under_way_;
  // Partitions that are read side by side each hold a block or two.
  constexpr std::size_t side_by_side_bytes = std::size_t{16} << 20;
  constexpr std::size_t least_share_bytes = std::size_t{16} << 10;
  const std::size_t bytes =
      number == 0 ? lane.first_bytes : std::max(side_by_side_bytes / under_way_, least_share_bytes);
  return Fetch{&lane, lane.source, std::min(bytes, block_bytes_), number};
}

void Reader::read(Fetch& fetch) {
  Lane& lane = *fetch.lane;
  std::exception_ptr failure;
  try {
    fetch.read = lane.partition->read(fetch.bytes);
  } catch (...) {
    failure = std::current_exception();
    fetch.read.supply = Supply::ended;
  }
  const std::lock_guard lock(mutex_);
  lane.is_being_read = false;
  ++news_;
  lane.supply = fetch.read.supply;
  if (lane.supply != Supply::backlog && std::exchange(lane.is_under_way, false)) --under_way_;
  if (failure) lane.pieces.emplace_back(Piece{.failure = failure});
  if (fetch.read.block) lane.pieces.emplace_back();
  if (fetch.read.block && lane.supply != Supply::ended) return;
  if (std::exchange(lane.requested, 0) > 0) queue_.erase(std::ranges::find(queue_, &lane));
  lane.is_asleep = !lane.has_woken;
  ask(lane, 1, false);
}

void Reader::decode(Fetch& fetch) {
  if (!fetch.read.block) return;
  Lane& lane = *fetch.lane;
  Piece piece;
  try {
    piece = lane.maker->from_block(fetch.read.block->decode(), lane.number);
  } catch (...) {
    piece.failure = std::current_exception();
  }
  piece.is_live = fetch.read.is_live;
  piece.position = std::move(fetch.read.position);
  piece.catches_up = fetch.read.supply == Supply::caught_up;
  fetch.read.block.reset();
  const std::lock_guard lock(mutex_);
  lane.pieces[fetch.number - lane.taken] = std::move(piece);
}

void Reader::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  ++news_;
}

void Reader::commit() {
  for (const Lane& lane : lanes_) {
    if (lane.partition) lane.partition->commit();
  }
}

void Reader::note_checkpoint(std::size_t partition, std::string_view position) {
  std::unique_lock lock(mutex_);
  Partition* const noting = lanes_[partition].partition.get();
  lock.unlock();
  if (noting != nullptr) noting->note_checkpoint(position);
}

}  // namespace tenon::run
