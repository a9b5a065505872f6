// Each shard owns one range of the key hash. All of them work on each push and advance, side by side, so that
// between two calls the join is at rest, as a single kernel is.

#include <optional>

#include "base/buffer.h"
#include "join/families.h"
#include "join/key_shards.h"

namespace tenon::join {
namespace {

/// One shard's rows of a push.
class Share {
 public:
  Arrivals select(const Arrivals& rows, const KeyShards& shards, std::size_t own) {
    shards.find(own, positions_);
    return {positions_.size(),        copy(rows.rows, rows_),     copy(rows.keys, keys_),
            copy(rows.times, times_), copy(rows.stamps, stamps_), copy(rows.flags, flags_)};
  }

 private:
  template <class T>
  const T* copy(const T* values, Buffer<T>& own) const {
    if (values == nullptr) return nullptr;
    own.resize(positions_.size());
    T* out = own.data();
    for (const std::uint32_t position : positions_) *out++ = values[position];
    return own.data();
  }

  Buffer<std::uint32_t> positions_;
  Buffer<RowId> rows_;
  Buffer<Key> keys_;
  Buffer<Time> times_;
  Buffer<Time> stamps_;
  Buffer<std::uint8_t> flags_;
};

class ShardedKernel final : public Kernel {
 public:
  ShardedKernel(const Setup& setup, MakeKernel make_shard)
      : host_(*setup.host), flushes_on_advance_(setup.flushes_on_advance), shards_(setup.shards) {
    for (Shard& shard : shards_) shard.kernel = make_shard(setup);
  }

  void push(Side side, const Arrivals& rows) override {
    std::optional<KeyShards> found;
    const KeyShards& key_shards = rows.key_shards != nullptr
                                      ? *rows.key_shards
                                      : found.emplace(std::span(rows.keys, rows.size), shards_.size());
    host_.parallel_for(shards_.size(), [&](std::size_t index) {
      Shard& shard = shards_[index];
      shard.kernel->push(side, shard.share.select(rows, key_shards, index));
    });
  }

  void advance(const std::array<InputState, 2>& inputs) override {
    host_.parallel_for(shards_.size(), [&](std::size_t index) {
      shards_[index].kernel->advance(inputs);
      if (flushes_on_advance_) shards_[index].kernel->flush();
    });
  }

  void flush() override {
    for (Shard& shard : shards_) shard.kernel->flush();
  }

  Time output_watermark(Side side) const override {
    Time least = end_of_time;
    for (const Shard& shard : shards_) least = std::min(least, shard.kernel->output_watermark(side));
    return least;
  }

  Tally tally() const override {
    Tally total;
    for (const Shard& shard : shards_) {
      const Tally tally = shard.kernel->tally();
      for (const Side side : both_sides) total.counts[side] += tally.counts[side];
      total.emitted += tally.emitted;
    }
    return total;
  }

  std::size_t allocated_bytes() const override {
    std::size_t bytes = 0;
    for (const Shard& shard : shards_) bytes += shard.kernel->allocated_bytes();
    return bytes;
  }

  void visit_part(std::size_t part, Side side, FunctionRef<void(RowId&)> visit) override {
    shards_[part].kernel->visit_rows(side, visit);
  }
  std::size_t parts() const override { return shards_.size(); }
  std::optional<RowId> oldest_row(std::size_t part, Side side) override {
    return shards_[part].kernel->oldest_row(0, side);
  }

  void visit_records(FunctionRef<void(const Record&)> visit) override {
    for (Shard& shard : shards_) shard.kernel->visit_records(visit);
  }

  std::array<InputState, 2> inputs() const override { return shards_[0].kernel->inputs(); }

  void import_state(const Snapshot& snapshot) override {
    std::vector<Snapshot> parts(shards_.size(), Snapshot{snapshot.inputs, {}, {}});
    parts[0].tally = snapshot.tally;  // Only the sum has a meaning.
    for (const Record& record : snapshot.records)
      parts[shard_of(record.key, parts.size())].records.push_back(record);
    host_.parallel_for(parts.size(),
                       [&](std::size_t index) { shards_[index].kernel->import_state(parts[index]); });
  }

 private:
  struct alignas(cache_line_bytes) Shard {
    std::unique_ptr<Kernel> kernel;
    Share share;
  };

  Host& host_;
  const bool flushes_on_advance_;
  std::vector<Shard> shards_;
};

}  // namespace

std::unique_ptr<Kernel> make_sharded(const Setup& setup, MakeKernel make_shard) {
  return setup.shards > 1 ? std::make_unique<ShardedKernel>(setup, make_shard) : make_shard(setup);
}

}  // namespace tenon::join
