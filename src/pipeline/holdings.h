#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/function_ref.h"
#include "pipeline/items.h"
#include "state/checkpoint_folder.h"
#include "tenon/detail/codecs.h"

// What a node holds, on tapes. The first has its records, and is written afresh whenever the node has
// changed. The others are logs of the items in one store: an item is written once, and records name it by its
// number.
namespace tenon::detail {

class Node;

/// It lasts from one checkpoint to the next.
class HoldingsWriter {
 public:
  HoldingsWriter(const Node& node, state::Shelf& shelf) : node_(node), shelf_(shelf) {}

  /// Has the node write all its records.
  void rewrite(FunctionRef<void()> write_records);
  void name_tapes_in(state::Draft& draft) const;

  /// Where to write the next record.
  ByteWriter& record() { return next_entry(records_); }
  void write_item(ByteWriter& out, const ItemCodec& codec, const void* item);
  /// An item's number in a log, from 1; 0 for no row. `write` is called if it is not there yet. The store's
  /// items must go only by sweeps.
  std::uint64_t logged(std::size_t log, ItemStore& store, RowId id, FunctionRef<void(ByteWriter&)> write);

 private:
  struct Entries {
    /// Null until it has a frame.
    state::TapePtr tape;
    ByteWriter frame;
    std::uint64_t count = 0;
  };
  struct Log {
    Entries entries;
    /// By row id.
    Buffer<std::uint64_t> numbers;
    bool is_used = false;
  };

  ByteWriter& next_entry(Entries& entries);
  void end_frame(Entries& entries);

  const Node& node_;
  state::Shelf& shelf_;
  Entries records_;
  std::deque<Log> logs_;
  ByteWriter entry_;
  std::string item_;
};

/// Throws Damaged, and a Misfit if a codec can't read an item.
class HoldingsReader {
 public:
  /// `tapes` is what `name_tapes_in` wrote.
  HoldingsReader(state::CheckpointFolder& folder, ByteReader tapes);

  void for_each_record(FunctionRef<void(ByteReader&)> read);
  static void read_item(ByteReader& in, const ItemCodec& codec, void* room);
  static RowId read_item(ByteReader& in, const ItemCodec& codec, ItemStore& store);
  /// What `read` makes of an entry of a log. It is called once for each.
  RowId logged(std::size_t log, std::uint64_t number, FunctionRef<RowId(ByteReader&)> read);

 private:
  struct Log {
    std::deque<std::string> frames;
    std::vector<std::string_view> entries;
    std::vector<RowId> ids;
  };

  state::TapePtr records_;
  std::deque<Log> logs_;
};

}  // namespace tenon::detail
