#include "run/tickets.h"

#include <algorithm>

#include "run/held_values.h"

namespace tenon::run {
namespace {

enum WordIndex : std::uint8_t { key_word, time_word, origin_word };

/// Marks a ticket that is an origin, and not an address.
constexpr RowAddress origin_mark = RowAddress{1} << 62;

bool is_address(RowAddress ticket) { return (ticket & origin_mark) == 0; }

template <class T>
std::shared_ptr<Column> column_from(const Type& type, std::span<const T> words) {
  auto column = make_column(type);
  std::ranges::copy(words, column->resize<T>(words.size()));
  return column;
}

void copy_stored(const Column& stored, std::span<const RowAddress> addresses, Column& out) {
  for (std::size_t row = 0; row < addresses.size(); ++row) {
    if (addresses[row] == 0) continue;
    out.values<std::uint64_t>()[row] = stored.values<std::uint64_t>()[row];
    if (stored.is_null(row)) out.set_null(row);
  }
}

}  // namespace

Tickets::Tickets(const Schema& results, std::size_t key_parts, const Needs& needs)
    : store_(needs.slots().count()) {
  const auto carry = [&](WordIndex index, std::size_t slot, const Type& type) {
    if (needs.has(slot) && type.layout() == Layout::word) words_[index] = {slot, type};
  };
  if (key_parts == 1) carry(key_word, 0, results[0].type);
  carry(time_word, key_parts, results[key_parts].type);
  carry(origin_word, needs.slots().origin(), Type::integer());
}

bool Tickets::fits_words(const Batch& columns, std::span<const join::Key> keys) const {
  auto others = std::ranges::count_if(columns.columns, [](const ColumnPtr& column) { return !!column; });
  for (const std::optional<Word>& word : words_) {
    if (!word) continue;
    const ColumnPtr& column = columns.columns[word->slot];
    if (!column || column->may_have_nulls()) return false;
    --others;
  }
  const std::optional<Word>& key = words_[key_word];
  return others == 0 &&
         (!key || std::equal(keys.begin(), keys.end(), columns.columns[key->slot]->values<join::Key>()));
}

Buffer<RowAddress> Tickets::keep(Batch columns, std::span<const join::Key> keys) {
  if (!fits_words(columns, keys)) return addresses_from(store_.append(std::move(columns)), keys.size());
  Buffer<RowAddress> tickets(keys.size(), origin_mark);
  if (const std::optional<Word>& origin = words_[origin_word]) {
    const auto* origins = columns.columns[origin->slot]->values<RowAddress>();
    for (RowAddress& ticket : tickets) ticket |= *origins++;
  }
  return tickets;
}

Tickets::View Tickets::view() const {
  View view;
  view.words_ = words_;
  view.store_ = store_.view();
  return view;
}

std::function<Batch()> Tickets::View::redeem(const join::AggregateResults& results) const {
  std::vector<std::pair<std::size_t, std::shared_ptr<Column>>> carried;
  if (const auto& key = words_[key_word])
    carried.emplace_back(key->slot, column_from(key->type, results.keys));
  if (const auto& time = words_[time_word])
    carried.emplace_back(time->slot, column_from(time->type, results.times));
  if (const auto& origin = words_[origin_word]) {
    carried.emplace_back(origin->slot, column_from(origin->type, results.tickets));
    for (RowAddress& word : std::span(carried.back().second->values<RowAddress>(), results.tickets.size()))
      word = is_address(word) ? 0 : word ^ origin_mark;
  }
  std::vector<RowAddress> addresses;
  if (std::ranges::any_of(results.tickets, is_address)) {
    addresses.assign(results.tickets.begin(), results.tickets.end());
    std::ranges::replace_if(addresses, std::not_fn(is_address), 0);
  }
  return [store = store_, carried = std::move(carried), addresses = std::move(addresses),
          rows = results.tickets.size()] {
    Batch batch = addresses.empty() ? store.gather({}, {}) : store.gather(addresses);
    batch.rows = rows;
    for (const auto& [slot, column] : carried) {
      if (batch.columns[slot]) copy_stored(*batch.columns[slot], addresses, *column);
      batch.columns[slot] = column;
    }
    return batch;
  };
}

void Tickets::collect_if_due(RowStore::VisitAddresses held) {
  if (!store_.wants_collection()) return;
  store_.collect([&](FunctionRef<void(RowAddress&)> visit) {
    held([&](RowAddress& ticket) {
      if (is_address(ticket)) visit(ticket);
    });
  });
}

}  // namespace tenon::run
