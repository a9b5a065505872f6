#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "data/type.h"

// Names, texts, types and intervals as Flink SQL spells them.
namespace tenon::flink {

/// Always in backquotes: Flink reserves hundreds of words, and adds more with each release.
std::string name_sql(std::string_view name);
std::string text_sql(std::string_view text);
/// A user's name or text as it may stand in a message or a comment.
std::string shown(std::string_view name);
/// Lines that start with `--`, wrapped. Later ones are indented under a leading dash.
std::string comment_sql(std::string_view text);

/// Both timestamp types hold UTC, so within a query both are Flink's TIMESTAMP, and an interval is a BIGINT
/// of nanoseconds.
std::string type_sql(const Type& type);
/// The type of a table's column, where a zone shows in the text, and an interval has no equal.
std::string stored_type_sql(const Type& type);

/// Refuses a span that is finer than a millisecond.
std::string interval_sql(std::int64_t span_ns);
/// `time + INTERVAL ...`, `time - INTERVAL ...`, or the time itself.
std::string shifted_sql(const std::string& time, std::int64_t span_ns);

std::string joined(std::span<const std::string> parts, std::string_view between = ", ");

/// Gives out names that differ from each other, whatever their case.
class Names {
 public:
  std::string take(const std::string& wanted);

 private:
  std::set<std::string> taken_;
};

}  // namespace tenon::flink
