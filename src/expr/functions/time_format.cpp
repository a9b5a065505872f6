#include <fmt/core.h>

#include "base/names.h"
#include "data/text_parse_cursor.h"
#include "data/text_print.h"
#include "expr/function.h"
#include "expr/functions/day_and_clock.h"

namespace tenon::expr {
namespace {

constexpr auto day_names = std::to_array<std::string_view>(
    {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"});
constexpr std::size_t short_name = 3;

/// One step of a format: a code such as the `d` of `%d`, or else a byte that stands for itself.
struct Step {
  char code = 0;
  char byte = 0;
  bool is_padded = true;
};

using Format = std::vector<Step>;

constexpr std::string_view read_codes = "aAbBhdefgnHIjmMpSuwyYzZ";
constexpr std::string_view written_codes = "aAbBhdefgnHIjmMpSuwyYzZGUVW";

std::string_view expansion(char code) {
  switch (code) {
    case 'c': return "%Y-%m-%d %H:%M:%S";
    case 'F':
    case 'x': return "%Y-%m-%d";
    case 'T':
    case 'X': return "%H:%M:%S";
    default: return {};
  }
}

void compile(std::string_view text, std::string_view codes, Format& format) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      format.push_back({.byte = text[i]});
      continue;
    }
    const bool is_padded = !text.substr(i).starts_with("%-");
    i += is_padded ? 1 : 2;
    const char code = i < text.size() ? text[i] : '\0';
    if (code == '%') {
      format.push_back({.byte = '%'});
    } else if (!expansion(code).empty()) {
      compile(expansion(code), codes, format);
    } else if (codes.find(code) != std::string_view::npos) {
      format.push_back({.code = code, .is_padded = is_padded});
    } else {
      throw TypeError(fmt::format("The format '{}' has a % that is not followed by one of {}cFxTX%.",
                                  printable(text), codes));
    }
  }
}

// The digits that a code has, if it is a number.
std::size_t width_of(char code) {
  switch (code) {
    case 'u':
    case 'w': return 1;
    case 'g':
    case 'j': return 3;
    case 'Y':
    case 'G': return 4;
    case 'f': return 6;
    case 'n': return 9;
    default: return 2;
  }
}

std::int64_t number_for(char code, DayAndClock at, CivilDate date) {
  switch (code) {
    case 'Y': return date.year;
    case 'y': return date.year % 100;
    case 'm': return date.month;
    case 'd':
    case 'e': return date.day;
    case 'H': return at.clock_ns / ns_per_hour;
    case 'I': return (((at.clock_ns / ns_per_hour) + 11) % 12) + 1;
    case 'M': return at.clock_ns / ns_per_minute % 60;
    case 'S': return at.clock_ns / ns_per_second % 60;
    case 'g': return at.clock_ns % ns_per_second / ns_per_ms;
    case 'f': return at.clock_ns % ns_per_second / ns_per_us;
    case 'n': return at.clock_ns % ns_per_second;
    case 'j': return at.day_of_year();
    case 'w': return day_of_week(at.days);
    case 'u': return at.iso_weekday();
    case 'G': return at.iso_year();
    case 'V': return at.iso_week();
    case 'U': return (at.day_of_year() + 6 - day_of_week(at.days)) / 7;
    default: return (at.day_of_year() + 7 - at.iso_weekday()) / 7;
  }
}

void write_time(Row& row, const Format& format) {
  const DayAndClock at = DayAndClock::of(row, 0);
  const CivilDate date = at.date();
  std::string& text = row.scratch();
  for (const Step step : format) {
    switch (step.code) {
      case 0: text += step.byte; break;
      case 'a': text += day_names[day_of_week(at.days)].substr(0, short_name); break;
      case 'A': text += day_names[day_of_week(at.days)]; break;
      case 'b':
      case 'h': text += month_names[date.month - 1].substr(0, short_name); break;
      case 'B': text += month_names[date.month - 1]; break;
      case 'p': text += at.clock_ns < 12 * ns_per_hour ? "AM" : "PM"; break;
      case 'z': text += "+00"; break;
      case 'Z': text += row.column(0).type.kind() == Kind::timestamptz ? "UTC" : ""; break;
      default: {
        std::array<char, scalar_text_bytes> room{};
        const std::string_view digits(room.data(),
                                      print_integer(room.data(), number_for(step.code, at, date)));
        if (step.is_padded) text.append(width_of(step.code) - digits.size(), step.code == 'e' ? ' ' : '0');
        text += digits;
      }
    }
  }
  row.give_text(text);
}

ExprPtr bind_strftime(Request& request) {
  if (request.type(0).kind() == Kind::string) std::swap(request.arguments[0], request.arguments[1]);
  if (is_constant(*request.arguments[1]) && !is_literal(*request.arguments[1]))
    return null_constant(Type::string());
  Format format;
  compile(request.literal(1, "format"), written_codes, format);
  return request.finish(Type::string(),
                        row_routine([format](Row& row) { write_time(row, format); }, Fails::never));
}

/// Reads one text by one format.
class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : cursor_(trim_spaces(text)) {}

