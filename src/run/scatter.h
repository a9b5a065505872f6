#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/gather.h"
#include "run/keys.h"
#include "run/stateful.h"
#include "run/storage.h"

namespace tenon::run {

/// The hash by which a spill divides keys. It is fixed, since checkpoints have its ranges. Any thread.
class KeyHasher {
 public:
  KeyHasher(Division division, const Context& context);

  const Division& division() const { return division_; }

  /// Rows whose key fails are reported and taken out.
  Buffer<std::uint32_t> of_input(std::size_t input, Batch& batch) const;
  Buffer<std::uint32_t> of_state(const Batch& rows) const;

 private:
  const Division division_;
  const Context context_;
  const KeyDictionary words_;
};

/// One range of the key hash, on disk: its state, and then the input that waits for it.
struct Part {
  std::uint32_t first_hash = 0;
  std::uint32_t last_hash = ~std::uint32_t{0};
  state::TapePtr tape;
  /// Among all the rows that it has had.
  std::uint32_t least_hash = ~std::uint32_t{0};
  std::uint32_t greatest_hash = 0;

  /// Whether a replay could give a result or release a row.
  bool has_work = true;
  /// These are as its last replay left them.
  std::uint64_t state_bytes = 0;
  std::uint64_t state_rows = 0;
  std::optional<std::uint64_t> first_waiting;
  std::vector<Watermark> watermarks;

  bool can_divide() const { return least_hash < greatest_hash; }
};

/// New parts for the range of an old one, which share the hashes that it has had evenly.
std::vector<Part> divided(const Part& whole, std::size_t count, state::Shelf& shelf);

/// Writes a step's state, and then its input, to the parts that own the keys. It gathers rows until each part
/// gets a fair batch.
class Scatter final : public Saver {
 public:
  /// The parts are in the order of their ranges, and outlive it.
  Scatter(std::span<Part> parts, const KeyHasher& hasher, Storage& storage, Outlet& outlet);

  void head(std::string_view bytes) override;
  void rows(Batch batch) override;
  void input(std::size_t input, Batch batch, std::span<const std::uint32_t> hashes);
  void step(std::span<const Progress> inputs);
  void flush();

  void use(Outlet& outlet) { outlet_ = &outlet; }
  /// Whether rows have been written since the last step.
  bool has_overflowed() const { return has_overflowed_; }
  std::size_t allocated_bytes() const { return gathered_bytes_; }

 private:
  /// The rows of the state, or of one input, that have not been written.
  struct Lane {
    std::vector<Batch> batches;
    /// For each part.
    std::vector<Buffer<RowAddress>> rows;
  };

  void add(std::size_t lane, Batch batch, std::span<const std::uint32_t> hashes);
  std::size_t part_of_hash(std::uint32_t hash) const;
  Batch as_deletes(const Batch& batch) const;

  std::span<Part> parts_;
  const KeyHasher& hasher_;
  Storage& storage_;
  Outlet* outlet_;
  /// By the top bits of a hash: the first part that may own it.
  std::vector<std::uint32_t> first_candidates_;
  /// The state's comes first.
  std::vector<Lane> lanes_;
  std::size_t gathered_bytes_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace tenon::run
