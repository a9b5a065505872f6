#include <algorithm>
#include <bit>
#include <cmath>

#include "base/hash.h"
#include "data/compare.h"
#include "expr/fold.h"

namespace tenon::expr {
namespace {

/// Counts distinct hashes in bounded memory: one by one while they are few, then by HyperLogLog.
class Sketch {
 public:
  void add(std::uint64_t hash) {
    if (!registers_.empty()) {
      mark(hash);
      return;
    }
    const auto at = std::ranges::lower_bound(hashes_, hash);
    if (at == hashes_.end() || *at != hash) hashes_.insert(at, hash);
    if (hashes_.size() > most_hashes) use_registers();
  }

  void merge(const Sketch& more) {
    for (const std::uint64_t hash : more.hashes_) add(hash);
    if (more.registers_.empty()) return;
    use_registers();
    for (std::size_t i = 0; i < register_count; ++i)
      registers_[i] = std::max(registers_[i], more.registers_[i]);
  }

  std::int64_t count() const {
    if (registers_.empty()) return static_cast<std::int64_t>(hashes_.size());
    constexpr double size = register_count;
    double total = 0;
    for (const std::uint8_t rank : registers_) {
      if (rank > 0) total += 1 / static_cast<double>(std::uint64_t{1} << rank);
    }
    total += size * weight_of_empty(static_cast<double>(std::ranges::count(registers_, 0)) / size);
    return std::llround(size * size / (2 * std::log(2.0) * total));
  }

  std::size_t heap_bytes() const {
    return (hashes_.capacity() * sizeof(std::uint64_t)) + registers_.capacity();
  }
  void clear() {
    hashes_.clear();
    registers_.clear();
  }

  void save(ByteWriter& out) const {
    out.count(hashes_.size());
    for (const std::uint64_t hash : hashes_) out.put(hash);
    out.text({reinterpret_cast<const char*>(registers_.data()), registers_.size()});
  }
  void load(ByteReader& in) {
    for (std::size_t left = in.count(); left > 0; --left) hashes_.push_back(in.get<std::uint64_t>());
    const std::string_view registers = in.text();
    ByteReader::require(registers.empty() || registers.size() == register_count);
    registers_.assign(registers.begin(), registers.end());
    ByteReader::require(std::ranges::all_of(registers_, [](std::uint8_t rank) { return rank < 64; }));
  }

 private:
  static constexpr int index_bits = 13;
  static constexpr std::size_t register_count = std::size_t{1} << index_bits;
  static constexpr std::size_t most_hashes = 1000;

  /// Ertl's correction for the share of registers that are empty, which removes the bias of small counts.
  static double weight_of_empty(double share) {
    double weight = share;
    for (double factor = 1; share > 0; factor *= 2) {
      share *= share;
      weight += share * factor;
    }
    return weight;
  }

  void mark(std::uint64_t hash) {
    std::uint8_t& rank = registers_[hash % register_count];
    rank = std::max(rank, static_cast<std::uint8_t>(std::countl_zero(hash | (register_count - 1)) + 1));
  }

  void use_registers() {
    registers_.resize(register_count);
    for (const std::uint64_t hash : std::exchange(hashes_, {})) mark(hash);
  }

  /// In ascending order; empty once there are registers.
  std::vector<std::uint64_t> hashes_;
  std::vector<std::uint8_t> registers_;
};

struct ApproximateCount {
  using State = Sketch;

  // The seed is fixed, so that every run gives one answer.
  void add(Sketch& sketch, const Column* values, std::size_t row, Time /*time*/) {
    bytes.clear();
    append_key_bytes(*values, row, bytes);
    sketch.add(hash_bytes({bytes.data(), bytes.size()}, 0));
  }
  static void merge(Sketch& sketch, const Sketch& more) { sketch.merge(more); }
  static void answer(const Sketch& sketch, FoldAnswers answers) {
    answers.column.append_value(sketch.count());
  }

  Buffer<char> bytes;
};

}  // namespace

std::unique_ptr<Accumulators> make_sketch_accumulators() { return accumulators_of(ApproximateCount()); }

}  // namespace tenon::expr