  /// Nanoseconds from 1970, in UTC.
  std::optional<Int128> read(const Format& format) {
    for (const Step step : format) {
      if (!take(step)) return std::nullopt;
    }
    if (!cursor_.at_end() || !is_valid(date_)) return std::nullopt;
    Moment moment{.days = days_from_civil(date_), .offset_seconds = offset_seconds_};
    if (day_of_year_ != 0) {
      if (day_of_year_ > (is_leap_year(date_.year) ? 366 : 365)) return std::nullopt;
      moment.days = days_from_civil({date_.year, 1, 1}) + day_of_year_ - 1;
    }
    if (half_of_day_ >= 0) {
      if (hour_ > 12) return std::nullopt;
      hour_ = (hour_ % 12) + (half_of_day_ * 12);
    }
    moment.clock_ns =
        (hour_ * ns_per_hour) + (minute_ * ns_per_minute) + (second_ * ns_per_second) + fraction_ns_;
    return utc_nanoseconds(moment, zone_);
  }

 private:
  bool take(Step step) {
    int ignored = 0;
    switch (step.code) {
      case 0: return step.byte == ' ' ? take_spaces() : cursor_.take(step.byte);
      case 'Y': return take_number(step, 1, 9999, date_.year);
      case 'y': return take_short_year(step);
      case 'm': return take_number(step, 1, 12, date_.month);
      case 'e': cursor_.take_spaces(); [[fallthrough]];
      case 'd': return take_number(step, 1, 31, date_.day);
      case 'j': return take_number(step, 1, 366, day_of_year_);
      case 'H': return take_number(step, 0, 23, hour_);
      case 'I': return take_number(step, 1, 12, hour_);
      case 'M': return take_number(step, 0, 59, minute_);
      case 'S': return take_number(step, 0, 59, second_);
      case 'u': return take_number(step, 1, 7, ignored);
      case 'w': return take_number(step, 0, 6, ignored);
      case 'a':
      case 'A': return take_name(day_names) >= 0;
      case 'b':
      case 'h':
      case 'B': date_.month = take_name(month_names) + 1; return date_.month > 0;
      case 'p':
        half_of_day_ = take_name(std::to_array<std::string_view>({"AM", "PM"}));
        return half_of_day_ >= 0;
      case 'z': return take_offset();
      case 'Z': return take_zone();
      default: return take_fraction(step);
    }
  }

  // A space in the format stands for any number of them, and so does the end of the trimmed text.
  bool take_spaces() { return cursor_.take_spaces() || cursor_.at_end(); }

  bool take_number(Step step, int least, int most, int& number) {
    return cursor_.take_number(1, width_of(step.code), number) && number >= least && number <= most;
  }

  bool take_short_year(Step step) {
    constexpr int first_in_last_century = 69;
    if (!take_number(step, 0, 99, date_.year)) return false;
    date_.year += date_.year < first_in_last_century ? 2000 : 1900;
    return true;
  }

