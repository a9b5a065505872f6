#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tenon::plan {

/// How a lookup asks its store.
struct Asking {
  /// The keys in one question, and the questions that may be open at once.
  std::size_t batch_size = 1;
  std::size_t concurrency = 1;
  std::int64_t timeout_ns = 10'000'000'000;
  /// How often a question that has failed is asked again. A store that is out of reach uses up none.
  std::uint64_t retries = 3;
  /// The pause before the first retry. It doubles for each further one.
  std::int64_t backoff_ns = 100'000'000;
  /// How often to ask again for a row that has no partner.
  std::uint64_t retry_on_miss = 0;

  /// How many of the keys that were used last keep their answers. A time to live alone implies a size.
  std::optional<std::uint64_t> cache_size;
  std::optional<std::int64_t> cache_ttl_ns;
  bool caches_misses = true;

  std::uint64_t cached_keys() const { return cache_size.value_or(cache_ttl_ns ? 100'000 : 0); }
};

/// An input that a LOOKUP JOIN asks for its keys, and does not read.
struct Store {
  /// For people, such as `the PostgreSQL table "customers"`. It holds no secret.
  std::string description;
  /// If any, the store can't be read whole, and a question needs a value for each of these columns. An answer
  /// need not repeat them.
  std::vector<std::string> only_by;
  /// Where the join's options do not say otherwise.
  Asking asking;
};

}  // namespace tenon::plan
