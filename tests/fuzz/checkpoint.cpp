// An input is a checkpoint without its checksums, from which a job then runs to its end:
//
//     a byte that picks the job, a byte of `Manner`, and the manifest's body
//     for each tape: `<tape>`, a byte for its number, and its frames, with `<frame>` after each
//
// With the first two bytes alone, the job makes its own checkpoint, and must resume from it. That is also how
// a seed is made: it is written to the file that $TENON_FUZZ_SEED names.

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>

#include "fuzz/saved_jobs.h"
#include "fuzz/targets.h"
#include "state/checkpoint_folder.h"
#include "state/fake_disk.h"

namespace tenon::fuzz {
namespace {

constexpr std::string_view tape_mark = "<tape>";
constexpr std::string_view frame_mark = "<frame>";

class SavedJob {
 public:
  SavedJob(std::uint8_t number, std::uint8_t manner) : number_(number), manner_(manner) {}

  void run(bool to_end) {
    author() == state::Author::sql ? run_sql_job(number_, manner_, disk_, to_end)
                                   : run_typed_job(number_, disk_, to_end);
  }

  /// The disk's checkpoint, as an input has it.
  std::string saved() {
    state::CheckpointFolder folder(saved_folder, author(), disk_);
    std::string saved = folder.current().value().body;
    for (const auto& [number, size] : folder.current().value().tapes) {
      saved += fmt::format("{}{}", tape_mark, static_cast<char>(number));
      ByteWriter name;
      name.put(number);
      ByteReader named(name.view());
      const state::TapePtr tape = folder.tape(named);
      for (auto frames = tape->read(); const auto frame = frames.next();)
        saved += fmt::format("{}{}", *frame, frame_mark);
    }
    return saved;
  }

  void lay_down(std::string_view saved) {
    constexpr std::uint64_t job = 1;
    const std::string_view body = take_until(saved, tape_mark);
    std::map<std::uint64_t, std::uint64_t> sizes;
    while (!saved.empty()) {
      const auto number = static_cast<std::uint8_t>(saved.front());
      saved.remove_prefix(1);
      state::Tape tape(create(fmt::format("tenon.state.{}", number)), {number, mix(job + number)});
      for (std::string_view frames = take_until(saved, tape_mark); !frames.empty();)
        tape.append(take_until(frames, frame_mark));
      tape.flush();
      sizes[number] = tape.size();
    }
    ByteWriter frame;
    if ((manner_ & has_whole_manifest) == 0) {
      frame.put(static_cast<std::uint8_t>(author()), job, std::uint64_t{1}, sizes.size());
      for (const auto& [number, size] : sizes) frame.put(number, size);
      frame.count(body.size());
    }
    frame.raw(body);
    state::Tape manifest(create("tenon.checkpoint"), {});
    manifest.append({"TENON CHECKPOINT\1\0\0\0", 20});
    manifest.append(frame.view());
    manifest.flush();
  }

 private:
  state::Author author() const {
    return (manner_ & is_typed) != 0 ? state::Author::typed_library : state::Author::sql;
  }
  std::unique_ptr<state::File> create(std::string_view name) {
    return disk_.create(fmt::format("{}/{}", saved_folder, name), state::FileSystem::Readers::owner);
  }

  std::uint8_t number_;
  std::uint8_t manner_;
  state::FakeDisk disk_;
};

}  // namespace

void checkpoint_target(std::string_view input) {
  if (input.size() < 2) return;
  SavedJob job(input[0], input[1]);
  if (input.size() == 2 && (input[1] & (rebuilds | has_whole_manifest)) == 0) {
    SavedJob first(input[0], input[1]);
    first.run(/*to_end=*/false);
    if (const char* path = std::getenv("TENON_FUZZ_SEED")) std::ofstream(path) << input << first.saved();
    job.lay_down(first.saved());
    return job.run(/*to_end=*/true);
  }
  job.lay_down(input.substr(2));
  try {
    job.run(/*to_end=*/true);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is an answer.
  }
}

}  // namespace tenon::fuzz
