#include "flow/windows.h"

#include <fmt/format.h>

#include <algorithm>

namespace tenon::flow {

std::optional<sql::WindowSpans> inherited_windows(const Draft& draft) {
  const auto found =
      std::ranges::find_if(draft.inputs, [](const Stream& input) { return input.window.has_value(); });
  return draft.settings.inherit && found != draft.inputs.end() ? found->window : std::nullopt;
}

sql::WindowSpans own_windows(Draft& draft) {
  const Settings& settings = draft.settings;
  sql::WindowSpans spans{draft.span_ns("duration", settings.duration, Draft::Least::above_zero)};
  spans.slide_ns = settings.slide.empty() ? spans.size_ns
                                          : draft.span_ns("slide", settings.slide, Draft::Least::above_zero);
  if (!draft.is_refused() && spans.slide_ns > spans.size_ns)
    draft.refuse("slide",
                 "The offset can't be longer than the window: rows between two windows would be lost.");
  if (std::ranges::any_of(draft.inputs,
                          [&](const Stream& input) { return input.window && input.window != spans; })) {
    draft.warnings.push_back({"inherit",
                              "The input has other windows already. Each of its rows is put into the new "
                              "ones by its time alone, however long its own window was."});
  }
  return spans;
}

std::string windowed(const Stream& input, Path time, const sql::WindowSpans& spans) {
  // The old bounds make way, and may still serve as the time.
  std::vector<std::string> renames;
  for (const Field& column : input.columns) {
    if (is_window_bound(column.name)) renames.push_back(fmt::format("{0} AS earlier_{0}", column.name));
  }
  if (!time.empty() && is_window_bound(time.front())) time.front().insert(0, "earlier_");
  std::string table = sql::spell_name(input.name);
  if (!renames.empty())
    table = fmt::format("(SELECT * RENAME ({}) FROM {})", fmt::join(renames, ", "), table);

  std::ranges::transform(time, time.begin(), sql::spell_name);
  const bool slides = spans.slide_ns != spans.size_ns;
  return fmt::format("{}({}, {}, {}{}{}) AS {}", slides ? "hop" : "tumble", table, fmt::join(time, "."),
                     slides ? span_text(spans.slide_ns) + ", " : "", span_text(spans.size_ns),
                     spans.offset_ns != 0 ? ", " + span_text(spans.offset_ns) : "",
                     sql::spell_name(input.alias));
}

}  // namespace tenon::flow
