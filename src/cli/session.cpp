#include "cli/session.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/names.h"
#include "cli/commands.h"
#include "cli/script_job.h"
#include "sql/fault.h"
#include "sql/parser.h"

namespace tenon::cli {
namespace {

constexpr std::string_view keywords =
    "AGGREGATE ALL AND ANTI AS ASOF BETWEEN BIGINT BOOLEAN BY CASE CAST CREATE DECIMAL DELETE DESCRIBE "
    "DISTINCT DOUBLE "
    "ELSE END EXPLAIN FROM FULL GROUP HAVING INSERT INTERVAL INTO JOIN KEY LATEST LEFT LIKE LIMIT NOT NULL "
    "ON ORDER "
    "PRIMARY REPLACE RIGHT SELECT SEMI SETTINGS SHOW SINK STREAM STREAMS STRING THEN TIMESTAMP UNION UNNEST "
    "USING VALUES "
    "VIEW WATERMARK WHEN WHERE WITH WITHIN avg count hop max min sum tumble";

bool is_in_name(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return c == '_' || byte >= 0x80 || std::isalnum(byte) != 0;
}

std::string as_typed(const std::string& name) {
  return std::ranges::all_of(name, is_in_name) ? name : between_quotes(name, '"');
}

std::vector<std::string> paths_from(const std::string& start) {
  const std::string folder = start.substr(0, start.rfind('/') + 1);
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator at(folder.empty() ? "." : folder, error), end; at != end;
       at.increment(error)) {
    const std::string path = folder + at->path().filename().string() + (at->is_directory(error) ? "/" : "'");
    if (path.starts_with(start) && printable(path, path.size() + 1) == path) paths.push_back(path);
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

template <class Action>
auto Session::with_script(const std::string& text, Action action) const {
  Arguments arguments = arguments_;
  arguments.script_text = script_ + text;
  try {
    return action(arguments);
  } catch (const sql::ScriptError& error) {
    std::vector<sql::Diagnostic> own = error.diagnostics;
    // An earlier statement may have gone wrong since, as it does if its file is removed.
    if (own.front().span.begin < script_.size()) throw;
    for (sql::Diagnostic& fault : own)
      fault.span = {fault.span.begin - script_.size(), fault.span.end - script_.size()};
    throw sql::ScriptError("<shell>", text, std::move(own));
  }
}

Schema Session::columns_of(const std::string& query) const {
  return with_script(query, [](const Arguments& arguments) {
    const auto job = open_job(arguments);
    return job->plan().nodes[job->plan().sinks[0].input].schema;
  });
}

void Session::declare(const std::string& statement, const std::string& name, const std::string& kind) {
  // A script must have a query, and for a stream or a view, this one also gives its columns.
  const bool has_columns = kind == "stream" || kind == "view";
  const Schema columns =
      columns_of(statement + "\n;\nSELECT " + (has_columns ? "* FROM " + between_quotes(name, '"') : "1"));
  script_ += statement + "\n;\n";
  if (kind.empty()) return;
  std::erase_if(declared_, [&name](const auto& known) { return same_name(known.first, name); });
  declared_[name] = {kind, has_columns ? columns : Schema()};
}

void Session::show_rows(const std::vector<std::string>& headings,
                        const std::vector<std::vector<std::string>>& rows) const {
  Arguments arguments = arguments_;
  arguments.script_text = "SELECT 1";
  Schema schema;
  Batch batch{rows.size()};
  for (const std::string& heading : headings) {
    const auto column = make_column(Type::string());
    for (const std::vector<std::string>& row : rows) column->append_text(row[schema.size()]);
    schema.push_back({heading, column->type});
    batch.columns.push_back(column);
  }
  const auto job = open_job(arguments);
  const std::unique_ptr<run::Sink> sink = job->connectors().open_sink({}, schema);
  sink->write(sink->encode(batch));
  sink->prepare();
}

void Session::execute(const std::string& statement) {
  sql::Tokens tokens(statement);
  std::vector<std::vector<std::string>> rows;
  if (tokens.accept("SHOW")) {
    if (!tokens.sees_any({"STREAMS", "TABLES"}) || !tokens.sees(sql::TokenKind::end, 1))
      throw UsageError("the shell knows SHOW STREAMS, and DESCRIBE with a name");
    for (const auto& [name, declared] : declared_) rows.push_back({name, declared.kind});
    return show_rows({"name", "kind"}, rows);
  }
  if (tokens.accept("DESCRIBE") || tokens.accept("DESC")) {
    const std::string query =
        (sql::sees_query(tokens) ? "" : "SELECT * FROM ") + statement.substr(tokens.begin());
    for (const Field& field : columns_of(query)) rows.push_back({field.name, field.type.name()});
    return show_rows({"column", "type"}, rows);
  }
  if (tokens.accept("EXPLAIN")) return with_script(statement.substr(tokens.begin()), explain_command);

  std::vector<sql::Diagnostic> faults;
  const std::vector<sql::ast::Statement> parsed = sql::parse_script(statement, faults);
  if (!faults.empty()) throw sql::ScriptError("<shell>", statement, std::move(faults));
  if (parsed.empty()) return;
  if (const auto* create = std::get_if<sql::ast::Create>(&parsed.front())) {
    const bool is_view = std::holds_alternative<sql::ast::View>(create->what);
    return declare(statement, create->name.text,
                   is_view                                                ? "view"
                   : std::holds_alternative<sql::ast::Sink>(create->what) ? "sink"
                                                                          : "stream");
  }
  const auto* insert = std::get_if<sql::ast::Insert>(&parsed.front());
  const bool is_query = std::holds_alternative<sql::ast::Subquery>(parsed.front()) ||
                        (insert != nullptr && std::ranges::any_of(declared_, [insert](const auto& known) {
                           return known.second.kind == "sink" && same_name(known.first, insert->target.text);
                         }));
  is_query ? with_script(statement, run_command) : declare(statement, "", "");
}

LineEditor::Completions Session::complete(const std::string& before_cursor) const {
  if (std::ranges::count(before_cursor, '\'') % 2 == 1) {
    const std::string start = before_cursor.substr(before_cursor.rfind('\'') + 1);
    return {start.size(), paths_from(start)};
  }
  const std::string start(std::find_if_not(before_cursor.rbegin(), before_cursor.rend(), is_in_name).base(),
                          before_cursor.end());
  const bool follows_dot =
      before_cursor.size() > start.size() && before_cursor[before_cursor.size() - start.size() - 1] == '.';
  std::set<std::string> found;
  const auto offer = [&](const std::string& name) {
    if (same_name(name.substr(0, start.size()), start) && printable(name, name.size() + 1) == name)
      found.insert(as_typed(name));
  };
  for (const auto& [name, declared] : declared_) {
    if (!follows_dot) offer(name);
    for (const Field& column : declared.columns) offer(column.name);
  }
  // The user's own names come first, since there are few of them.
  if (found.empty() && !follows_dot && !start.empty()) {
    for (const sql::Token& word : sql::tokenize(keywords)) offer(word.text);
    for (const std::string& function : found.empty() ? expr::function_names() : std::vector<std::string>())
      offer(function);
  }
  return {start.size(), {found.begin(), found.end()}};
}

}  // namespace tenon::cli
