#include "run/state_tape.h"

#include <algorithm>

#include "data/batch_bytes.h"

namespace tenon::run {
namespace {

ByteWriter begin_entry(TapeEntry::Kind kind) {
  ByteWriter out;
  out.put(static_cast<std::uint8_t>(kind));
  return out;
}

}  // namespace

void save_watermarks(std::span<const Watermark> watermarks, ByteWriter& out) {
  out.count(watermarks.size());
  for (const Watermark watermark : watermarks) out.put(watermark);
}

std::vector<Watermark> load_watermarks(ByteReader& in) {
  std::vector<Watermark> watermarks(in.count());
  for (Watermark& watermark : watermarks) in.into(watermark);
  return watermarks;
}

std::optional<TapeEntry> read_entry(state::Tape::Reader& frames) {
  using enum TapeEntry::Kind;
  const std::optional<std::string_view> frame = frames.next();
  if (!frame) return std::nullopt;
  ByteReader in(*frame);
  TapeEntry entry{static_cast<TapeEntry::Kind>(in.get<std::uint8_t>())};
  switch (entry.kind) {
    case head: entry.head = in.raw(in.left()); break;
    case input: entry.input = in.get<std::uint64_t>(); [[fallthrough]];
    case rows: entry.batch = read_batch(in); break;
    case step:
      entry.progress.resize(in.count());
      for (Progress& progress : entry.progress) {
        progress.watermarks = load_watermarks(in);
        in.into(progress.caught_up, progress.ended, progress.is_live, progress.now_ns, progress.is_last,
                progress.settles);
      }
      break;
    default: ByteReader::require(false);
  }
  return entry;
}

void write_head(state::Tape& tape, std::string_view head) {
  ByteWriter out = begin_entry(TapeEntry::Kind::head);
  out.raw(head);
  tape.append(out.view());
}

void write_rows(state::Tape& tape, const Batch& rows) {
  ByteWriter out = begin_entry(TapeEntry::Kind::rows);
  out.buffer().reserve(allocated_bytes(rows));
  write_batch(rows, out);
  tape.append(out.view());
}

void write_input(state::Tape& tape, std::size_t input, const Batch& rows) {
  ByteWriter out = begin_entry(TapeEntry::Kind::input);
  out.buffer().reserve(allocated_bytes(rows));
  out.count(input);
  write_batch(rows, out);
  tape.append(out.view());
}

void write_step(state::Tape& tape, std::span<const Progress> inputs) {
  ByteWriter out = begin_entry(TapeEntry::Kind::step);
  out.count(inputs.size());
  for (const Progress& progress : inputs) {
    save_watermarks(progress.watermarks, out);
    out.put(progress.caught_up, progress.ended, progress.is_live, progress.now_ns, progress.is_last,
            progress.settles);
  }
  tape.append(out.view());
}

void load_entry(Stateful& step, TapeEntry entry, Outlet& outlet) {
  if (entry.kind == TapeEntry::Kind::rows) return step.load_rows(std::move(entry.batch), outlet);
  ByteReader head(entry.head);
  step.load_head(head, outlet);
}

StepNews::StepNews(std::span<const Progress> before, std::span<const Progress> now)
    : ends(before.size() != now.size()) {
  for (std::size_t input = 0; input < before.size(); ++input) {
    const Progress& was = before[input];
    const Progress& is = now[input];
    watermarks |= !std::ranges::equal(was.watermarks, is.watermarks, {}, &Watermark::time, &Watermark::time);
    ends |= was.ended != is.ended;
    liveness |= was.caught_up != is.caught_up || was.is_live != is.is_live;
  }
}

}  // namespace tenon::run
