#include "property/crashes.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "property/world.h"
#include "state/appended_file.h"
#include "state/fake_disk.h"

namespace tenon::property {
namespace {

using state::FakeDisk;
using Purpose = run::Checkpointing::Purpose;

class OutputFile final : public run::Rewindable {
 public:
  OutputFile(FakeDisk& disk, std::string path) : file_(disk, std::move(path)) {}

  void write(const std::string& line) { file_.write(line + '\n'); }

  std::string destination() const override { return file_.path(); }
  void check(std::string_view mark) override { file_.check(mark); }
  void begin(std::string_view mark) override { file_.begin(mark); }
  std::string mark() override { return file_.mark(); }
  void sync() override { file_.sync(); }

 private:
  state::AppendedFile file_;
};

/// It outlasts every crash.
struct Server {
  std::vector<std::string> rows;
  std::uint64_t checkpoint = 0;
};

enum class Outlet : std::uint8_t { file, commit_point, later_transaction };

class ResultSink final : public run::Sink, private run::Transactional {
 public:
  ResultSink(const World& world, Outlet outlet, FakeDisk& disk, Server& server)
      : world_(world), outlet_(outlet), disk_(disk), server_(server), file_(disk, "results") {}

  run::Encoded encode(const Batch& batch) const override { return {.batch = batch}; }
  void write(run::Encoded encoded) override { file_.write(joined(world_.result_lines(encoded.batch), "\n")); }
  void prepare() override {}
  void commit() override {}
  run::Rewindable* rewindable() override { return outlet_ == Outlet::file ? &file_ : nullptr; }
  run::Transactional* transactional() override {
    return outlet_ == Outlet::file ? nullptr : static_cast<Transactional*>(this);
  }

 private:
  std::string destination() const override { return "the server"; }
  bool is_commit_point() const override { return outlet_ == Outlet::commit_point; }
  std::uint64_t last_delivered(const std::string& /*job*/) override { return server_.checkpoint; }

  void deliver(std::uint64_t checkpoint, Results results) override {
    Server committed{server_.rows, checkpoint};
    results([&](const run::Encoded& encoded) {
      std::ranges::move(world_.result_lines(encoded.batch), std::back_inserter(committed.rows));
    });
    disk_.change();
    server_ = std::move(committed);
    disk_.change();
  }

  const World& world_;
  Outlet outlet_;
  FakeDisk& disk_;
  Server& server_;
  OutputFile file_;
};

/// How one run goes. None of it may change the answer.
struct Manner {
  Manner(const Scenario& scenario, std::minstd_rand& random)
      : shards(1 + (random() % 3)),
        every_ticks(1 + static_cast<std::int64_t>(
                            random() % (2 * scenario.rows.size() / scenario.execution.block_rows + 8))) {
    if (random() % 2 == 0) spilling = {2 + (random() % 2), 2, 2 + (random() % 20)};
  }

  std::size_t threads = 1;
  std::size_t shards;
  std::int64_t every_ticks;
  run::Spilling spilling;
  Purpose purpose = Purpose::resume;
  std::optional<std::int64_t> stops_at_tick;
};

class Job {
 public:
  Job(World& world, Outlet outlet) : world_(world) {
    world.make_sink = [this, outlet] { return std::make_unique<ResultSink>(world_, outlet, disk, server_); };
  }

  /// Returns whether the job is complete.
  bool run(const Manner& manner) {
    try {
      return attempt(manner);
    } catch (const run::NeedsSettling&) {
      Manner settling = manner;
      settling.purpose = Purpose::settle;
      run(settling);
      return !disk.has_failed() && !failure_ && run(manner);
    } catch (const FakeDisk::Crash&) {
      return false;
    } catch (const Error& error) {
      if (!disk.has_failed()) failure_ = error.what();
      return failure_.has_value();
    }
  }

  Answer answer() {
    Answer answer{lines_of("results"), ledger_, lines_of("letters"), failure_};
    answer.rows.insert(answer.rows.end(), server_.rows.begin(), server_.rows.end());
    if (const std::size_t files = disk.names_in("checkpoints").size(); files != 1 && !failure_)
      answer.failure = fmt::format("{} files are left in the folder", files);
    return answer;
  }

