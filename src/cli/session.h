#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/arguments.h"
#include "cli/line_editor.h"
#include "data/type.h"

namespace tenon::cli {

/// What has been declared in a shell. Each query runs as a script that starts with all of that.
class Session {
 public:
  explicit Session(Arguments arguments) : arguments_(std::move(arguments)) {}

  /// One statement, without its semicolon. Throws as the commands do, and then keeps nothing of it.
  void execute(const std::string& statement);

  LineEditor::Completions complete(const std::string& before_cursor) const;

 private:
  struct Declared {
    std::string kind;
    Schema columns;
  };

  /// Has a command run the script so far, and then this text. Faults are shown in the text alone.
  template <class Action>
  auto with_script(const std::string& text, Action action) const;
  Schema columns_of(const std::string& query) const;
  void declare(const std::string& statement, const std::string& name, const std::string& kind);
  void show_rows(const std::vector<std::string>& headings,
                 const std::vector<std::vector<std::string>>& rows) const;

  Arguments arguments_;
  std::string script_;
  std::map<std::string, Declared> declared_;
};

}  // namespace tenon::cli
