// Sources and destinations.

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.h"
#include "base/names.h"
#include "flow/statements.h"
#include "sql/fault.h"

namespace tenon::flow {
namespace {

using sql::in_quotes;
using sql::spell_name;

std::string options_text(Draft& draft, const std::string& missing) {
  std::vector<std::string> options;
  for (auto [name, values] : draft.settings.options) {
    std::ranges::transform(values, values.begin(), sql::spell_text);
    options.push_back(
        fmt::format("{} = {}", spell_name(name) == name ? name : sql::spell_text(name),
                    values.size() == 1 ? values[0] : fmt::format("[{}]", fmt::join(values, ", "))));
  }
  if (options.empty()) draft.refuse("options", missing);
  return draft.mark("options", fmt::format("{}", fmt::join(options, ", ")));
}

void add_primary_key(Draft& draft, std::vector<std::string>& parts) {
  std::vector<std::string> key = draft.settings.primary_key;
  std::ranges::transform(key, key.begin(), spell_name);
  if (!key.empty())
    parts.push_back(draft.mark("primary_key", fmt::format("PRIMARY KEY ({})", fmt::join(key, ", "))));
}

std::string declaration(std::string_view what, const Draft& draft, const std::vector<std::string>& parts,
                        const std::string& options) {
  return fmt::format("CREATE {} {}{}\n  WITH ({});\n", what, spell_name(draft.node.name),
                     parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", ")), options);
}

/// A file that has no delay needs no watermark, and then has no late rows.
void add_watermark(Draft& draft, const Stream& rows, std::vector<std::string>& parts) {
  const Settings& settings = draft.settings;
  const Path time = settings.time.empty() ? rows.default_time() : settings.time;
  if (time.empty()) {
    if (!settings.delay.empty()) draft.refuse("time", "Choose the event time that the delay is for.");
    return;
  }
  const Type* type = time.size() == 1 ? rows.type_at(time) : nullptr;
  if (type == nullptr)
    return draft.refuse("time", fmt::format("There is no property {}.", in_quotes(time.back())));
  std::int64_t delay_ns = limits::default_delay_ns;
  if (!settings.delay.empty()) {
    delay_ns = draft.span_ns("delay", settings.delay, Draft::Least::zero);
  } else if (rows.is_endless) {
    draft.warnings.push_back(
        {"delay", fmt::format("With no delay given, rows may be {} out of order, and results "
                              "wait as long.",
                              span_text(delay_ns))});
  } else if (type->is_instant()) {
    return;
  } else {
    return draft.refuse(
        "delay", fmt::format("{} is {}. To have it read as a time, say how far out of order it may be.",
                             in_quotes(time[0]), printable(type->name())));
  }
  parts.push_back(draft.mark(
      "time", fmt::format("WATERMARK FOR {0} AS {0} - {1}", spell_name(time[0]), span_text(delay_ns))));
}

}  // namespace

std::string write_source(Draft& draft) {
  const Settings& settings = draft.settings;
  std::string options = options_text(draft, "Choose where the rows come from.");
  std::vector<std::string> parts;
  for (const DeclaredColumn& column : settings.columns) {
    const std::string setting = fmt::format("columns.{}", parts.size());
    if (column.name.empty()) draft.refuse(setting + ".name", "Enter a name.");
    parts.push_back(draft.mark(setting + ".name", spell_name(column.name) + " " +
                                                      draft.typed(setting + ".type", sql::Fragment::type,
                                                                  column.type, "Enter a type.")));
  }
  // A stream of changes can't even be read without its key.
  add_primary_key(draft, parts);
  const std::optional<Stream> rows =
      draft.is_refused() ? std::nullopt : draft.probe(declaration("STREAM", draft, parts, options));
  if (!rows) return "";
  draft.inputs = {*rows};

  add_watermark(draft, *rows, parts);
  if (!settings.idle_timeout.empty()) {
    const std::int64_t idle_ns =
        draft.span_ns("idle_timeout", settings.idle_timeout, Draft::Least::above_zero);
    options += ", " + draft.mark("idle_timeout", "idle_timeout = " + span_text(idle_ns));
  }
  return declaration("STREAM", draft, parts, options);
}

std::string write_destination(Draft& draft) {
  std::vector<std::string> parts;
  add_primary_key(draft, parts);
  return declaration("SINK", draft, parts, options_text(draft, "Choose where the rows go.")) +
         fmt::format("INSERT INTO {} SELECT * FROM {};\n", spell_name(draft.node.name),
                     draft.inputs[0].table());
}

}  // namespace tenon::flow
