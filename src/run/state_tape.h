#pragma once

#include <optional>
#include <span>
#include <vector>

#include "run/stateful.h"
#include "state/tape.h"

// A step on tape: its state at one moment, and then the input that has come since. A checkpoint's log has
// input that was joined already, and a spill's has input that waits.
namespace tenon::run {

struct TapeEntry {
  enum class Kind : std::uint8_t { head, rows, input, step };

  Kind kind = Kind::head;
  /// It lasts until the next entry is read.
  std::string_view head;
  std::size_t input = 0;
  Batch batch;
  /// The end of a step, for each input.
  std::vector<Progress> progress;

  bool is_state() const { return kind == Kind::head || kind == Kind::rows; }
};

/// None at the end. Throws Damaged.
std::optional<TapeEntry> read_entry(state::Tape::Reader& frames);

void write_head(state::Tape& tape, std::string_view head);
void write_rows(state::Tape& tape, const Batch& rows);
void write_input(state::Tape& tape, std::size_t input, const Batch& rows);
void write_step(state::Tape& tape, std::span<const Progress> inputs);

class TapeSaver : public Saver {
 public:
  explicit TapeSaver(state::Tape& tape) : tape_(tape) {}

  void head(std::string_view bytes) override { write_head(tape_, bytes); }
  void rows(Batch batch) override { write_rows(tape_, batch); }

 private:
  state::Tape& tape_;
};

/// Gives a step a head or rows of its state.
void load_entry(Stateful& step, TapeEntry entry, Outlet& outlet);

void save_watermarks(std::span<const Watermark> watermarks, ByteWriter& out);
std::vector<Watermark> load_watermarks(ByteReader& in);

/// What differs between the ends of two steps, the clock aside.
struct StepNews {
  StepNews(std::span<const Progress> before, std::span<const Progress> now);

  bool watermarks = false;
  bool ends = false;
  bool liveness = false;

  bool any() const { return watermarks || ends || liveness; }
};

}  // namespace tenon::run
