#include "join/short_keys.h"

#include <bit>

namespace tenon::join {
namespace {

constexpr std::size_t fewest_heads = 1024;
constexpr std::size_t fewest_heads_per_link = 2;
constexpr std::size_t most_heads_per_link = 32;
/// Positions wrap, so the dead ones are wiped before they can seem alive again.
constexpr std::uint64_t links_between_relinks = std::uint64_t{1} << 30;

}  // namespace

ShortKeys::Chains ShortKeys::chains() {
  Chains all;
  all.links_ = links_.view();
  all.heads_ = heads_.data();
  all.shift_ = 64 - std::countr_zero(heads_.size());
  all.first_ = static_cast<Position>(links_.first());
  all.size_ = static_cast<Position>(links_.size());
  return all;
}

void ShortKeys::add(std::span<const Link> links) {
  const std::size_t total = size() + links.size();
  if (total * fewest_heads_per_link > heads_.size() || links_.end() >= next_relink_) relink(total);
  auto position = static_cast<Position>(links_.end());
  links_.extend(links.size());
  const Chains all = chains();
  Time latest = latest_;
  bool has_disorder = has_disorder_;
  for (const Link& link : links) {
    Link& added = all[position] = link;
    added.next = std::exchange(all.head(link.key), position++);
    all.prefetch(added.next);
    has_disorder |= link.time < std::exchange(latest, link.time);
  }
  latest_ = latest;
  has_disorder_ = has_disorder;
}

void ShortKeys::relink(std::size_t links) {
  heads_ = {};
  heads_.resize(std::bit_ceil(std::max(links * fewest_heads_per_link, fewest_heads)),
                static_cast<Position>(links_.first() - 1));
  const Chains all = chains();
  for (auto position = all.first_; all.holds(position); ++position) {
    Link& link = all[position];
    if (link.status != Link::moved) link.next = std::exchange(all.head(link.key), position);
  }
  next_relink_ = links_.end() + links_between_relinks;
}

bool ShortKeys::is_longer(Key key, std::size_t links) {
  const Chains all = chains();
  Position position = all.head(key);
  for (; links > 0 && all.holds(position); --links) position = all[position].next;
  return all.holds(position);
}

void ShortKeys::take_chain(Key key, VisitLink visit) {
  const Chains all = chains();
  Buffer<Link*> chain;
  for (Position at = std::exchange(all.head(key), all.first_ - 1); all.holds(at); at = all[at].next)
    chain.push_back(&all[at]);
  for (std::size_t i = chain.size(); i-- > 0;) {
    visit(*chain[i]);
    chain[i]->status = Link::moved;
  }
}

void ShortKeys::release(Time start, VisitLink on_unseen) {
  pop_earlier(start, on_unseen);
  if (has_disorder_ && links_.end() >= next_sweep_) sweep(start, on_unseen);
  if (heads_.size() > (size() + fewest_heads) * most_heads_per_link) relink(size());
}

void ShortKeys::pop_earlier(Time start, VisitLink on_unseen) {
  const Fifo<Link>::View links = links_.view();
  const std::size_t held = size();
  std::size_t count = 0;
  for (; count < held && links[count].time < start; ++count) {
    if (links[count].status == Link::unseen) on_unseen(links[count]);
  }
  links_.pop_before(links_.first() + count);
}

// Live rows join the queue as they come, so one that is far ahead would keep all behind it. When most are
// dead, the others queue again.
void ShortKeys::sweep(Time start, VisitLink on_unseen) {
  std::size_t alive = 0;
  for_each([&](const Link& link) { alive += link.time >= start ? 1 : 0; });
  if (2 * alive < size()) {
    Buffer<Link> survivors;
    for_each([&](Link& link) {
      if (link.time < start) return;
      survivors.push_back(link);
      link.status = Link::moved;
    });
    pop_earlier(end_of_time, on_unseen);
    add(survivors);
  }
  next_sweep_ = links_.end() + size() + 1;
}

}  // namespace tenon::join
