#include "format/nested_text.h"

#include "data/text.h"
#include "format/row_encoder.h"

namespace tenon::format {
namespace {

/// The values of a ROW column as JSON, in turn. They are encoded as lines are, and so a field at a time.
class JsonObjects {
 public:
  static bool serve(const Column& column) {
    return column.type.kind() == Kind::row && !column.children.empty();
  }

  JsonObjects(const Column& column, std::size_t rows) : column_(column) {
    const std::span<const Field> fields = column.type.children();
    RowEncoder({fields.begin(), fields.end()}, {.format = OutputFormat::jsonl})
        .encode({rows, {column.children.begin(), column.children.end()}}, lines_);
    rest_ = {lines_.data(), lines_.size()};
  }

  std::string_view next() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(line.size() + 1);
    return column_.is_null(row_++) ? "null" : line;
  }

 private:
  const Column& column_;
  Buffer<char> lines_;
  std::string_view rest_;
  std::size_t row_ = 0;
};

}  // namespace

ColumnPtr as_json_text(const Column& nested, std::size_t rows) {
  auto text = make_column(Type::string());
  const auto add_rows = [&](auto append) {
    for (std::size_t row = 0; row < rows; ++row) {
      append(row);
      text->offsets.push_back(checked_offset(text->data.size()));
    }
  };
  if (JsonObjects::serve(nested)) {
    JsonObjects objects(nested, rows);
    add_rows([&](std::size_t /*row*/) { text->data.append(objects.next()); });
  } else if (nested.type.kind() == Kind::array && JsonObjects::serve(*nested.children[0])) {
    JsonObjects objects(*nested.children[0], nested.offsets[rows]);
    add_rows([&](std::size_t row) {
      text->data.push_back('[');
      for (std::size_t i = 0; i < nested.length(row); ++i) {
        if (i > 0) text->data.push_back(',');
        text->data.append(objects.next());
      }
      text->data.push_back(']');
    });
  } else {
    add_rows([&](std::size_t row) { append_json(nested, row, text->data); });
  }
  text->size = rows;
  text->validity = nested.validity.clone();
  return text;
}

}  // namespace tenon::format
