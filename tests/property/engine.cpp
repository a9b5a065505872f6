#include "property/engine.h"

#include <algorithm>

#include "property/world.h"
#include "state/fake_disk.h"

namespace tenon::property {
namespace {

class MemorySink : public run::Sink {
 public:
  MemorySink(const World& world, std::vector<std::string>& committed)
      : world_(world), committed_(committed) {}

  run::Encoded encode(const Batch& batch) const override { return {.batch = batch}; }
  void write(run::Encoded encoded) override {
    std::ranges::move(world_.result_lines(encoded.batch), std::back_inserter(written_));
  }
  void prepare() override {}
  void commit() override { committed_ = std::move(written_); }

 private:
  const World& world_;
  std::vector<std::string> written_;
  std::vector<std::string>& committed_;
};

}  // namespace

Answer engine_answer(const Scenario& scenario, const Memory& memory) {
  Answer answer;
  World world(scenario);
  world.make_sink = [&] { return std::make_unique<MemorySink>(world, answer.rows); };
  state::FakeDisk disk;
  state::ScratchShelf scratch(disk, "scratch");
  run::Settings settings{.threads = scenario.execution.threads,
                         .memory_bytes = memory.bytes,
                         .shards = scenario.execution.shards,
                         .spilling = memory.spilling,
                         .scratch = &scratch};
  settings.on_dead_letter = [&](const run::DeadLetter& letter) {
    answer.dead_letters.push_back(world.letter_line(letter));
  };
  try {
    const run::Report report = run::execute(world.plan(), world, settings);
    answer.ledger = ledger_lines(report);
    if (memory.spilled_bytes != nullptr) *memory.spilled_bytes += report.spilled_bytes;
  } catch (const Error& error) {
    answer.failure = error.what();
  }
  return answer;
}

}  // namespace tenon::property
