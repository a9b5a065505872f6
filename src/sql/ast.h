#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "data/type.h"
#include "join/rules.h"
#include "sql/compile.h"
#include "sql/duration.h"

// A script as it is written. The parser spells out shorthand, such as BETWEEN, as calls.
namespace tenon::sql::ast {

struct Name {
  std::string text;
  Span span;
};

struct Expression;
using ExpressionPtr = std::shared_ptr<const Expression>;

struct Expression {
  enum class Form : std::uint8_t {
    name,
    star,
    null,
    boolean,
    number,
    string,
    interval,
    call,
    cast,
    try_cast,
  };

  Form form = Form::null;
  Span span;
  /// A literal's text, or a call's function or operator as `expr::call` names it.
  std::string text;
  /// The parts of `a.b.c`, or those before a star.
  std::vector<Name> path;
  std::vector<ExpressionPtr> arguments;
  /// What a cast gives.
  Type type;
  Duration duration;

  // Only an aggregate may have these.
  bool distinct = false;
  ExpressionPtr filter;
  ExpressionPtr within;

  std::size_t depth = 1;
  /// The size of the tree, in which a shared part counts each time.
  std::size_t parts = 1;

  bool calls(std::string_view function) const { return form == Form::call && text == function; }
};

struct Option {
  /// In lower case.
  Name name;
  /// One value or the items of a list, with `${NAME}` still in them.
  std::vector<std::string> values;
  Span span;
};

using Options = std::vector<Option>;

struct Query;
using QueryPtr = std::shared_ptr<const Query>;
struct Table;
using TablePtr = std::shared_ptr<const Table>;

enum class JoinMethod : std::uint8_t { plain, cross, asof, latest, all, lookup, aggregate };

struct Join {
  /// Its words, up to and with JOIN.
  Span span;
  JoinMethod method = JoinMethod::plain;
  join::JoinType type;
  bool one_to_one = false;
  bool natural = false;
  TablePtr right;
  ExpressionPtr on;
  std::vector<Name> using_columns;
  ExpressionPtr within;
  Options options;
};

struct NamedTable {
  Name name;
};

struct FileTable {
  Name path;
};

struct Subquery {
  QueryPtr query;
};

/// `tumble` or `hop`.
struct WindowTable {
  TablePtr input;
  ExpressionPtr time;
  /// Null for `tumble`.
  ExpressionPtr slide;
  ExpressionPtr size;
  ExpressionPtr offset;
};

struct UnnestTable {
  ExpressionPtr array;
};

/// A chain of joins, each of which has all before it as its left side.
struct JoinedTable {
  TablePtr first;
  std::vector<Join> joins;
};

struct Table {
  std::variant<NamedTable, FileTable, Subquery, WindowTable, UnnestTable, JoinedTable> form;
  Span span;
  std::optional<Name> alias;
  std::vector<Name> column_names;
  /// FOR SYSTEM_TIME AS OF.
  ExpressionPtr as_of;
};

struct Rename {
  std::vector<Name> from;
  Name to;
};

struct SelectItem {
  ExpressionPtr value;
  std::optional<Name> alias;
  // For a star.
  std::vector<std::vector<Name>> exclude;
  std::vector<Rename> rename;
};

struct Select {
  Span span;
  bool distinct = false;
  std::vector<SelectItem> items;
  TablePtr from;
  ExpressionPtr where;
  std::vector<ExpressionPtr> group_by;
  bool group_by_all = false;
  ExpressionPtr having;
};

struct ValuesRow {
  Span span;
  std::vector<ExpressionPtr> values;
};

struct Values {
  std::vector<ValuesRow> rows;
};

struct Union {
  std::vector<QueryPtr> inputs;
  /// How many of the first inputs lose their repeated rows, because a UNION without ALL follows or joins
  /// them.
  std::size_t distinct_inputs = 0;
};

struct OrderKey {
  /// Null for ALL.
  ExpressionPtr value;
  bool descending = false;
  bool nulls_first = false;
};

/// CREATE VIEW, or an entry of WITH.
struct View {
  Name name;
  std::vector<Name> column_names;
  QueryPtr query;
};

struct Query {
  Span span;
  std::vector<View> with;
  std::variant<Select, Values, Union, Subquery> body;
  std::vector<OrderKey> order_by;
  ExpressionPtr limit;
  ExpressionPtr offset;
  Options settings;
};

struct ColumnDeclaration {
  Name name;
  /// A computed column may have none.
  std::optional<Type> type;
  ExpressionPtr computed;
};

struct Watermark {
  Name column;
  ExpressionPtr value;
};

struct Stream {
  std::vector<ColumnDeclaration> columns;
  std::optional<Watermark> watermark;
  std::vector<Name> primary_key;
  std::optional<Options> options;
};

struct Sink {
  /// If it has any, a query's columns go into them by position.
  std::vector<ColumnDeclaration> columns;
  std::vector<Name> primary_key;
  Options options;
};

/// A declaration that could not be read. Its name is kept, so that its uses draw no further errors.
struct Unreadable {};

struct Create {
  Name name;
  bool or_replace = false;
  bool if_not_exists = false;
  std::variant<Unreadable, Stream, View, Sink> what;
};

struct Insert {
  Name target;
  std::vector<Name> columns;
  QueryPtr query;
};

struct Delete {
  Span span;
  Name target;
  ExpressionPtr where;
};

using Statement = std::variant<Create, Insert, Delete, Subquery>;

}  // namespace tenon::sql::ast
