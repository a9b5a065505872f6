#include "run/byte_order.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/limits.h"

namespace tenon::run {
namespace {

/// A row, with the eight bytes of its text that are being compared. Sorting these touches no other memory.
struct Entry {
  std::uint64_t word;
  RowAddress row;
};

/// Entries whose texts agree before `depth`.
struct Run {
  std::span<Entry> entries;
  std::size_t depth = 0;
  bool has_words = false;
};

class Sorter {
 public:
  explicit Sorter(std::span<const ColumnPtr> parts) : parts_(parts) {}

  /// Divides a run, until no part that is left to sort has more than `most` entries.
  std::vector<Run> divide(Run whole, std::size_t most) const {
    std::vector<Run> done;
    for (std::vector<Run> runs = {whole}; !runs.empty();) {
      Run run = runs.back();
      runs.pop_back();
      if (run.entries.size() <= most || !load_words(run)) {
        done.push_back(run);
        continue;
      }
      const std::uint64_t pivot = middle_word(run.entries);
      const auto rest =
          std::ranges::partition(run.entries, [=](const Entry& entry) { return entry.word < pivot; });
      const auto above =
          std::ranges::partition(rest, [=](const Entry& entry) { return entry.word == pivot; });
      runs.push_back({{run.entries.begin(), rest.begin()}, run.depth, true});
      runs.push_back({{rest.begin(), above.begin()}, run.depth + sizeof(pivot)});
      runs.push_back({above, run.depth, true});
    }
    return done;
  }

  void sort(Run whole) const {
    for (std::vector<Run> runs = {whole}; !runs.empty();) {
      Run run = runs.back();
      runs.pop_back();
      if (run.entries.empty()) continue;
      const bool has_bytes = load_words(run);
      const auto rank = [](const Entry& entry) { return (UInt128{entry.word} << 64) | entry.row; };
      if (!std::ranges::is_sorted(run.entries, {}, rank)) std::ranges::sort(run.entries, {}, rank);
      for (auto first = run.entries.begin(); has_bytes && first != run.entries.end();) {
        const auto end = std::find_if(first, run.entries.end(),
                                      [&](const Entry& entry) { return entry.word != first->word; });
        if (end - first > 1) runs.push_back({{first, end}, run.depth + sizeof(Entry::word)});
        first = end;
      }
    }
  }

 private:
  std::string_view text(RowAddress row) const { return parts_[part_of(row)]->text(row_of(row)); }

  /// False if the texts have ended, and so are equal.
  bool load_words(Run& run) const {
    if (text(run.entries[0].row).size() <= run.depth) return false;
    if (std::exchange(run.has_words, true)) return true;
    for (Entry& entry : run.entries) {
      const std::string_view rest = text(entry.row).substr(run.depth);
      std::memcpy(&entry.word, rest.data(), sizeof(entry.word));
      entry.word = __builtin_bswap64(entry.word);
      if (rest.size() < sizeof(entry.word)) entry.word &= ~(~std::uint64_t{0} >> (8 * rest.size()));
    }
    return true;
  }

  static std::uint64_t middle_word(std::span<const Entry> entries) {
    std::array<std::uint64_t, 31> sample;
    for (std::size_t i = 0; i < sample.size(); ++i)
      sample[i] = entries[i * entries.size() / sample.size()].word;
    std::ranges::sort(sample);
    return sample[sample.size() / 2];
  }

  std::span<const ColumnPtr> parts_;
};

}  // namespace

Buffer<RowAddress> byte_order(std::span<const ColumnPtr> parts, std::size_t tasks, ParallelFor parallel_for) {
  Buffer<Entry> entries;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (std::size_t row = 0; row < parts[part]->size; ++row) entries.push_back({0, row_address(part, row)});
  }
  const Sorter sorter(parts);
  const std::size_t most =
      tasks == 1 ? entries.size() : std::max(entries.size() / (2 * tasks), limits::chunk_rows);
  const std::vector<Run> runs = sorter.divide({entries}, most);
  parallel_for(runs.size(), [&](std::size_t run) { sorter.sort(runs[run]); });

  Buffer<RowAddress> order(entries.size());
  std::ranges::transform(entries, order.begin(), &Entry::row);
  return order;
}

}  // namespace tenon::run
