// The targets `sql` and `flow`. An input is a script or a flow. A script that starts with `?` comes after the
// declarations of `sql::streams`.

#include <algorithm>

#include "base/utf8.h"
#include "flow/check.h"
#include "fuzz/targets.h"
#include "sql/planning.h"

namespace tenon::fuzz {
namespace {

/// It takes any options, and has every input.
class WillingCatalog final : public plan::Catalog {
 public:
  plan::InputDescription describe_input(const plan::Options& options, const Schema& declared) override {
    const auto has = [&](std::string_view name) {
      return std::ranges::count(options, name, &plan::Option::name) > 0;
    };
    const Type item = Type::row({{"sku", Type::string()}, {"qty", Type::integer()}});
    plan::InputDescription input{
        .columns = declared, .endless = has("topic"), .metadata = {{{"filename", Type::string()}}}};
    if (declared.empty()) {
      input.columns = {{"id", Type::integer()}, {"k", Type::string()},
                       {"v", Type::real()},     {"ts", Type::timestamp(3)},
                       {"who", item},           {"items", Type::array(item)},
                       {"none", Type()}};
    }
    if (has("table")) input.store = {.description = "a table"};
    if (has("changes")) input.changes = plan::InputDescription::Changes::always;
    return input;
  }
  void check_sink(const plan::Options& /*options*/, bool /*has_primary_key*/) override {}
};

void check_plan(const plan::Plan& plan) {
  for (std::size_t id = 0; id < plan.nodes.size(); ++id) {
    for (const plan::NodeId input : plan.nodes[id].inputs)
      require(input < id, "a step comes after its inputs");
  }
  for (const plan::Sink& sink : plan.sinks) {
    require(sink.input < plan.nodes.size(), "a sink has an input");
    for (const Field& column : plan.nodes[sink.input].schema)
      require_same(column.name, replace_invalid_utf8(column.name), "a column's name is UTF-8");
  }
}

}  // namespace

void sql_target(std::string_view input) {
  const std::string script =
      input.starts_with('?') ? sql::streams + std::string(input.substr(1)) : std::string(input);
  WillingCatalog catalog;
  try {
    check_plan(sql::compile(script, catalog, sql::test_environment()));
  } catch (const sql::ScriptError& error) {
    require(!error.diagnostics.empty(), "a script is refused for a reason");
    for (const auto& [span, message] : error.diagnostics)
      require(span.begin <= span.end && span.end <= script.size() && !message.empty(),
              "a fault has a place and a cause", message);
  }
}

void flow_target(std::string_view input) {
  WillingCatalog catalog;
  std::string script;
  try {
    const flow::CheckedFlow checked(flow::read_flow(input), catalog, sql::test_environment());
    checked.require_sound();
    if (!checked.has_output()) return;
    script = checked.script();
  } catch (const UsageError&) {
    return;
  }
  try {
    check_plan(sql::compile(script, catalog, sql::test_environment()));
  } catch (const Error& error) {
    require(false, "a sound flow makes a sound script", error.what());
  }
}

}  // namespace tenon::fuzz
