#include "cli/arguments.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "base/error.h"
#include "base/limits.h"
#include "base/names.h"
#include "cli/completion.h"
#include "connect/file_options.h"
#include "sql/duration.h"

namespace tenon::cli {
namespace {

constexpr std::string_view help = R"(Tenon joins streams and files with SQL.

Usage:
  tenon run FILE.sql [options]      run a script, or a flow of the canvas
  tenon explain FILE.sql            show its plan, and what each join keeps
  tenon why FILE.sql [--row COND]   say why these rows matched or did not;
                                    without --row, count the reasons
  tenon export --flink FILE.sql     write it as Flink SQL
  tenon shell                       type queries, with completion and history
  tenon serve                       build and watch flows in a browser
  tenon --help | --version

Options:
  -c, --command SQL      the script itself, in place of a file
  -o, --output FILE      where a bare SELECT goes: a .parquet file, or a .csv,
                         .tsv or .jsonl one, perhaps with .gz or .zst
  --format FORMAT        table, csv, tsv, jsonl, parquet, or excel, which is CSV
                         for a spreadsheet (default: table on a terminal, else csv)
  --report FILE          write the ledger as JSON
  --ledger               show the ledger even when not on a terminal
  --dead-letter FILE     write bad, late and duplicate rows there, and go on
  --on-error fail|skip   what a bad row does (default: fail)
  --set NAME=VALUE       fill ${NAME} in options; the environment does too
  --threads N            (default: all cores)
  --memory SIZE          what joins, groups and sorts may keep, such as 512MB;
                         the rest goes to $TMPDIR (default: half of the memory)

Options for a run that goes on:
  --checkpoint DIR       keep checkpoints there, and resume from the last one
  --checkpoint-every 10s how often to take one (default: 10s)
  --rebuild              for a query that no longer fits the checkpoint: refill
                         its state from the inputs, and repeat no result
  --group NAME           share the job's partitions with the other processes of
                         this Kafka consumer group, and of the --checkpoint DIR
  --follow               read files as they grow, and new ones of a glob
  --metrics [IP:]PORT    serve /metrics for Prometheus, and /health
                         (default IP: 127.0.0.1)
  --log-format text|json how messages go to standard error (default: text)
  --log-unmatched FILE   write each unmatched row, with its reason and the
                         watermarks at that moment

Options for serve, beside --set, --threads and --memory:
  --port N               on 127.0.0.1; 0 for any that is free (default: 8366)
  --workspace DIR        the folder of the flows and of all that they read and
                         write (default: tenon-workspace)

Example:
  tenon run -c "SELECT o.id, p.paid FROM 'orders.csv' o
                LEFT JOIN 'payments.csv' p ON o.id = p.order_id"
  tenon why job.sql --row "o.id = 17"

Exit status: 0 done, 1 the run failed, 2 the command or the script is wrong.
)";

constexpr std::array<std::string_view, 6> command_names = {"run",   "explain", "why",
                                                           "shell", "serve",   "export"};
constexpr std::string_view see_help = " See tenon --help.";

[[noreturn]] void refuse(std::string_view option, std::string_view wanted, std::string_view value) {
  throw UsageError(fmt::format("{} takes {}, not \"{}\"", option, wanted, printable(value)));
}

[[noreturn]] void refuse_unknown(std::string_view kind, std::string_view word,
                                 const std::vector<std::string>& known, std::string_view where = "") {
  const std::string hint = did_you_mean(word, known);
  throw UsageError(fmt::format("there is no {} \"{}\"{}.{}", kind, printable(word), where,
                               hint.empty() ? see_help : hint));
}

std::size_t thread_count(const std::string& text) {
  std::size_t count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1 || count > limits::threads) {
    refuse("--threads", fmt::format("a whole number from 1 to {}", limits::threads), text);
  }
  return count;
}

// As in DuckDB, MB counts in thousands and MiB in 1024s; as in Docker and Java, a bare M is MiB.
std::optional<double> unit_bytes(const std::string& unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t power = std::string_view("kmgt").find(unit.front());
  const std::string rest = unit.substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) return std::nullopt;
  return std::pow(rest == "b" ? 1000.0 : 1024.0, static_cast<double>(power + 1));
}

std::uint64_t byte_count(const std::string& text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const char* unit = std::from_chars(text.data(), end, number, std::chars_format::fixed).ptr;
  if (unit != end && *unit == ' ') ++unit;
  const double bytes = number * unit_bytes(lower_case({unit, end})).value_or(0);
  if (!(bytes >= 1 && bytes < 1e19)) refuse("--memory", "a size such as 512MB or 4GiB", text);
  return static_cast<std::uint64_t>(bytes);
}

