#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/names.h"
#include "data/text_parse_quick.h"
#include "format/bulk_parse.h"
#include "format/column_decoder.h"
#include "format/inference.h"

namespace tenon::format {
namespace {

/// Each type has a short cut, which is inlined into its loop and takes only values that no type would damage,
/// and a full reading of all that the short cut declines. The commonest types first try many cells at once.
class ScalarDecoder final : public ColumnDecoder {
 public:
  ScalarDecoder(Column& column, const Origin& origin)
      : ColumnDecoder(column, origin), type_(column.type), zone_(origin.options.time_zone) {}

 private:
  void decode(std::span<Cell> cells, std::vector<Misfit>& misfits) override { decode_any(cells, misfits); }
  bool decode_plain(PlainCells cells, std::vector<Misfit>& misfits) override {
    decode_any(cells, misfits);
    return true;
  }

  void decode_any(auto cells, std::vector<Misfit>& misfits) {
    switch (type_.kind()) {
      case Kind::boolean: decode_booleans(cells, misfits); break;
      case Kind::integer: decode_integers(cells, misfits); break;
      case Kind::decimal: decode_decimals(cells, misfits); break;
      case Kind::real: decode_reals(cells, misfits); break;
      case Kind::date: decode_dates(cells, misfits); break;
      case Kind::time: decode_times(cells, misfits); break;
      case Kind::timestamp:
      case Kind::timestamptz: decode_timestamps(cells, misfits); break;
      case Kind::interval:
        fill<std::int64_t>(cells, misfits, [](Cell, std::int64_t&) { return false; });
        break;
      default: fill<std::uint8_t>(cells, misfits, [](Cell, std::uint8_t&) { return false; });
    }
  }

  template <class T, class ShortCut>
  void fill(auto cells, std::vector<Misfit>& misfits, ShortCut short_cut) {
    fill<T>(cells, misfits, [&](T* /*values*/) { bulk::decline(0, cells.size(), rest_); }, short_cut);
  }

  template <class T, class InBulk, class ShortCut>
  [[gnu::noinline]] void fill(auto cells, std::vector<Misfit>& misfits, InBulk in_bulk, ShortCut short_cut) {
    const std::size_t first = column_.size;
    T* const values = column_.resize<T>(first + cells.size()) + first;
    rest_.clear();
    in_bulk(values);
    for (const std::size_t i : rest_) {
      if (short_cut(cells[i], values[i])) [[likely]] {
        continue;
      }
      values[i] = T{};
      decode_one(cells[i], i, first + i, misfits);
    }
  }

  [[gnu::noinline]] void decode_one(Cell cell, std::size_t index, std::size_t row,
                                    std::vector<Misfit>& misfits) {
    if (cell.form == Form::null) {
      column_.set_null(row);
    } else if (!read_in_full(cell, row)) {
      misfits.push_back(describe(cell, index));
    }
  }

  /// An inferred column of numbers is too narrow for JSON's `"12"`, which is text.
  bool is_refused(Cell cell) const { return cell.form == Form::string && origin_.inferred; }
  Form refused_form() const { return origin_.inferred ? Form::string : Form::null; }

  void decode_booleans(auto cells, std::vector<Misfit>& misfits) {
    fill<std::uint8_t>(cells, misfits, [this](Cell cell, std::uint8_t& value) {
      // This bit makes letters small, and no other byte a letter.
      const std::uint64_t word = quick::load_word(cell.start) | quick::in_each_byte(' ');
      value = cell.size == 4 ? 1 : 0;
      const std::uint64_t expected = quick::load_word(&"false\0\0\0true\0\0\0"[8 * value]);
      return cell.size - 4 < 2 && (word ^ expected) << (64 - (8 * cell.size)) == 0 && !is_refused(cell);
    });
  }

  void decode_integers(auto cells, std::vector<Misfit>& misfits) {
    const ValueRange range = value_range(type_);
    const auto least = static_cast<std::int64_t>(range.least);
    const auto greatest = static_cast<std::int64_t>(std::min<Int128>(range.greatest, end_of_time));
    const bulk::NumberRules rules{.refused = refused_form(), .least = least, .greatest = greatest};
    const auto in_bulk = [&](std::int64_t* values) { bulk::read_integers(cells, rules, values, rest_); };
    fill<std::int64_t>(cells, misfits, in_bulk, [=, this](Cell cell, std::int64_t& value) {
      return quick::integer(cell.text(), value) && value >= least && value <= greatest && !is_refused(cell);
    });
  }

  void decode_decimals(auto cells, std::vector<Misfit>& misfits) {
    const Int128 greatest = value_range(type_).greatest;
    const auto scale = static_cast<std::size_t>(type_.scale());
    fill<Int128>(cells, misfits, [=, mark = usual_mark()](Cell cell, Int128& value) {
      quick::Fixed number;
      if (!quick::fixed(cell.text(), mark, number) || scale - number.scale > 18) return false;
      const Int128 size = Int128{number.digits} * quick::powers_of_ten[scale - number.scale];
      value = number.negative ? -size : size;
      return size <= greatest;
    });
  }

