#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>

#include "data/row_store.h"
#include "join/aggregate_rules.h"
#include "run/rows.h"

namespace tenon::run {

/// The columns of an aggregate join's results that are known when their rows arrive, kept until their turns.
///
/// Mostly those are a key and a time, which the kernel gives back, and an origin, which can be the ticket
/// itself. Only a batch that has more is stored, and then its tickets are addresses.
class Tickets {
  /// A column of the results that a word can carry.
  struct Word {
    std::size_t slot;
    Type type;
  };
  /// Those of the key, the time and the origin that are needed.
  using Words = std::array<std::optional<Word>, 3>;

 public:
  /// The results begin with the key's parts and the time.
  Tickets(const Schema& results, std::size_t key_parts, const Needs& needs);

  /// `keys` are the words that the kernel is given.
  Buffer<RowAddress> keep(Batch columns, std::span<const join::Key> keys);

  /// Gives the columns back, on any thread.
  class View {
   public:
    /// The work is left to the function, which owns what it reads.
    std::function<Batch()> redeem(const join::AggregateResults& results) const;

   private:
    friend class Tickets;
    Words words_;
    RowStore::View store_;
  };
  View view() const;

  void collect_if_due(RowStore::VisitAddresses held);
  std::size_t allocated_bytes() const { return store_.allocated_bytes(); }

 private:
  bool fits_words(const Batch& columns, std::span<const join::Key> keys) const;

  Words words_;
  RowStore store_;
};

}  // namespace tenon::run
