// Declarations of streams, and files that FROM names.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/limits.h"
#include "base/names.h"
#include "sql/binder.h"
#include "sql/context.h"
#include "sql/fault.h"

namespace tenon::sql {
namespace {

using From = plan::SourceColumn::From;

class StreamBinder {
 public:
  StreamBinder(Context& context, const ast::Name& name, const ast::Stream& stream)
      : context_(context), name_(name), stream_(stream), source_{.name = name.text} {}

  Relation run() {
    const Schema declared = declared_columns();
    if (stream_.options) {
      describe(declared);
    } else if (declared.empty()) {
      fail(name_.span, "A stream needs columns for INSERT to fill, or WITH (path = '...') to read from.");
    }
    for (const ast::ColumnDeclaration& column : stream_.columns) {
      if (column.computed) {
        computed_.emplace_back(&column, source_.columns.size());
        source_.columns.push_back({.field = {.name = column.name.text}, .from = From::expression});
      } else {
        add_column({.field = {column.name.text, *column.type}});
      }
    }
    add_hidden_columns();
    if (stream_.watermark) read_watermark_column_as_time(stream_.watermark->column);
    for (const auto& [column, position] : computed_) compute(*column, position);
    if (stream_.watermark) bind_watermark(*stream_.watermark);
    for (const ast::Name& part : stream_.primary_key) source_.primary_key.push_back(position_of(part));
    if (stream_.primary_key.empty()) adopt_own_key();
    if (max_jump_ && !source_.watermark && !source_.endless) {
      fail(max_jump_->span, "max_jump protects a watermark, and this stream has none. Declare a WATERMARK.");
    }
    if (max_jump_) source_.max_jump_ns = max_jump_->as_positive_span_ns();
    return add_to_graph();
  }

 private:
  Schema declared_columns() const {
    if (stream_.columns.size() > limits::columns) {
      fail(name_.span, fmt::format("A stream may have at most {} columns.", limits::columns));
    }
    Schema declared;
    std::set<std::string> seen;
    for (const ast::ColumnDeclaration& column : stream_.columns) {
      const bool is_quoted = column.name.span.end - column.name.span.begin > column.name.text.size();
      if (!seen.insert(is_quoted ? column.name.text : lower_case(column.name.text)).second) {
        fail(column.name.span, fmt::format("The column {} is declared twice.", in_quotes(column.name.text)));
      }
      if (!column.computed) declared.push_back({column.name.text, *column.type});
    }
    return declared;
  }

  void describe(const Schema& declared) {
    ast::Options written;
    for (const ast::Option& option : *stream_.options) {
      if (option.name.text == "max_jump") {
        max_jump_ = single_value(option, context_.environment);
      } else if (option.name.text == "idle_timeout" || option.name.text == "scan.watermark.idle-timeout") {
        source_.idle_timeout_ns = single_value(option, context_.environment).as_positive_span_ns();
      } else {
        written.push_back(option);
      }
    }
    const ConnectorOptions options(std::move(written), name_.span, context_.environment);
    plan::InputDescription input;
    options.check([&] { input = context_.catalog.describe_input(options.filled(), declared); });
    source_.options = options.filled();
    source_.endless = input.endless;
    metadata_ = std::move(input.metadata);
    source_.store = std::move(input.store);
    own_key_ = std::move(input.primary_key);
    using Changes = plan::InputDescription::Changes;
    if (input.changes == Changes::always && stream_.primary_key.empty()) {
      fail(name_.span,
           "This input has updates and deletes, so it needs a PRIMARY KEY. To take each change as a row "
           "instead, set changes = 'append'.");
    }
    source_.changes = input.changes != Changes::never && !stream_.primary_key.empty();
    if (!declared.empty()) return;
    for (Field& field : input.columns) {
      for (const plan::Retype& retype : context_.environment.retypes) {
        if (retype.source == source_.name && retype.column == field.name) field.type = retype.type;
      }
      if (field.type.kind() == Kind::null) {
        blank_.insert(source_.columns.size());
        field.type = Type::string();
      }
      add_column({.field = std::move(field), .inferred = true});
    }
  }

  void add_column(plan::SourceColumn column, bool hidden = false) {
    add_symbol(source_.columns.size(), column.field, hidden);
    source_.columns.push_back(std::move(column));
  }

  void add_symbol(std::size_t position, const Field& field, bool hidden) {
    symbols_.push_back({.name = field.name,
                        .value = expr::column(position, field.type, field.name),
                        .hidden = hidden,
                        .shadowed = hidden});
    positions_.push_back(position);
  }

  void add_hidden_columns() {
    for (const auto& [field, is_hidden] : metadata_)
      add_column({.field = field, .from = From::metadata}, is_hidden);
    if (stream_.options) return;
    const plan::SourceColumn column = {.field = {std::string(insert_time_column), Type::timestamp(3)}};
    const auto own = std::ranges::find_if(source_.columns, [&](const plan::SourceColumn& other) {
      return same_name(other.field.name, column.field.name);
    });
    if (own == source_.columns.end()) return add_column(column, true);
    if (!own->field.type.is_timestamp()) {
      fail(name_.span, fmt::format("{} must be a plain TIMESTAMP column.", insert_time_column));
    }
  }

