#include "run/scatter.h"

#include <algorithm>

#include "base/limits.h"
#include "run/state_tape.h"

namespace tenon::run {
namespace {

constexpr int candidate_shift = 20;
constexpr std::uint64_t least_gathered_bytes = std::uint64_t{64} << 10;
constexpr std::uint64_t most_gathered_bytes = std::uint64_t{6} << 20;

// Mixed twice, so that a part's keys still spread over the shards.
Buffer<std::uint32_t> hashes_of(KeyWords keys) {
  for (const KeyWords::LongKey& key : keys.long_keys) keys.words[key.row] = key.hash;
  Buffer<std::uint32_t> hashes(keys.words.size());
  std::ranges::transform(keys.words, hashes.begin(),
                         [](join::Key word) { return static_cast<std::uint32_t>(mix(mix(word) + 1) >> 32); });
  return hashes;
}

}  // namespace

KeyHasher::KeyHasher(Division division, const Context& context)
    : division_(std::move(division)), context_(context), words_(division_.nulls_match, 1, /*seed=*/0) {}

Buffer<std::uint32_t> KeyHasher::of_input(std::size_t input, Batch& batch) const {
  const std::vector<ColumnPtr> key =
      context_.problems.evaluate(division_.keys[input], batch, context_.input_facts(input).is_result);
  return hashes_of(words_.encode(key, batch.rows));
}

Buffer<std::uint32_t> KeyHasher::of_state(const Batch& rows) const {
  return hashes_of(words_.from_spelling(rows.columns));
}

std::vector<Part> divided(const Part& whole, std::size_t count, state::Shelf& shelf) {
  const std::uint64_t width = std::uint64_t{whole.greatest_hash} - whole.least_hash + 1;
  std::vector<Part> parts(std::min<std::uint64_t>(count, width));
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto first = static_cast<std::uint32_t>(whole.least_hash + (width * i / parts.size()));
    parts[i] = {i == 0 ? whole.first_hash : first, whole.last_hash, shelf.new_tape()};
    if (i > 0) parts[i - 1].last_hash = first - 1;
  }
  return parts;
}

Scatter::Scatter(std::span<Part> parts, const KeyHasher& hasher, Storage& storage, Outlet& outlet)
    : parts_(parts),
      hasher_(hasher),
      storage_(storage),
      outlet_(&outlet),
      lanes_(hasher.division().keys.size() + 1) {
  for (Lane& lane : lanes_) lane.rows.resize(parts.size());
  std::uint32_t part = 0;
  for (std::uint32_t top = 0; top <= ~std::uint32_t{0} >> candidate_shift; ++top) {
    while (part + 1 < parts.size() && parts[part + 1].first_hash <= top << candidate_shift) ++part;
    first_candidates_.push_back(part);
  }
}

std::size_t Scatter::part_of_hash(std::uint32_t hash) const {
  std::size_t part = first_candidates_[hash >> candidate_shift];
  while (part + 1 < parts_.size() && parts_[part + 1].first_hash <= hash) ++part;
  return part;
}

void Scatter::head(std::string_view bytes) {
  for (const Part& part : parts_) write_head(*part.tape, bytes);
}

void Scatter::rows(Batch batch) {
  const Buffer<std::uint32_t> hashes = hasher_.of_state(batch);
  add(0, std::move(batch), hashes);
}

void Scatter::input(std::size_t input, Batch batch, std::span<const std::uint32_t> hashes) {
  add(input + 1, std::move(batch), hashes);
}

Batch Scatter::as_deletes(const Batch& batch) const {
  Needs needs(Slots::of(batch).width);
  for (const expr::ExprPtr& column : hasher_.division().primary_key) needs.add(column);
  needs.add(needs.slots().turn());
  Batch deletes = batch;
  needs.prune(deletes);
  make_deletes(deletes, [](std::size_t /*row*/) { return true; });
  return deletes;
}

void Scatter::add(std::size_t lane_number, Batch batch, std::span<const std::uint32_t> hashes) {
  Lane& lane = lanes_[lane_number];
  const std::size_t own = lane.batches.size();
  gathered_bytes_ += tenon::allocated_bytes(batch) + (batch.rows * sizeof(RowAddress));
  lane.batches.push_back(std::move(batch));
  // The row that one replaces may stand in any part, so all the others get its delete.
  const bool replaces = lane_number == join::right + 1 && !hasher_.division().primary_key.empty();
  if (replaces) {
    lane.batches.push_back(as_deletes(lane.batches.back()));
    gathered_bytes_ += hashes.size() * sizeof(RowAddress) * parts_.size();
  }
  const Column* deletes =
      replaces ? lane.batches[own].columns[Slots::of(lane.batches[own]).deletes()].get() : nullptr;
  for (std::size_t row = 0; row < hashes.size(); ++row) {
    const std::size_t owner = part_of_hash(hashes[row]);
    lane.rows[owner].push_back(row_address(own, row));
    for (std::size_t other = 0; replaces && other < parts_.size(); ++other) {
      if (other != owner) lane.rows[other].push_back(row_address(own + 1, row));
    }
    if (deletes != nullptr && deletes->values<std::uint8_t>()[row] != 0) continue;
    Part& part = parts_[owner];
    // An answer that only waits its turn has no key, and stays in whatever range it is.
    const std::uint32_t hash = std::clamp(hashes[row], part.first_hash, part.last_hash);
    part.least_hash = std::min(part.least_hash, hash);
    part.greatest_hash = std::max(part.greatest_hash, hash);
  }
  if (gathered_bytes_ <
      std::clamp(storage_.budget.share_bytes() / 4, least_gathered_bytes, most_gathered_bytes))
    return;
  flush();
  has_overflowed_ = true;
}

void Scatter::flush() {
  if (gathered_bytes_ == 0) return;
  outlet_->parallel_for(parts_.size(), [this](std::size_t index) {
    Part& part = parts_[index];
    const std::uint64_t before = part.tape->size();
    for (std::size_t number = 0; number < lanes_.size(); ++number) {
      Lane& lane = lanes_[number];
      for (std::span<const RowAddress> left = lane.rows[index]; !left.empty();) {
        const std::span chunk = left.first(std::min(left.size(), 2 * limits::chunk_rows));
        left = left.subspan(chunk.size());
        const Batch rows = gather(lane.batches, chunk);
        number == 0 ? write_rows(*part.tape, rows) : write_input(*part.tape, number - 1, rows);
        part.has_work = true;
      }
      lane.rows[index].clear();
    }
    storage_.spilled_bytes += part.tape->size() - before;
  });
  for (Lane& lane : lanes_) lane.batches.clear();
  gathered_bytes_ = 0;
}

void Scatter::step(std::span<const Progress> inputs) {
  flush();
  for (const Part& part : parts_) write_step(*part.tape, inputs);
  has_overflowed_ = false;
}

}  // namespace tenon::run