  bool take_fraction(Step step) {
    const std::size_t before = cursor_.rest().size();
    if (!cursor_.take_number(1, width_of(step.code), fraction_ns_)) return false;
    fraction_ns_ *= static_cast<int>(powers_of_ten[9 - (before - cursor_.rest().size())]);
    return true;
  }

  // The position of the name that comes next, whole or short, or -1.
  int take_name(std::span<const std::string_view> names) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      for (const std::string_view name : {names[i], names[i].substr(0, short_name)}) {
        if (!same_name(cursor_.rest().substr(0, name.size()), name)) continue;
        cursor_ = TextCursor(cursor_.rest().substr(name.size()));
        return static_cast<int>(i);
      }
    }
    return -1;
  }

  bool take_offset() {
    offset_seconds_ = parse_utc_offset(cursor_.take_while(
        [](char c) { return is_digit(c) || c == '+' || c == '-' || c == ':' || c == 'Z'; }));
    return offset_seconds_.has_value();
  }

  bool take_zone() {
    const auto zone = TimeZone::find(
        cursor_.take_while([](char c) { return c != ' ' && c != ']' && c != ')' && c != ','; }));
    if (zone) zone_ = *zone;
    return zone.has_value();
  }

  TextCursor cursor_;
  CivilDate date_{1900, 1, 1};
  int day_of_year_ = 0;
  int hour_ = 0;
  int half_of_day_ = -1;
  int minute_ = 0;
  int second_ = 0;
  int fraction_ns_ = 0;
  std::optional<std::int32_t> offset_seconds_;
  TimeZone zone_;
};

std::vector<Format> formats_of(const Request& request) {
  const Expr& given = *request.arguments[1];
  const bool is_list = is_literal(given) && given.type == Type::array(Type::string());
  std::vector<Format> formats(is_list ? given.value->length(0) : 1);
  for (std::size_t i = 0; i < formats.size(); ++i) {
    compile(is_list ? given.value->children[0]->text(i) : request.literal(1, "format"), read_codes,
            formats[i]);
  }
  return formats;
}

ExprPtr bind_strptime(Request& request) {
  if (is_constant(*request.arguments[1]) && !is_literal(*request.arguments[1]))
    return null_constant(Type::timestamp());
  const std::vector<Format> formats = formats_of(request);
  const auto has = [&](char code) {
    return std::ranges::any_of(formats, [code](const Format& format) {
      return std::ranges::find(format, code, &Step::code) != format.end();
    });
  };
  const int precision = has('n') ? 9 : 6;
  const Type type = has('z') || has('Z') ? Type::timestamptz(precision) : Type::timestamp(precision);
  const Fails fails = request.name == "strptime" ? Fails::sometimes : Fails::never;
  const auto read = [formats, fails](Row& row) {
    for (const Format& format : formats) {
      const auto instant_ns = TimeReader(row.text(0)).read(format);
      const auto ticks = instant_ns ? timestamp_ticks(*instant_ns, row.result().type) : std::nullopt;
      if (ticks) return row.give_integer(*ticks);
    }
    if (fails == Fails::sometimes) row.fail("it does not spell a time in that format");
  };
  return request.finish(type, row_routine(read, fails));
}

constexpr auto time_format_table = std::to_array<Function>({
    {"strftime", "TIMESTAMP, STRING", bind_strftime},
    {"strftime", "STRING, TIMESTAMP", bind_strftime},
    {"strptime", "STRING, STRING", bind_strptime},
    {"strptime", "STRING, ARRAY", bind_strptime},
    {"try_strptime", "STRING, STRING", bind_strptime},
    {"try_strptime", "STRING, ARRAY", bind_strptime},
    {"dayname", "TIMESTAMP", Kind::string,
     [](Row& row) { row.give_text(day_names[day_of_week(DayAndClock::of(row, 0).days)]); }},
    {"monthname", "TIMESTAMP", Kind::string,
     [](Row& row) { row.give_text(month_names[DayAndClock::of(row, 0).date().month - 1]); }},
});

}  // namespace

std::span<const Function> time_format_functions() { return time_format_table; }

}  // namespace tenon::expr