  void decode_reals(auto cells, std::vector<Misfit>& misfits) {
    const bulk::NumberRules rules{.refused = refused_form(), .mark = usual_mark()};
    const auto in_bulk = [&](double* values) { bulk::read_reals(cells, rules, values, rest_); };
    fill<double>(cells, misfits, in_bulk, [this, mark = rules.mark](Cell cell, double& value) {
      quick::Fixed number;
      if (is_refused(cell)) return false;
      if (cell.size <= 16 && quick::fixed(cell.text(), mark, number) && quick::real(number, value))
        return true;
      return mark == '.' && cell.size > 4 && read_long_real(cell.text(), value);
    });
  }

  [[gnu::noinline]] bool read_long_real(std::string_view text, double& value) const {
    if (origin_.inferred && !is_written_as_double(text)) return false;
    value = parse_real(text).value_or(0);
    return std::isnormal(value);
  }

  void decode_dates(auto cells, std::vector<Misfit>& misfits) {
    fill<std::int64_t>(
        cells, misfits, [this, dates = quick::Dates()](Cell cell, std::int64_t& value) mutable {
          return cell.size == date_bytes &&
                 dates(cell.start[4] == '-' ? cell.start : year_first(cell.start, cell.size), value);
        });
  }

  void decode_times(auto cells, std::vector<Misfit>& misfits) {
    fill<std::int64_t>(cells, misfits, [](Cell cell, std::int64_t& value) {
      if (cell.size != 8 || !quick::clock_seconds(cell.start, value)) return false;
      value *= ns_per_second;
      return true;
    });
  }

  void decode_timestamps(auto cells, std::vector<Misfit>& misfits) {
    quick::Timestamps iso(type_, zone_, !origin_.inferred);
    const auto in_bulk = [&](std::int64_t* values) { bulk::read_timestamps(cells, iso, values, rest_); };
    fill<std::int64_t>(cells, misfits, in_bulk, [this, iso](Cell cell, std::int64_t& value) mutable {
      return iso({cell.start[4] == '-' ? cell.start : year_first(cell.start, cell.size), cell.size}, value) ||
             read_unix_time(cell.text(), value);
    });
  }

  /// The text, but that a `31.01.2025` at its start, in an order that is known by now, is
  /// `2025-01-31`.
  [[gnu::noinline]] const char* year_first(const char* text, std::size_t size) {
    const auto order = text[2] == '.' ? origin_.options.date_order.value_or(DateOrder::day_first) : order_;
    if ((text[2] != '.' && text[2] != '/' && text[2] != '-') || text[5] != text[2] || !order ||
        size > reordered_bytes) {
      return text;
    }
    char* out = reordered_.data();
    std::memcpy(out, text, reordered_bytes);
    std::memcpy(out, text + 6, 4);
    std::memcpy(out + 5, text + (order == DateOrder::day_first ? 3 : 0), 2);
    std::memcpy(out + 8, text + (order == DateOrder::day_first ? 0 : 3), 2);
    out[4] = out[7] = '-';
    return out;
  }

  [[gnu::noinline]] bool read_unix_time(std::string_view text, std::int64_t& value) const {
    std::int64_t count = 0;
    if (origin_.inferred || !quick::integer(text, count)) return false;
    const auto unit = origin_.options.time_unit ? origin_.options.time_unit : unit_by_size(count);
    if (!unit || unit == TimeUnit::excel_days) return false;
    const auto ticks = timestamp_ticks(Int128{count} * unit_ns(*unit), type_);
    value = ticks.value_or(0);
    return ticks.has_value();
  }

  NumberStyle style() {
    if (!style_) style_ = origin_.conventions.number_style(origin_.column);
    return *style_;
  }
  char usual_mark() { return style().mark == ',' ? ',' : '.'; }

  template <class T, class Parsed>
  bool store(std::size_t row, const std::optional<Parsed>& value) {
    if (value) column_.values<T>()[row] = static_cast<T>(*value);
    return value.has_value();
  }

  bool read_in_full(Cell cell, std::size_t row) {
    const std::string_view text = trim_spaces(cell.text());
    if (is_null_word(text)) {
      column_.set_null(row);
      return true;
    }
    if (type_.is_instant()) return store<std::int64_t>(row, read_instant(text));
    if (origin_.inferred && !holds(type_, traits_of(cell, type_.is_number() ? style() : NumberStyle{})))
      return false;
    switch (type_.kind()) {
      case Kind::boolean: return store<std::uint8_t>(row, parse_boolean(text));
      case Kind::integer:
        return !may_be_thousands(text) && store<std::int64_t>(row, parse_exact_number(plain(text), type_));
      case Kind::decimal: return store<Int128>(row, parse_exact_number(plain(text), type_));
      case Kind::real: return store<double>(row, parse_real(plain(text)));
      case Kind::time: return store<std::int64_t>(row, parse_time_of_day(text));
      case Kind::interval: return store<std::int64_t>(row, parse_interval(text));
      default: return false;
    }
  }

  std::string_view plain(std::string_view text) { return plain_number(text, style(), storage_); }

