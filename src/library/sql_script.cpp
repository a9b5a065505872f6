#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "job/job.h"
#include "library/pushed_rows.h"
#include "library/sql_results.h"
#include "pipeline/reporting.h"
#include "run/engine.h"

namespace tenon {

struct SqlStream::Inlet {
  Inlet(std::shared_ptr<detail::PushedRows> all_rows, std::size_t its_number)
      : rows(std::move(all_rows)), number(its_number) {}
  Inlet(const Inlet&) = delete;
  Inlet& operator=(const Inlet&) = delete;
  ~Inlet() { rows->close(number); }

  std::shared_ptr<detail::PushedRows> rows;
  std::size_t number;
};

bool SqlStream::push(std::span<const SqlValue> row) const {
  return inlet_->rows->push(inlet_->number, row, true) == PushResult::accepted;
}
PushResult SqlStream::try_push(std::span<const SqlValue> row) const {
  return inlet_->rows->push(inlet_->number, row, false);
}
void SqlStream::close() const { inlet_->rows->close(inlet_->number); }

namespace detail {
namespace {

SqlOptions checked(SqlOptions options) {
  if (options.threads == 0 || options.threads > limits::threads)
    throw UsageError(fmt::format("threads must be from 1 to {}", limits::threads));
  if (options.capacity == 0) throw UsageError("capacity must be at least 1");
  if (!options.on_warning) options.on_warning = print_warning;
  return options;
}

Report public_report(const run::Report& ledger) {
  Report report{.is_complete = !ledger.was_stopped};
  const auto add = [&report](NodeReport node) {
    const auto before = std::ranges::count(report.nodes, node.kind, &NodeReport::kind);
    if (node.name.empty()) node.name = default_name(node.kind, before);
    report.nodes.push_back(std::move(node));
  };
  for (const run::InputReport& input : ledger.inputs)
    add({input.name, "source", input.read, input.read - input.rejected, input.rejected});
  for (const run::JoinReport& join : ledger.joins) {
    NodeReport node{.kind = join_node_kind(join.kind), .emitted = join.emitted};
    for (const run::SideReport& side : join.sides) {
      node.sides.push_back(side.counts);
      node.received += side.counts.rows;
    }
    // The rows whose lookup has failed are on neither side.
    node.failed = join.store ? join.store->failed : 0;
    node.received += node.failed;
    add(std::move(node));
  }
  for (const run::GroupReport& group : ledger.groups) {
    const Counts counts{group.rows, group.rows - group.late - group.null_time, group.null_time, group.late};
    add({.kind = "aggregation", .received = group.rows, .emitted = group.emitted, .sides = {counts}});
  }
  for (const run::OutputReport& output : ledger.outputs)
    add({output.name, "sink", output.written, output.written});
  return report;
}

}  // namespace

class SqlRun final : private run::Connectors {
 public:
  SqlRun(std::string text, SqlOptions options)
      : options_(checked(std::move(options))),
        job_(environment(), {.results = std::nullopt},
             [this](std::string_view /*label*/, const std::string& message) {
               const PushedRows::InsideRun inside;
               options_.on_warning(message);
             }) {
    job_.compile(std::move(text));
  }
  ~SqlRun() override { pushed_->finish(); }

  const std::shared_ptr<PushedRows>& pushed() const { return pushed_; }

  /// Returns the number of its source.
  std::size_t open_stream(std::string_view name) {
    check_is_new();
    std::vector<plan::Source>& sources = job_.plan().sources;
    std::vector<std::string> names;
    for (const plan::Source& source : sources) names.push_back(source.name);
    const auto found =
        std::ranges::find_if(names, [name](const std::string& known) { return same_name(known, name); });
    if (found == names.end()) {
      throw UsageError(fmt::format("The script's queries read no stream \"{}\".{}", printable(name),
                                   did_you_mean(name, names)));
    }
    const auto number = static_cast<std::size_t>(found - names.begin());
    plan::Source& source = sources[number];
    if (source.is_pushed)
      throw UsageError(fmt::format("\"{}\" is open already; copy its SqlStream", printable(name)));
    if (source.options || std::ranges::count(job_.plan().changes, number, &plan::Change::source) > 0) {
      throw UsageError(fmt::format("\"{}\" gets its rows from {}, so none can be pushed", printable(name),
                                   source.options ? "its WITH" : "the script's INSERT"));
    }
    source.is_pushed = source.endless = true;
    pushed_->add_stream(number, source);
    return number;
  }

