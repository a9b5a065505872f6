#include "sql/compile.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "sql/bounds.h"
#include "sql/context.h"
#include "sql/fault.h"
#include "sql/outline.h"
#include "sql/parser.h"
#include "sql/remembering_catalog.h"
#include "sql/retype.h"

namespace tenon::sql {
namespace {

class ScriptBinder {
 public:
  ScriptBinder(std::string_view script, plan::Catalog& catalog, const Environment& environment,
               std::vector<Diagnostic>& diagnostics)
      : context_{script, catalog, environment, Lines(script)}, diagnostics_(diagnostics) {}

  /// `outlined` is null, or gets the outline of the last tap.
  plan::Plan run(const std::vector<ast::Statement>& statements, Outline* outlined) {
    for (const ast::Statement& statement : statements) {
      reporting_faults([&] { std::visit([&](const auto& form) { bind(form); }, statement); });
    }
    for (const Definition* sink : written_sinks_) {
      const auto& defined = std::get<Definition::Sink>(sink->what);
      reporting_faults([&] {
        add_output({.name = sink->name, .options = defined.options, .primary_key = key_of(defined)},
                   defined.inserts);
      });
    }
    for (const std::string& name : context_.environment.taps)
      reporting_faults([&] { add_tap(name, outlined); });
    if (outputs_.empty() && diagnostics_.empty() && outlined == nullptr) {
      const std::size_t end = context_.script.find_last_not_of(" \t\r\n") + 1;
      diagnostics_.push_back({{end, end}, "The script has no query. Add a SELECT, or INSERT INTO a sink."});
    }
    std::ranges::stable_sort(outputs_, {}, [](const Output& output) { return output.span.begin; });
    plan::Plan plan = finish_plan(context_.graph, outputs_, diagnostics_);
    plan.dead_letters = context_.dead_letters;
    plan.script = context_.environment.script_name;
    return plan;
  }

 private:
  void reporting_faults(FunctionRef<void()> action) {
    if (diagnostics_.size() >= bounds::faults) return;
    try {
      context_.depth = 0;
      action();
    } catch (const Fault& fault) {
      if (!fault.diagnostic.message.empty()) diagnostics_.push_back(fault.diagnostic);
    }
  }

  void bind(const ast::Create& create) {
    if (scope_.find(create.name.text) != nullptr && !create.or_replace) {
      if (create.if_not_exists) return;
      fail(create.name.span,
           fmt::format("{} already exists. Choose another name, or write CREATE OR REPLACE.",
                       in_quotes(create.name.text)));
    }
    Definition& definition = define(context_, scope_, create.name);
    if (const auto* stream = std::get_if<ast::Stream>(&create.what)) {
      const Relation relation = declare_stream(context_, create.name, *stream);
      Definition::Stream& defined = definition.what.emplace<Definition::Stream>(Definition::Stream{relation});
      if (!stream->options) defined.rows.emplace(context_.graph, relation);
    } else if (const auto* view = std::get_if<ast::View>(&create.what)) {
      Definition attempt = {definition.name, Definition::View{view}, definition.previous};
      bind_view(context_, attempt, nullptr);
      definition.what = std::get<Definition::View>(std::move(attempt.what));
    } else if (const auto* sink = std::get_if<ast::Sink>(&create.what)) {
      definition.what = declare_sink(context_, create.name, *sink);
    }
  }

  void bind(const ast::Subquery& select) {
    const ast::Query& query = *select.query;
    has_seen_query_ = true;
    if (std::exchange(has_bare_select_, true)) {
      fail(query.span,
           "A script may have only one bare SELECT. Send this one to a sink: CREATE SINK, then INSERT INTO "
           "it.");
    }
    add_output({}, {{bind_query(context_, scope_, query), query.span}});
  }

  void bind(const ast::Insert& insert) {
    Definition& target = scope_.require(insert.target, "stream or sink");
    if (std::holds_alternative<Definition::Sink>(target.what)) return insert_into_sink(insert, target);
    const ast::Query& query = *insert.query;
    const auto* values = std::get_if<ast::Values>(&query.body);
    if (values == nullptr || !query.order_by.empty() || query.limit || query.offset ||
        !query.settings.empty()) {
      fail(insert.target.span,
           fmt::format("The rows of a query can only go to a sink, and {} is none. Declare one "
                       "with CREATE SINK, or name the query with CREATE VIEW.",
                       in_quotes(target.name)));
    }
    add_change(rows_of(target, insert.target).insert(insert, *values, statement_time(), context_.lines));
  }

  void bind(const ast::Delete& deletion) {
    InsertedRows& rows = rows_of(scope_.require(deletion.target, "stream"), deletion.target);
    add_change(rows.remove(deletion, statement_time(), context_.lines));
  }

