#include "cli/ledger_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/descriptor.h"
#include "base/names.h"

namespace tenon::cli {
namespace {

std::string if_any(std::uint64_t count, std::string_view what) {
  return count == 0 ? "" : fmt::format(", {} {}", grouped(count), what);
}

std::string join_text(const run::JoinReport& join) {
  std::string text = fmt::format("{} join: {}\n", join.kind, counted(join.emitted, "result"));
  std::size_t name_width = 0;
  for (const run::SideReport& side : join.sides)
    name_width = std::max(name_width, printable(side.name).size());
  for (const auto& [name, counts] : join.sides) {
    text += fmt::format("  {:{}}  {}: {} matched, {} unmatched{}{}{}\n", printable(name), name_width,
                        counted(counts.rows, "row"), grouped(counts.matched), grouped(counts.unmatched),
                        if_any(counts.late, "late"), if_any(counts.duplicate, "duplicate"),
                        if_any(counts.held(), "held"));
  }
  if (const auto& store = join.store) {
    text += fmt::format("  asked for {}{}{}\n", counted(store->asked, "key"),
                        if_any(store->cached, "more from the cache"),
                        store->failed == 0 ? "" : "; failed for " + counted(store->failed, "row"));
  }
  return text;
}

}  // namespace

std::string ledger_text(const run::Report& report, double seconds) {
  std::string text;
  for (const run::InputReport& input : report.inputs) {
    text += fmt::format("read {}: {}{}\n", printable(input.name), counted(input.read, "row"),
                        if_any(input.rejected, "rejected"));
  }
  for (const run::JoinReport& join : report.joins) text += join_text(join);
  for (const run::GroupReport& group : report.groups) {
    text += fmt::format("group by window: {} from {}{}{}\n", counted(group.emitted, "result"),
                        counted(group.rows, "row"), if_any(group.late, "late"),
                        if_any(group.null_time, "with no time"));
  }
  for (const run::OutputReport& output : report.outputs) {
    text += fmt::format("wrote {}{}\n", counted(output.written, "row"),
                        output.name.empty() ? "" : " to " + printable(output.name));
  }
  if (report.spilled_bytes > 0) text += fmt::format("spilled {}\n", size_text(report.spilled_bytes));
  return text + fmt::format("took {:.3f} s\n", seconds);
}

std::string bad_rows_note(const run::Report& report, const std::string& kept_in) {
  std::uint64_t total = report.rejected_results;
  std::string parts;
  for (const run::InputReport& input : report.inputs) {
    total += input.rejected;
    parts += if_any(input.rejected, "in " + printable(input.name));
  }
  if (total == 0) return "";
  parts += if_any(report.rejected_results, "among the results");
  return fmt::format("skipped {} ({}); {}", counted(total, "bad row"), parts.substr(2),
                     kept_in.empty() ? "--dead-letter FILE would keep them" : "see " + quoted_path(kept_in));
}

}  // namespace tenon::cli
