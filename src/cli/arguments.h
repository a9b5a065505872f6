#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "base/limits.h"

namespace tenon::cli {

enum class Command : std::uint8_t { run, explain, why, shell, serve, export_ };

/// What a command was given. But for the shell and the server, it has either a script's path or its text.
struct Arguments {
  Command command = Command::run;
  std::optional<std::string> script_path;
  std::optional<std::string> script_text;
  std::optional<std::string> output;
  std::optional<std::string> format;
  std::optional<std::string> report;
  std::optional<std::string> dead_letter;
  std::optional<std::string> row;
  bool skip_bad_rows = false;
  bool ledger = false;
  bool follow = false;
  bool logs_json = false;
  std::optional<std::string> log_unmatched;
  std::optional<std::string> checkpoint;
  std::int64_t checkpoint_every_ns = limits::default_checkpoint_ns;
  bool rebuilds = false;
  std::optional<std::string> group;
  /// Where to listen.
  std::optional<std::pair<std::string, std::uint16_t>> metrics;
  std::map<std::string, std::string> variables;
  std::optional<std::size_t> threads;
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::uint16_t> port;
  std::optional<std::string> workspace;

  bool takes_script() const { return command != Command::shell && command != Command::serve; }
};

/// The help or the version: all that was asked for.
struct Answer {
  std::string text;
};

/// Throws a UsageError for a wrong command line.
std::variant<Arguments, Answer> parse_arguments(int count, const char* const* words);

}  // namespace tenon::cli
