#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "cli/commands.h"
#include "cli/ledger_text.h"
#include "cli/messages.h"
#include "cli/script_job.h"
#include "cli/watcher.h"
#include "connect/paths.h"
#include "explain/why.h"
#include "format/unicode.h"

namespace tenon::cli {
namespace {

using explain::Finding;
using explain::Tally;

constexpr std::size_t longest_place = 4096;

/// The answer as rows, for any format. An empty text is NULL, as is the join 0.
class Rows {
 public:
  explicit Rows(bool has_counts) : has_counts_(has_counts) {
    for (const char* name :
         {"input", "place", "join", "side", "outcome", "reason", "rows", "message", "nearest", "missed_by"}) {
      const bool is_number = same_name(name, "join") || same_name(name, "rows");
      if (has_counts || !same_name(name, "rows"))
        schema_.push_back({name, is_number ? Type::integer() : Type::string()});
    }
  }

  void write(std::span<const Tally> tallies, connect::FileConnectors& files) const {
    const std::unique_ptr<run::Sink> sink = files.open_sink({}, schema_);
    for (; !tallies.empty(); tallies = tallies.subspan(std::min(tallies.size(), limits::chunk_rows)))
      sink->write(sink->encode(batch_of(tallies.first(std::min(tallies.size(), limits::chunk_rows)))));
    sink->prepare();
    sink->commit();
  }

 private:
  Batch batch_of(std::span<const Tally> tallies) const {
    std::vector<std::shared_ptr<Column>> columns;
    for (const Field& field : schema_) columns.push_back(make_column(field.type));
    for (const auto& [count, finding] : tallies) {
      auto next = columns.begin();
      const auto text = [&next](const std::string& value) {
        Column& column = **next++;
        value.empty() ? column.append_null() : column.append_text(format::repaired_utf8(value));
      };
      const auto number = [&next](std::uint64_t value) {
        Column& column = **next++;
        value == 0 ? column.append_null() : column.append_value(value);
      };
      text(finding.input);
      text(finding.place);
      number(finding.join);
      for (const std::string* value : {&finding.side, &finding.outcome, &finding.reason}) text(*value);
      if (has_counts_) number(count);
      for (const std::string* value : {&finding.message, &finding.nearest, &finding.missed_by}) text(*value);
    }
    return {tallies.size(), {columns.begin(), columns.end()}};
  }

  bool has_counts_;
  Schema schema_;
};

std::string sentences(std::span<const Tally> findings) {
  std::string text;
  for (const auto& [count, finding] : findings) {
    const std::string reason = finding.reason == finding.outcome ? "" : " (" + finding.reason + ")";
    text += fmt::format("{}: {}{}. {}\n", printable(finding.place, longest_place), finding.outcome, reason,
                        finding.message);
  }
  return text;
}

std::string counts(std::span<const Tally> tallies, const run::Report& report) {
  std::string text;
  for (const run::JoinReport& join : report.joins) {
    text += fmt::format("{} join: {}\n", join.kind, counted(join.emitted, "result"));
    for (const run::SideReport& side : join.sides) {
      std::uint64_t left = side.counts.rows - side.counts.matched;
      text += fmt::format("  {}: {} of {} did not match\n", printable(side.name), grouped(left),
                          counted(side.counts.rows, "row"));
      for (; left > 0 && !tallies.empty(); tallies = tallies.subspan(1)) {
        const auto& [rows, example] = tallies.front();
        text += fmt::format("  {:>12}  {}\n{:16}{}: {}\n", grouped(rows), example.reason, "",
                            printable(example.place, longest_place), example.message);
        left -= rows;
      }
    }
  }
  return text;
}

}  // namespace

void why_command(const Arguments& arguments) {
  const std::unique_ptr<job::Job> job = open_job(arguments);
  connect::FileConnectors& files = job->files();
  std::vector<Tally> answer;
  const run::Report report = job->run([&](const plan::Plan& plan) {
    files.begin_run({.sources = plan.sources, .sinks = {{}}}, {});
    const Watcher watcher(files);
    run::Settings settings = settings_for(arguments, *job);
    settings.on_warning = nullptr;
    settings.stop = watcher.stop_token();
    const explain::Why why(plan, {arguments.row}, job->connectors(), settings);
    if (why.report().was_stopped) {
      tell("stopped", fmt::format("after reading {}.", watcher.how_far()));
      throw Interrupted();
    }
    if (!arguments.row) answer = why.tallies();
    for (Finding& finding : arguments.row ? why.findings() : std::vector<Finding>())
      answer.push_back({1, std::move(finding)});
    return why.report();
  });

  if (arguments.format || arguments.output) {
    Rows(!arguments.row).write(answer, files);
  } else {
    const auto output = files.open_output(std::string(connect::standard_stream));
    output->write(arguments.row ? sentences(answer) : counts(answer, report));
    output->prepare();
  }
  if (arguments.row && answer.empty())
    tell("note", fmt::format("no row has {}", printable(*arguments.row, 400)));
  if (!arguments.row && report.joins.empty()) tell("note", "the script has no join");
  if (const std::string note = bad_rows_note(report, ""); !note.empty()) tell("note", note);
}

}  // namespace tenon::cli
