#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "base/error.h"
#include "base/names.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/session.h"
#include "cli/watcher.h"
#include "sql/lexer.h"

namespace tenon::cli {
namespace {

constexpr std::string_view shell_help = R"(End each statement with a semicolon. Tab completes names and paths.
  SELECT ...;  CREATE STREAM ...;  INSERT ...;   as in a script
  SHOW STREAMS;                                  what has been declared
  DESCRIBE name;  DESCRIBE 'file.csv';           the columns and their types
  EXPLAIN SELECT ...;                            the plan
Ctrl-C cancels a query. Ctrl-D, or quit, leaves.
)";

std::string history_path() {
  if (const char* chosen = std::getenv("TENON_HISTORY")) return chosen;
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::string(home) + "/.tenon_history" : "";
}

bool is_semicolon(const sql::Token& token) {
  return token.kind == sql::TokenKind::symbol && token.text == ";";
}

/// Gathers lines into statements, and has the session execute them.
class Shell {
 public:
  explicit Shell(const Arguments& arguments) : session_(arguments) {}

  void read_terminal() {
    survive_interrupts();
    show("Tenon " TENON_VERSION ". Type help for help.\n");
    LineEditor editor(history_path(), [this](const std::string& text) { return session_.complete(text); });
    for (std::string line; !has_quit_;) {
      const LineEditor::Outcome outcome = editor.read(pending_.empty() ? "tenon> " : "  ...> ", line);
      if (outcome == LineEditor::Outcome::ended) return;
      if (outcome == LineEditor::Outcome::interrupted) pending_.clear();
      if (outcome != LineEditor::Outcome::line || !add(line)) continue;
      editor.remember(pending_.substr(0, pending_.find_last_not_of(" \n") + 1));
      try {
        execute_pending();
      } catch (const Interrupted&) {
        pending_.clear();
      }
    }
  }

  bool read_input() {
    for (std::string line; !has_quit_ && std::getline(std::cin, line);) {
      if (add(line + '\n')) execute_pending();
    }
    execute_pending();
    return !has_failed_;
  }

 private:
  /// Returns whether the text so far is complete.
  bool add(const std::string& line) {
    pending_ += line;
    const std::vector<sql::Token> tokens = sql::tokenize(pending_);
    const bool is_one_word = tokens.size() == 2 || (tokens.size() == 3 && is_semicolon(tokens[1]));
    const std::string word =
        is_one_word && tokens[0].kind == sql::TokenKind::word ? lower_case(tokens[0].text) : "";
    has_quit_ = word == "quit" || word == "exit";
    if (word == "help") show(shell_help);
    if (tokens.size() == 1 || has_quit_ || word == "help") pending_.clear();
    return !pending_.empty() && is_semicolon(tokens[tokens.size() - 2]);
  }

  void execute_pending() {
    const std::string text = std::exchange(pending_, {});
    const std::vector<sql::Token> tokens = sql::tokenize(text);
    for (auto first = tokens.begin(), at = first; at != tokens.end(); ++at) {
      const bool ends =
          at->kind == sql::TokenKind::end || (is_semicolon(*at) && !same_name(at[1].text, "settings"));
      if (!ends) continue;
      if (at != first) execute(text.substr(first->span.begin, at[-1].span.end - first->span.begin));
      first = at + 1;
    }
  }

  void execute(const std::string& statement) {
    try {
      session_.execute(statement);
    } catch (const OutputClosed&) {
      throw;
    } catch (const std::exception& error) {
      tell_of(error);
      has_failed_ = true;
    }
  }

  Session session_;
  std::string pending_;
  bool has_quit_ = false;
  bool has_failed_ = false;
};

}  // namespace

bool shell_command(const Arguments& arguments) {
  Shell shell(arguments);
  if (isatty(STDIN_FILENO) == 0) return shell.read_input();
  shell.read_terminal();
  return true;
}

}  // namespace tenon::cli
