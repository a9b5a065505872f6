#include "pipeline/holdings.h"

#include <fmt/core.h>

#include "pipeline/fit.h"
#include "pipeline/node.h"

namespace tenon::detail {
namespace {

/// A frame ends with the first entry that takes it past this.
constexpr std::size_t frame_bytes = std::size_t{64} << 10;

}  // namespace

void HoldingsWriter::rewrite(FunctionRef<void()> write_records) {
  records_ = {};
  write_records();
  end_frame(records_);
  for (Log& log : logs_) {
    if (!std::exchange(log.is_used, false)) log = {};
    end_frame(log.entries);
  }
}

void HoldingsWriter::name_tapes_in(state::Draft& draft) const {
  draft.tape(records_.tape);
  for (const Log& log : logs_) draft.tape(log.entries.tape);
}

ByteWriter& HoldingsWriter::next_entry(Entries& entries) {
  if (entries.frame.view().size() >= frame_bytes) end_frame(entries);
  ++entries.count;
  return entries.frame;
}

void HoldingsWriter::end_frame(Entries& entries) {
  if (entries.frame.view().empty()) return;
  if (!entries.tape) entries.tape = shelf_.new_tape();
  entries.tape->append(entries.frame.view());
  entries.frame.buffer().clear();
}

void HoldingsWriter::write_item(ByteWriter& out, const ItemCodec& codec, const void* item) {
  item_.clear();
  try {
    codec.encode(item, item_);
  } catch (...) {
    node_.fail(std::current_exception());
  }
  out.text(item_);
}

std::uint64_t HoldingsWriter::logged(std::size_t log_number, ItemStore& store, RowId id,
                                     FunctionRef<void(ByteWriter&)> write) {
  if (id == join::no_row) return 0;
  if (logs_.size() <= log_number) logs_.resize(log_number + 1);
  Log& log = logs_[log_number];
  if (!std::exchange(log.is_used, true)) {
    // Once most of a log is of items that have gone, the rest move to a new one.
    if (log.entries.count == 0 || log.entries.count > 2 * store.size()) {
      log.entries = {};
      store.forget_logged();
    }
    log.numbers.resize(store.end());
  }
  if (store.note_logged(id)) {
    entry_.buffer().clear();
    write(entry_);
    next_entry(log.entries).text(entry_.view());
    log.numbers[id] = log.entries.count;
  }
  return log.numbers[id];
}

HoldingsReader::HoldingsReader(state::CheckpointFolder& folder, ByteReader tapes)
    : records_(folder.tape(tapes)) {
  while (tapes.left() > 0) {
    Log& log = logs_.emplace_back();
    const state::TapePtr tape = folder.tape(tapes);
    if (!tape) continue;
    state::Tape::Reader frames = tape->read();
    while (const std::optional<std::string_view> frame = frames.next()) {
      for (ByteReader in(log.frames.emplace_back(*frame)); in.left() > 0;) log.entries.push_back(in.text());
    }
    log.ids.resize(log.entries.size(), join::no_row);
  }
}

void HoldingsReader::for_each_record(FunctionRef<void(ByteReader&)> read) {
  if (!records_) return;
  state::Tape::Reader frames = records_->read();
  while (const std::optional<std::string_view> frame = frames.next()) {
    for (ByteReader in(*frame); in.left() > 0;) read(in);
  }
}

void HoldingsReader::read_item(ByteReader& in, const ItemCodec& codec, void* room) {
  const std::string_view bytes = in.text();
  try {
    codec.decode(bytes, room);
  } catch (...) {
    throw Misfit(fmt::format("what was saved can't be read as {}, since {}", type_name(*codec.id),
                             message_of(std::current_exception())));
  }
}

RowId HoldingsReader::read_item(ByteReader& in, const ItemCodec& codec, ItemStore& store) {
  return store.make([&](void* room) {
    read_item(in, codec, room);
    return true;
  });
}

RowId HoldingsReader::logged(std::size_t log, std::uint64_t number, FunctionRef<RowId(ByteReader&)> read) {
  if (number == 0) return join::no_row;
  ByteReader::require(log < logs_.size() && number <= logs_[log].entries.size());
  RowId& id = logs_[log].ids[number - 1];
  if (id == join::no_row) {
    ByteReader entry(logs_[log].entries[number - 1]);
    id = read(entry);
  }
  return id;
}

}  // namespace tenon::detail