  void insert_into_sink(const ast::Insert& insert, Definition& sink) {
    has_seen_query_ = true;
    Relation rows = renamed(bind_query(context_, scope_, *insert.query), "", insert.columns);
    rows.symbols = visible(rows.symbols);
    make_names_unique(rows.symbols);
    auto& defined = std::get<Definition::Sink>(sink.what);
    fit_to_sink(rows.symbols, defined, insert);
    auto& inserts = defined.inserts;
    if (inserts.empty()) written_sinks_.push_back(&sink);
    inserts.emplace_back(std::move(rows), insert.query->span);
  }

  void add_output(plan::Sink sink, const std::vector<std::pair<Relation, Span>>& queries) {
    sink.input = union_all(context_.graph, queries).node;
    outputs_.push_back({std::move(sink), queries.front().second});
  }

  void add_tap(const std::string& name, Outline* outlined) {
    const Span end = {context_.script.size(), context_.script.size()};
    Definition& definition = scope_.require({name, end}, "stream or view");
    const auto* stream = std::get_if<Definition::Stream>(&definition.what);
    if (std::holds_alternative<Definition::Sink>(definition.what)) fail(end, in_quotes(name) + " is a sink.");
    const Relation rows = stream != nullptr ? stream->relation : bind_view(context_, definition, nullptr);
    const std::vector<std::pair<Relation, Span>> query = {{rows, end}};
    if (outlined != nullptr) *outlined = outline_of(context_.graph, union_all(context_.graph, query).node);
    // A store may be one that can't be read whole.
    if (outlined == nullptr || !outlined->is_store) add_output({.name = name, .is_tap = true}, query);
  }

  static InsertedRows& rows_of(Definition& target, const ast::Name& name) {
    auto* stream = std::get_if<Definition::Stream>(&target.what);
    if (stream == nullptr || !stream->rows) {
      fail(name.span, fmt::format("The rows of {} can't be changed: only those of a stream that has no WITH.",
                                  in_quotes(name.text)));
    }
    return *stream->rows;
  }

  void add_change(plan::Change change) {
    change.live = has_seen_query_;
    context_.graph.add_change(std::move(change));
  }

  /// Each statement gets a millisecond of its own, so that an ASOF join on these times keeps their order.
  ExprPtr statement_time() {
    const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
    last_time_ms_ = std::max<std::int64_t>(now.time_since_epoch().count(), last_time_ms_ + 1);
    const auto time = make_column(Type::timestamp(3));
    time->append_value<std::int64_t>(last_time_ms_ * (ns_per_ms / time->type.tick_ns()));
    return expr::constant(time);
  }

  Context context_;
  std::vector<Diagnostic>& diagnostics_;
  Scope scope_;
  std::vector<const Definition*> written_sinks_;
  std::vector<Output> outputs_;
  bool has_seen_query_ = false;
  bool has_bare_select_ = false;
  std::int64_t last_time_ms_ = 0;
};

bool declares_dead_letters(const ast::Statement& statement) {
  const auto* create = std::get_if<ast::Create>(&statement);
  const auto* sink = create != nullptr ? std::get_if<ast::Sink>(&create->what) : nullptr;
  return sink != nullptr && std::ranges::any_of(sink->options, [](const ast::Option& option) {
           return option.name.text == dead_letters_option && option.values.front() != "false";
         });
}

plan::Plan bind_script(std::string_view script, plan::Catalog& catalog, const Environment& environment,
                       Outline* outlined) {
  std::vector<Diagnostic> syntax_faults;
  const std::vector<ast::Statement> statements = parse_script(script, syntax_faults);
  RememberingCatalog remembering(catalog);
  Environment declared = environment;
  declared.has_dead_letter_output |= std::ranges::any_of(statements, declares_dead_letters);
  Environment attempt = declared;
  while (true) {
    std::vector<Diagnostic> diagnostics = syntax_faults;
    try {
      plan::Plan plan = ScriptBinder(script, remembering, attempt, diagnostics).run(statements, outlined);
      if (diagnostics.empty()) return plan;
    } catch (const Rebind& rebind) {
      // A type only ever goes from blank to another, and from there to text, so this ends.
      attempt.retypes.push_back(rebind.retype);
      continue;
    }
    // The script may name a column that the first rows lack.
    if (syntax_faults.empty() && remembering.look_further()) {
      attempt = declared;
      continue;
    }
    std::ranges::stable_sort(diagnostics, {}, [](const Diagnostic& fault) { return fault.span.begin; });
    throw ScriptError(environment.script_name, script, std::move(diagnostics));
  }
}

}  // namespace

plan::Plan compile(std::string_view script, plan::Catalog& catalog, const Environment& environment) {
  return bind_script(script, catalog, environment, nullptr);
}

Outline outline(std::string_view script, const std::string& name, plan::Catalog& catalog,
                const Environment& environment) {
  Environment tapped = environment;
  tapped.taps = {name};
  Outline outlined;
  bind_script(script, catalog, tapped, &outlined);
  return outlined;
}

}  // namespace tenon::sql