std::optional<std::uint16_t> port_number(std::string_view text) {
  std::uint16_t port = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), port);
  return error == std::errc() && stop == text.end() ? std::optional(port) : std::nullopt;
}

std::pair<std::string, std::uint16_t> listening_place(const std::string& text) {
  const std::size_t port_at = text.rfind(':') + 1;
  const std::optional<std::uint16_t> port = port_number(std::string_view(text).substr(port_at));
  if (!port) refuse("--metrics", "a port, or an address and a port, such as 9090 or 0.0.0.0:9090", text);
  std::string address = port_at <= 1 ? "127.0.0.1" : text.substr(0, port_at - 1);
  std::erase_if(address, [](char c) { return c == '[' || c == ']'; });
  return {address, *port};
}

/// The values that are still to be checked.
struct Texts {
  std::optional<std::string> on_error;
  std::optional<std::string> threads;
  std::optional<std::string> memory;
  std::optional<std::string> checkpoint_every;
  std::optional<std::string> metrics;
  std::optional<std::string> log_format;
  std::optional<std::string> port;
  std::vector<std::string> assignments;
};

void apply_checkpoints(const Texts& texts, Arguments& run) {
  if (!run.checkpoint && (texts.checkpoint_every || run.rebuilds))
    throw UsageError(
        fmt::format("{} needs --checkpoint DIR", run.rebuilds ? "--rebuild" : "--checkpoint-every"));
  if (run.checkpoint == "") refuse("--checkpoint", "a folder", "");
  if (!texts.checkpoint_every) return;
  const std::optional<sql::Duration> every = sql::parse_duration(*texts.checkpoint_every);
  if (!every || every->months != 0 || every->span_ns <= 0)
    refuse("--checkpoint-every", "a time such as 500ms, 10s or 5m", *texts.checkpoint_every);
  run.checkpoint_every_ns = every->span_ns;
}

void check_group(const Arguments& run) {
  if (!run.group) return;
  if (run.group->empty()) refuse("--group", "a name", "");
  if (!run.checkpoint)
    throw UsageError("--group needs --checkpoint DIR, a folder that all its processes share");
  for (const auto& [name, value] : {std::pair("--output", run.output),
                                    {"--report", run.report},
                                    {"--dead-letter", run.dead_letter},
                                    {"--log-unmatched", run.log_unmatched}}) {
    if (value)
      throw UsageError(fmt::format("{} is for one pipeline, and --group runs one for each partition", name));
  }
}

