#pragma once

#include <cstddef>
#include <cstdint>

/// Every stated limit, and the size of every queue and buffer.
namespace tenon::limits {

// Input past these is refused.
inline constexpr std::size_t record_bytes = std::size_t{64} << 20;
inline constexpr std::size_t columns = 10'000;
inline constexpr std::size_t value_nesting = 64;
inline constexpr std::size_t sql_nesting = 200;
inline constexpr std::size_t windows_per_row = 100'000;
inline constexpr std::size_t threads = 1024;
/// Over a whole run, since a row's origin numbers them in 23 bits; and at one time, as each has a thread.
inline constexpr std::size_t partitions = 8'000'000;
inline constexpr std::size_t followed_files = 10'000;
/// The text, or the elements, of one column of one batch: offsets have 32 bits.
inline constexpr std::size_t column_bytes = (std::size_t{1} << 31) - 1;

/// Of a typed pipeline: the items that wait in a source, and the questions that a lookup has open.
inline constexpr std::size_t source_capacity = std::size_t{1} << 24;
inline constexpr std::size_t lookup_concurrency = std::size_t{1} << 16;

/// Of a LOOKUP JOIN: the keys in one question, and the left rows that may wait to be asked for again.
inline constexpr std::size_t keys_per_question = 100'000;
inline constexpr std::size_t rows_awaiting_partners = std::size_t{1} << 18;
/// A database's sink writes once it holds so much, however few rows that is.
inline constexpr std::size_t sink_batch_bytes = std::size_t{16} << 20;
/// Once so many results wait for a transaction, a checkpoint is taken without waiting for its time.
inline constexpr std::size_t transaction_bytes = std::size_t{64} << 20;
/// Of a flow: its file, its nodes, and the depth and width of its JSON.
inline constexpr std::size_t flow_bytes = std::size_t{4} << 20;
inline constexpr std::size_t flow_nodes = 200;
inline constexpr std::size_t flow_nesting = 16;
inline constexpr std::size_t flow_members = 1000;

/// How far the rows of an endless input may be out of order, if no one says.
inline constexpr std::int64_t default_delay_ns = std::int64_t{300} * 1'000'000'000;

inline constexpr std::int64_t default_checkpoint_ns = 10'000'000'000;

/// How often a run over endless inputs looks at the clock.
inline constexpr std::int64_t tick_ns = 20'000'000;
/// How long a partition may hold time back before a warning names it.
inline constexpr std::int64_t stall_ns = 10'000'000'000;

/// Smaller writes to a file gather in memory.
inline constexpr std::size_t gathered_bytes = std::size_t{32} << 10;
/// A file is written in stretches of whole multiples of this. The kernel caches a write in pieces that are
/// powers of two, and aligned, so such a write takes few pieces, and a third less time.
inline constexpr std::size_t aligned_write_bytes = std::size_t{512} << 10;
/// So much of a file stays in the page cache, where the next program finds it. The rest is sent to the disk,
/// in steps.
inline constexpr std::uint64_t cached_output_bytes = std::uint64_t{512} << 20;
inline constexpr std::uint64_t write_behind_bytes = std::uint64_t{8} << 20;
/// From so much input on, a result is unlikely to stay in the cache whole. Its start alone would be of no use
/// there, and takes fresh memory, so less is kept.
inline constexpr std::uint64_t vast_input_bytes = 4 * cached_output_bytes;
inline constexpr std::uint64_t cached_output_bytes_of_vast_input = std::uint64_t{32} << 20;
/// What is read and decoded at once: small enough to stay in a core's cache. A run takes larger blocks where
/// that cache has room for them.
inline constexpr std::size_t block_bytes = std::size_t{256} << 10;
inline constexpr std::size_t largest_block_bytes = 2 * block_bytes;
/// A table of this size fits no processor's cache.
inline constexpr std::size_t vast_table_bytes = std::size_t{64} << 20;
/// From so many new rows on, two threads share a join's index. A whole input is indexed at once when the
/// first row of the other comes, and all else waits for that. A shard has about two threads to itself.
inline constexpr std::size_t rows_indexed_in_halves = std::size_t{1} << 18;
/// From this size on a store packs its rows tightly, since the memory then costs more than the work.
inline constexpr std::size_t tight_store_bytes = std::size_t{32} << 20;
/// The rows that a step gives at once.
inline constexpr std::size_t chunk_rows = 4096;

}  // namespace tenon::limits
