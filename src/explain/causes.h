#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "explain/trace.h"

namespace tenon::explain {

enum class Cause : std::uint8_t {
  matched,
  filtered,
  null_key,
  null_time,
  late,
  duplicate,
  capacity,
  no_such_key,
  outside_interval,
  other_window,
  no_version_yet,
  outside_tolerance,
  condition_false,
  partner_late,
  held,  ///< The run ended, as a LIMIT may end it, before the row was decided.
};

std::string_view cause_name(Cause cause);
/// As the ledger counts the row.
std::string_view outcome_name(const Visit& visit);

/// A visit of one of a join's other sides.
struct Neighbour {
  std::size_t side = 0;
  const Visit* visit = nullptr;
};

struct Verdict {
  Cause cause = Cause::matched;
  /// The row that it matched, or came nearest to matching. For `no_such_key`, one whose key looks alike.
  std::optional<Neighbour> nearest;
};

/// Says why a row was decided as it was. That it had no partner is the kernel's word; this only looks among
/// the rows of its key for the one that came nearest, and at what the kernel said of that.
class Causes {
 public:
  explicit Causes(const JoinTrace& trace);

  Verdict of(std::size_t side, const Visit& visit);
  /// The times of the other side that could have matched a row.
  std::pair<Time, Time> reach(std::size_t side, const Visit& visit) const;

 private:
  /// The rows of one side and key, in time order. Those with no time come first.
  using Rows = std::span<const Visit* const>;

  Rows rows_of(std::size_t side, std::uint32_t key) const;
  Verdict without_partner(std::size_t side, const Visit& visit);
  std::optional<Neighbour> look_alike(std::size_t side, const Visit& visit);
  Verdict among(std::size_t side, const Visit& visit, std::size_t other, Rows rows) const;
  Cause why_out_of_reach(std::size_t side, const Visit& visit, const Visit& nearest) const;
  Cause why_not_in_reach(std::size_t side, const Visit& neighbour) const;

  const JoinTrace& trace_;
  const JoinView& join_;
  /// For each side: its rows by key, and where those of each key start.
  std::vector<std::vector<const Visit*>> sorted_;
  std::vector<std::vector<std::uint32_t>> starts_;
  std::unordered_multimap<std::string, std::uint32_t> keys_by_likeness_;
};

}  // namespace tenon::explain