  Report run(const std::function<void(const SqlBatch&)>& on_results, const std::stop_token& stop) {
    check_is_new();
    if (!on_results &&
        std::ranges::any_of(job_.plan().sinks, [](const plan::Sink& sink) { return !sink.options; }))
      throw UsageError("the script has a bare SELECT, so run needs a function to take its results");
    has_run_ = true;
    on_results_ = on_results;
    pushed_->start();
    try {
      const run::Report ledger = job_.run([&](const plan::Plan& plan) {
        job_.files().begin_run(plan, {});
        return run::execute(plan, *this, settings(stop));
      });
      pushed_->finish();
      return public_report(ledger);
    } catch (...) {
      pushed_->finish();
      throw;
    }
  }

 private:
  void check_is_new() const {
    if (has_run_) throw UsageError("this script has been started; it runs once, and can't be changed after");
  }

  sql::Environment environment() const {
    const auto variable = [this](const std::string& name) {
      const auto found = options_.variables.find(name);
      return found == options_.variables.end() ? std::nullopt : std::optional(found->second);
    };
    return {"<script>", variable, options_.on_dead_letter != nullptr};
  }

  run::Settings settings(const std::stop_token& stop) {
    run::Settings settings{.threads = options_.threads, .skip_bad_rows = options_.skip_bad_rows};
    settings.memory_bytes = options_.memory_bytes.value_or(settings.memory_bytes);
    settings.on_warning = [this](const std::string& warning) { job_.warn(warning); };
    if (options_.on_dead_letter) {
      settings.on_dead_letter = [this](const run::DeadLetter& letter) {
        const PushedRows::InsideRun inside;
        job_.files().note_delivery();
        options_.on_dead_letter({letter.reason, letter.input, letter.place, letter.message, letter.row});
      };
    }
    settings.pushes = pushed_.get();
    settings.stop = stop;
    return settings;
  }

  run::OpenSource open_source(const plan::Source& source, const run::Wanted& wanted) override {
    if (!source.is_pushed) return job_.connectors().open_source(source, wanted);
    run::Partitions partitions;
    partitions.push_back(
        pushed_->open_stored(static_cast<std::size_t>(&source - job_.plan().sources.data()), wanted));
    return {std::move(partitions)};
  }

  std::unique_ptr<run::Store> open_store(const plan::Lookup& lookup,
                                         const std::vector<bool>& columns) override {
    return job_.connectors().open_store(lookup, columns);
  }

  std::unique_ptr<run::Sink> open_sink(const plan::Sink& sink, const Schema& schema) override {
    if (sink.options) return job_.connectors().open_sink(sink, schema);
    return std::make_unique<SqlResults>(schema, [this](const SqlBatch& batch) {
      const PushedRows::InsideRun inside;
      job_.files().note_delivery();
      on_results_(batch);
    });
  }

  const SqlOptions options_;
  job::Job job_;
  std::function<void(const SqlBatch&)> on_results_;
  bool has_run_ = false;
  const std::shared_ptr<PushedRows> pushed_ = std::make_shared<PushedRows>(options_.capacity);
};

}  // namespace detail

SqlScript::SqlScript(std::string text, SqlOptions options)
    : run_(std::make_unique<detail::SqlRun>(std::move(text), std::move(options))) {}
SqlScript::SqlScript(SqlScript&&) noexcept = default;
SqlScript& SqlScript::operator=(SqlScript&&) noexcept = default;
SqlScript::~SqlScript() = default;

SqlStream SqlScript::stream(std::string_view name) {
  return SqlStream(std::make_shared<SqlStream::Inlet>(run_->pushed(), run_->open_stream(name)));
}

Report SqlScript::run(const std::function<void(const SqlBatch&)>& on_results, const std::stop_token& stop) {
  return run_->run(on_results, stop);
}

}  // namespace tenon
