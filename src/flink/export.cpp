#include "flink/export.h"

#include <algorithm>

#include "flink/refusal.h"
#include "flink/steps.h"

namespace tenon::flink {
namespace {

/// A streaming job if it does all as Tenon does. Else, over inputs that end, a batch job comes closer: it
/// needs no watermarks, and takes no row back.
Script closest_job(const plan::Plan& plan, const Outside& outside) {
  if (std::ranges::any_of(plan.sources,
                          [](const plan::Source& source) { return source.endless || source.changes; }))
    return translate(plan, outside, Mode::streaming);
  std::optional<Script> streaming;
  try {
    streaming = translate(plan, outside, Mode::streaming);
  } catch (const Refused&) {
    return translate(plan, outside, Mode::batch);
  }
  // Only a streaming job knows which row came last.
  if (!streaming->has_noted(Difference::retractions) || streaming->has_noted(Difference::arrival_order))
    return *streaming;
  return translate(plan, outside, Mode::batch);
}

}  // namespace

sql::Environment export_environment(std::string script_name) {
  return {std::move(script_name), [](const std::string& name) { return "${" + name + "}"; },
          /*has_dead_letter_output=*/true};
}

std::string export_script(std::string_view script, const std::string& script_name, Outside& outside) {
  return closest_job(sql::compile(script, outside, export_environment(script_name)), outside).text();
}

}  // namespace tenon::flink