void apply(const Texts& texts, Arguments& run) {
  apply_checkpoints(texts, run);
  check_group(run);
  if (texts.on_error && texts.on_error != "fail" && texts.on_error != "skip") {
    refuse("--on-error", "fail or skip", *texts.on_error);
  }
  run.skip_bad_rows = texts.on_error == "skip";
  if (texts.log_format && texts.log_format != "text" && texts.log_format != "json")
    refuse("--log-format", "text or json", *texts.log_format);
  run.logs_json = texts.log_format == "json";
  if (texts.metrics) run.metrics = listening_place(*texts.metrics);
  if (texts.port) run.port = port_number(*texts.port);
  if (texts.port && !run.port) refuse("--port", "a number from 0 to 65535", *texts.port);
  if (texts.threads) run.threads = thread_count(*texts.threads);
  if (texts.memory) run.memory_bytes = byte_count(*texts.memory);
  for (const std::string& assignment : texts.assignments) {
    const std::size_t equals = assignment.find('=');
    // The value is not shown: it may be a secret.
    if (equals == 0 || equals == std::string::npos) throw UsageError("--set takes NAME=VALUE");
    run.variables[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  for (const auto* path : {&run.output, &run.report, &run.dead_letter, &run.log_unmatched, &run.checkpoint}) {
    // Its path was forgotten, so the option has swallowed the next.
    if (path->value_or("").starts_with("--")) {
      throw UsageError(fmt::format("a file's name is missing before {}", printable(**path)));
    }
  }
  if (run.format && !connect::format_named(*run.format))
    refuse("--format", "table, csv, tsv, jsonl, parquet or excel", *run.format);
}

// What no option took: the script's path, and mistakes.
void take_script_path(const CLI::App& app, Arguments& run) {
  const std::string_view command = command_names[static_cast<std::size_t>(run.command)];
  bool options_ended = false;
  for (const std::string& word : app.remaining()) {
    if (!options_ended && word == "--") {
      options_ended = true;
    } else if (!options_ended && word.size() > 1 && word.starts_with('-')) {
      std::vector<std::string> known;
      for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
      refuse_unknown("option", word.substr(0, word.find('=')), known, fmt::format(" for {}", command));
    } else if (!run.takes_script()) {
      throw UsageError(fmt::format("{} takes no script. To run one: tenon run {}", command, printable(word)));
    } else if (run.script_path || run.script_text) {
      throw UsageError(fmt::format("{} takes one script, as a file or after -c, so \"{}\" is one too many",
                                   command, printable(word)));
    } else {
      run.script_path = word;
    }
  }
  if (!run.script_path && !run.script_text && run.takes_script()) {
    throw UsageError(fmt::format("{} needs a script: a file, or -c and the SQL.{}", command, see_help));
  }
}

void declare_options(CLI::App& app, Arguments& run, Texts& texts) {
  const Command command = run.command;
  const auto add = [&](const std::string& names, std::optional<std::string>& value) {
    // The last one holds, so that an alias or a wrapper script can set defaults.
    app.add_option(names,
                   [&value](const CLI::results_t& given) {
                     value = given.back();
                     return true;
                   })
        ->take_last();
  };
  if (run.takes_script()) {
    add("-c,--command", run.script_text);
    app.get_option("--command")->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  }
  const bool runs = command != Command::explain && command != Command::export_;
  if (command == Command::export_) app.add_flag("--flink");
  if (command == Command::serve) {
    add("--port", texts.port);
    add("--workspace", run.workspace);
  } else if (runs) {
    add("--format", run.format);
    add("--on-error", texts.on_error);
  }
  if (runs) {
    add("--threads", texts.threads);
    add("--memory", texts.memory);
  }
  if (command == Command::run || command == Command::why) add("-o,--output", run.output);
  if (command == Command::why) add("--row", run.row);
  if (command == Command::run) {
    add("--report", run.report);
    add("--dead-letter", run.dead_letter);
    add("--metrics", texts.metrics);
    add("--log-format", texts.log_format);
    add("--log-unmatched", run.log_unmatched);
    add("--checkpoint", run.checkpoint);
    add("--checkpoint-every", texts.checkpoint_every);
    add("--group", run.group);
    app.add_flag("--rebuild", run.rebuilds);
    app.add_flag("--ledger", run.ledger);
  }
  if (command != Command::why && command != Command::serve && command != Command::export_)
    app.add_flag("--follow", run.follow);
  app.add_option("--set",
                 [&](const CLI::results_t& given) {
                   texts.assignments = given;
                   return true;
                 })
      ->take_all();
}

std::variant<Arguments, Answer> parse_command(Command command, int count, const char* const* words) {
  Arguments run{command};
  Texts texts;
  CLI::App app;
  app.allow_extras();
  declare_options(app, run, texts);
  try {
    app.parse(count, words);
  } catch (const CLI::CallForHelp&) {
    return Answer{std::string(help)};
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();
    throw UsageError(fmt::format("{} takes one value.{}", message.substr(0, message.find(':')), see_help));
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}.{}", printable(error.what(), 200), see_help));
  }
  take_script_path(app, run);
  if (command == Command::export_ && app.count("--flink") == 0)
    throw UsageError("export needs to know what to write, as in: tenon export --flink FILE.sql");
  apply(texts, run);
  return run;
}

Grammar grammar() {
  Grammar commands;
  for (std::size_t i = 0; i < command_names.size(); ++i) {
    Arguments run{static_cast<Command>(i)};
    Texts texts;
    CLI::App app;
    declare_options(app, run, texts);
    CommandWords& words = commands[std::string(command_names[i])];
    words.takes_script = run.takes_script();
    for (const CLI::Option* option : app.get_options()) {
      for (const std::string& name : option->get_lnames())
        words.options["--" + name] = option->get_items_expected_max() > 0;
      for (const std::string& name : option->get_snames())
        words.options["-" + name] = option->get_items_expected_max() > 0;
    }
  }
  return commands;
}

}  // namespace

std::variant<Arguments, Answer> parse_arguments(int count, const char* const* words) {
  if (count < 2) throw UsageError(fmt::format("a command is needed.\n\n{}", help.substr(0, help.size() - 1)));
  const std::string_view command = words[1];
  if (const auto* known = std::ranges::find(command_names, command); known != command_names.end())
    return parse_command(static_cast<Command>(known - command_names.begin()), count - 1, words + 1);
  if (command == "--help" || command == "-h" || command == "help") return Answer{std::string(help)};
  if (command == "--version") return Answer{"tenon " TENON_VERSION "\n"};
  if (command == "__complete") return Answer{complete(grammar(), {words + 2, words + count})};
  if (command == "-c" || command.ends_with(".sql")) {
    throw UsageError(fmt::format("a command is needed, as in: tenon run {}",
                                 command == "-c" ? "-c SQL" : printable(command)));
  }
  refuse_unknown(command.starts_with('-') ? "option" : "command", command,
                 {"run", "explain", "why", "shell", "serve", "export", "--help", "--version"});
}

}  // namespace tenon::cli