  /// Unix times look like numbers, and a column with no values or one bad time like text, until WATERMARK
  /// says what they are. It is then read as if declared, and no digit is cut.
  void read_watermark_column_as_time(const ast::Name& name) {
    const Symbol* symbol = find_symbol(symbols_, "", name);
    const bool is_replaced = std::ranges::any_of(
        computed_, [&](const auto& column) { return same_name(column.first->name.text, name.text); });
    if (symbol == nullptr || is_replaced) return;
    const std::size_t position = symbol->value->column;
    plan::SourceColumn& column = source_.columns[position];
    if (!column.inferred || !(column.field.type.is_number() || column.field.type.kind() == Kind::string))
      return;
    column = {.field = {column.field.name, Type::timestamp(blank_.erase(position) > 0 ? 6 : 9)}};
    symbols_[position].value = expr::column(position, column.field.type, column.field.name);
  }

  /// A computed column may name those before it, which are spelled out, and may replace an inferred one.
  void compute(const ast::ColumnDeclaration& column, std::size_t position) {
    ExprPtr value = Binder{.symbols = symbols_}.bind(*column.computed);
    if (column.type) value = at(column.computed->span, [&] { return expr::cast(value, *column.type); });
    source_.columns[position].field.type = value->type;
    source_.columns[position].expression = value;
    if (const Symbol* replaced = find_symbol(symbols_, "", column.name)) {
      const std::ptrdiff_t index = replaced - symbols_.data();
      symbols_.erase(symbols_.begin() + index);
      positions_.erase(positions_.begin() + index);
    }
    symbols_.push_back({.name = column.name.text, .value = std::move(value)});
    positions_.push_back(position);
  }

  std::size_t position_of(const ast::Name& name) const {
    const Symbol* symbol = find_symbol(symbols_, "", name);
    if (symbol == nullptr) fail_no_column(symbols_, "", name);
    return positions_[static_cast<std::size_t>(symbol - symbols_.data())];
  }

  /// Only if the script reads all of it.
  void adopt_own_key() {
    Schema read;
    for (const plan::SourceColumn& column : source_.columns)
      read.push_back(column.expression ? Field() : column.field);
    for (const std::string& name : own_key_) {
      const std::optional<std::size_t> position = find_field(read, name);
      if (!position) return source_.primary_key.clear();
      source_.primary_key.push_back(*position);
    }
  }

  void bind_watermark(const ast::Watermark& watermark) {
    const std::size_t position = position_of(watermark.column);
    const Field& field = source_.columns[position].field;
    const std::string name = printable(field.name);
    if (!field.type.is_instant()) {
      fail(watermark.column.span,
           fmt::format("A WATERMARK needs a TIMESTAMP or a DATE, but {} is {}. Declare it as a TIMESTAMP, or "
                       "compute one from it.",
                       in_quotes(field.name), printable(field.type.name())));
    }
    const bool is_delayed = watermark.value->calls("-");
    const ast::Expression& time = is_delayed ? *watermark.value->arguments[0] : *watermark.value;
    if (time.form != ast::Expression::Form::name || time.path.size() != 1 ||
        position_of(time.path[0]) != position) {
      fail(watermark.value->span,
           fmt::format("A watermark is its own column less a delay, as in {} - 5s.", name));
    }
    const std::int64_t delay_ns = is_delayed ? bind_span_ns(*watermark.value->arguments[1], "The delay") : 0;
    if (delay_ns < 0) fail(watermark.value->span, "A watermark's delay can't be negative.");
    source_.watermark = {position, delay_ns};
  }

  Relation add_to_graph() {
    Relation relation = {.node = context_.graph.add_source(std::move(source_), name_.span)};
    for (const std::size_t column : blank_)
      context_.graph.mark_blank({context_.graph.source_of(relation.node), column});
    for (std::size_t i = 0; i < symbols_.size(); ++i)
      symbols_[i].value = context_.graph.column(relation.node, positions_[i]);
    std::ranges::sort(symbols_, {}, [](const Symbol& symbol) { return symbol.value->column; });
    relation.symbols = std::move(symbols_);
    return renamed(std::move(relation), name_.text);
  }

  Context& context_;
  const ast::Name& name_;
  const ast::Stream& stream_;
  plan::Source source_;
  /// The columns that can be named so far, and where each stands in the source.
  Symbols symbols_;
  std::vector<std::size_t> positions_;
  std::vector<std::pair<const ast::ColumnDeclaration*, std::size_t>> computed_;
  std::set<std::size_t> blank_;
  std::vector<plan::InputDescription::Metadata> metadata_;
  std::vector<std::string> own_key_;
  std::optional<OptionValue> max_jump_;
};

/// `orders` for `data/orders.csv.gz`.
std::string file_stem(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  const std::string_view stem = file.substr(0, file.find('.'));
  return std::string(stem.empty() || stem.find_first_of("*?[$") != std::string_view::npos ? path : stem);
}

}  // namespace

Relation declare_stream(Context& context, const ast::Name& name, const ast::Stream& stream) {
  return StreamBinder(context, name, stream).run();
}

Relation bind_file(Context& context, const ast::Name& path) {
  auto known = context.files.find(path.text);
  if (known == context.files.end()) {
    const ast::Stream stream = {.options = ast::Options{{{"path", path.span}, {path.text}, path.span}}};
    known =
        context.files.emplace(path.text, renamed(declare_stream(context, path, stream), file_stem(path.text)))
            .first;
  }
  return known->second;
}

}  // namespace tenon::sql