  /// `1.000` among integers, in a file that may have decimal commas.
  bool may_be_thousands(std::string_view text) {
    return text.find_first_of(".,") != text.npos && !style().is_settled && style().mark != '.' &&
           shown_decimal_mark(text) == 0;
  }

  std::optional<std::int64_t> read_instant(std::string_view text) {
    const bool is_date = type_.kind() == Kind::date;
    const auto& given_unit = origin_.options.time_unit;
    if (const auto count = is_date && !given_unit ? std::nullopt : read_count(text)) {
      const auto unit = given_unit ? given_unit : unit_by_size(*count / ns_per_second);
      TimeZone utc;
      const auto ns = unit ? counted_instant_ns(*count, *unit, is_date ? utc : zone_) : std::nullopt;
      if (!ns) return std::nullopt;
      const auto ticks = timestamp_ticks(*ns, is_date ? Type::timestamp() : type_);
      return ticks && is_date ? floor_div(*ticks, ns_per_day / ns_per_us) : ticks;
    }
    const auto moment = read_moment(text);
    if (!moment || (origin_.inferred && !holds(type_, traits_of(*moment)))) return std::nullopt;
    return is_date ? moment->days : timestamp_ticks(utc_nanoseconds(*moment, zone_), type_);
  }

  /// A number, in billionths. No column is inferred to count time.
  std::optional<Int128> read_count(std::string_view text) {
    if (origin_.inferred ||
        std::ranges::any_of(text.substr(1), [](char c) { return c == ':' || c == '/' || c == '-'; })) {
      return std::nullopt;
    }
    const auto number = parse_scaled(plain(text), 9);
    return number ? std::optional(number->value) : std::nullopt;
  }

  std::optional<Moment> read_moment(std::string_view text) {
    if (origin_.inferred && std::ranges::all_of(text, is_digit)) return std::nullopt;
    if (auto moment = parse_moment(text)) return moment;
    const auto local = parse_local_date(text);
    if (!local) return std::nullopt;
    if (!local->needs_order() || local->date.day == local->date.month) {
      return local->moment(origin_.options.date_order.value_or(DateOrder::day_first));
    }
    if (!order_) order_ = origin_.conventions.date_order(origin_.column, &origin_.chunk);
    return order_ ? local->moment(*order_) : std::nullopt;
  }

  [[gnu::cold]] Misfit describe(Cell cell, std::size_t index) {
    const std::string_view text = trim_spaces(cell.text());
    Misfit misfit{.cell = index, .problem = not_of_type(cell.text())};
    if (type_.is_instant()) explain_instant(text, misfit);
    if (type_.is_number() && !origin_.inferred) misfit.problem += explain_number(text, cell.form);
    return misfit;
  }

  std::string explain_number(std::string_view text, Form form) {
    const bool has_marks = is_number_with_comma(text) || (style().mark != '.' && text.find('.') != text.npos);
    if (parse_scaled(plain(text), 0) && !may_be_thousands(text)) {
      const bool has_fraction = type_.kind() == Kind::integer && !parse_scaled(plain(text), 0)->exact;
      return has_fraction ? ": it has a fraction" : ": it is out of range";
    }
    if (form != Form::field || !has_marks) return "";
    return ". To say which mark starts a fraction, set decimal_separator = ',' or '.'";
  }

  void explain_instant(std::string_view text, Misfit& misfit) {
    const auto local = parse_local_date(text);
    if (local && local->needs_order() &&
        (local->moment(DateOrder::day_first) || local->moment(DateOrder::month_first))) {
      if (order_ && !local->moment(*order_)) {
        misfit.problem += order_ == DateOrder::day_first ? " with the day first" : " with the month first";
      } else if (!order_ && !origin_.conventions.date_order(origin_.column, &origin_.chunk)) {
        misfit.needs_option = true;
        misfit.problem = fmt::format(
            "nothing in the file shows whether \"{}\" has the day or the month first. Set date_order = 'dmy' "
            "or 'mdy'",
            printable(text));
      }
    } else if (const auto count = read_count(text)) {
      const bool lacks_unit =
          !origin_.options.time_unit && (type_.kind() == Kind::date || !unit_by_size(*count / ns_per_second));
      misfit.problem += lacks_unit
                            ? ", until time_unit says what it counts: 'excel' for a spreadsheet's days, or "
                              "'s', 'ms', 'us' or 'ns' for Unix time"
                            : ": it is out of range";
    } else if (!origin_.inferred && parse_moment(text)) {
      misfit.problem += ": it is out of range";
    }
  }

  static constexpr std::size_t date_bytes = 10;
  static constexpr std::size_t reordered_bytes = 32;

  const Type& type_;
  TimeZone zone_;
  std::optional<NumberStyle> style_;
  std::optional<DateOrder> order_;
  std::string storage_;
  /// The cells that are still to be read one by one.
  bulk::Places rest_;
  std::array<char, reordered_bytes + 16> reordered_{};
};

}  // namespace

std::unique_ptr<ColumnDecoder> make_scalar_decoder(Column& column, const Origin& origin) {
  return std::make_unique<ScalarDecoder>(column, origin);
}

}  // namespace tenon::format