  FakeDisk disk;

 private:
  bool attempt(const Manner& manner) {
    state::CheckpointFolder folder("checkpoints", state::Author::sql, disk);
    state::ScratchShelf scratch(disk, "scratch");
    OutputFile letters(disk, "letters");
    std::stop_source stop;
    std::atomic<std::int64_t> ticks = 0;
    run::Settings settings{.threads = manner.threads,
                           .drain = stop.get_token(),
                           .shards = manner.shards,
                           .spilling = manner.spilling,
                           .scratch = &scratch};
    settings.on_dead_letter = [&](run::DeadLetter letter) {
      // A run that only settles opens no input, and so shows a row as plain text.
      if (manner.purpose == Purpose::settle && letter.row.starts_with('"'))
        letter.row = R"({"id":)" + letter.row.substr(1, letter.row.size() - 2) + '}';
      letters.write(world_.letter_line(letter));
    };
    settings.now_ns = [&] {
      if (ticks == manner.stops_at_tick) stop.request_stop();
      return ++ticks;
    };
    settings.checkpointing = {.folder = &folder,
                              .every_ns = manner.every_ticks,
                              .purpose = manner.purpose,
                              .side_outputs = {&letters},
                              .commits_beside_run = manner.threads > 1};
    const run::Report report = run::execute(world_.plan(), world_, settings);
    ledger_ = ledger_lines(report);
    return !report.was_stopped;
  }

  std::vector<std::string> lines_of(const std::string& path) const {
    std::istringstream text(disk.contents()[path]);
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    return lines;
  }

  World& world_;
  Server server_;
  std::vector<std::string> ledger_;
  std::optional<std::string> failure_;
};

// Which rows a join that does not wait for watermarks has answered, or one that goes by arrival over several
// partitions has seen, is in no position.
bool rebuilds_exactly(const Scenario& scenario) {
  return scenario.execution.delivery != Execution::Delivery::live;
}

}  // namespace

std::string crash_at_every_change(const Scenario& scenario, const Answer& expected, std::uint32_t seed) {
  std::minstd_rand random(seed + 1);
  random.discard(2);
  World world(scenario);
  const auto outlet = static_cast<Outlet>(seed / 2 % 3);
  const Manner first(scenario, random);
  for (std::size_t change = 0;; ++change) {
    Job job(world, outlet);
    job.disk.fail_at(change, FakeDisk::Fault::crash);
    const bool was_undisturbed = job.run(first);
    if (!was_undisturbed) {
      job.disk.cut_power(random);
      job.run(Manner(scenario, random));
    }
    const std::string found = differences(scenario, expected, job.answer());
    if (!found.empty()) return fmt::format("{}after a crash at change {}, ", found, change);
    if (was_undisturbed) return change < 10 ? "it has taken no checkpoint " : "";
  }
}

std::string crash_again_and_again(const Scenario& scenario, const Answer& expected, std::uint32_t seed) {
  std::minstd_rand random(seed + 1);
  random.discard(2);
  World world(scenario);
  Job job(world, static_cast<Outlet>(random() % 3));
  std::string history;
  for (std::size_t patience = 40;; patience += 10) {
    Manner manner(scenario, random);
    manner.threads = random() % 4 == 0 ? 3 : 1;
    if (random() % 4 == 0 && rebuilds_exactly(scenario)) manner.purpose = Purpose::rebuild;
    const std::size_t fate = random() % 4;
    if (fate == 0) manner.stops_at_tick = random() % patience;
    if (fate != 0)
      job.disk.fail_at(random() % patience, fate == 1 ? FakeDisk::Fault::full : FakeDisk::Fault::crash);
    history += fmt::format("{}{}{} ", manner.purpose == Purpose::rebuild ? "rebuild+" : "",
                           manner.spilling.after_rows ? "spill+" : "",
                           std::array{"stop", "full", "kill", "power"}[fate]);
    if (job.run(manner)) break;
    fate == 3 ? job.disk.cut_power(random) : job.disk.restart();
  }
  const std::string found = differences(scenario, expected, job.answer());
  return found.empty() ? "" : found + "after " + history;
}

}  // namespace tenon::property
