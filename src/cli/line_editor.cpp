#include "cli/line_editor.h"

#include <histedit.h>
#include <langinfo.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdio>

#include "base/names.h"

namespace tenon::cli {
namespace {

constexpr int remembered_statements = 1000;
constexpr std::size_t most_listed = 100;

// Scripts are UTF-8, and in another locale the editor would drop what is not ASCII.
void use_utf8() {
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) != "UTF-8") std::setlocale(LC_CTYPE, "C.UTF-8");
}

bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

std::string shared_start(const std::vector<std::string>& words) {
  std::size_t size = words[0].size();
  for (const std::string& word : words) {
    while (!same_name(word.substr(0, size), words[0].substr(0, size))) --size;
  }
  while (size > 0 && continues_character(words[0][size])) --size;
  return words[0].substr(0, size);
}

// Before the prompt shows, Ctrl-C becomes a key: a signal that came between two reads would go unnoticed. The
// editor puts the terminal back when it has a line.
void take_over_terminal(EditLine* editor) {
  el_set(editor, EL_PREP_TERM, 1);
  termios modes{};
  if (tcgetattr(STDIN_FILENO, &modes) != 0 || (modes.c_lflag & ICANON) != 0) return;
  modes.c_cc[VINTR] = _POSIX_VDISABLE;
  tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

}  // namespace

struct LineEditor::State {
  static State& of(EditLine* editor) {
    State* state = nullptr;
    el_get(editor, EL_CLIENTDATA, &state);
    return *state;
  }

  static char* prompt_of(EditLine* editor) { return of(editor).prompt.data(); }

  static unsigned char complete_word(EditLine* editor, int /*key*/) noexcept {
    const LineInfo& line = *el_line(editor);
    const std::string before(line.buffer, line.cursor);
    const Completions found = of(editor).complete(before);
    if (found.candidates.empty()) return CC_REFRESH_BEEP;
    const std::string shared = shared_start(found.candidates);
    if (found.candidates.size() == 1 || shared.size() > found.typed_bytes) {
      const auto characters =
          std::count_if(before.end() - static_cast<std::ptrdiff_t>(found.typed_bytes), before.end(),
                        [](char byte) { return !continues_character(byte); });
      el_deletestr(editor, static_cast<int>(characters));
      el_insertstr(editor, shared.c_str());
      return CC_REFRESH;
    }
    std::string list = "\n";
    for (std::size_t i = 0; i < std::min(found.candidates.size(), most_listed); ++i)
      list += printable(found.candidates[i]) + "  ";
    std::fputs((list + (found.candidates.size() > most_listed ? "...\n" : "\n")).c_str(), stderr);
    return CC_REDISPLAY;
  }

  static unsigned char interrupt(EditLine* editor, int /*key*/) noexcept {
    of(editor).is_interrupted = true;
    return CC_EOF;
  }

  std::string history_path;
  Complete complete;
  std::string prompt;
  std::unique_ptr<History, decltype(&history_end)> statements{history_init(), history_end};
  // It draws on standard error, so that results can go to a file.
  std::unique_ptr<EditLine, decltype(&el_end)> editor{el_init("tenon", stdin, stderr, stderr), el_end};
  HistEvent event{};
  bool is_interrupted = false;
};

LineEditor::LineEditor(std::string history_path, Complete complete) {
  use_utf8();
  state_ = std::make_unique<State>(State{std::move(history_path), std::move(complete)});
  History* const statements = state_->statements.get();
  history(statements, &state_->event, H_SETSIZE, remembered_statements);
  history(statements, &state_->event, H_SETUNIQUE, 1);
  if (!state_->history_path.empty())
    history(statements, &state_->event, H_LOAD, state_->history_path.c_str());

  EditLine* const editor = state_->editor.get();
  el_set(editor, EL_CLIENTDATA, state_.get());
  el_set(editor, EL_PROMPT, &State::prompt_of);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, statements);
  el_set(editor, EL_ADDFN, "complete", "Completes a name", &State::complete_word);
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_ADDFN, "interrupt", "Drops the statement", &State::interrupt);
  el_set(editor, EL_BIND, "^C", "interrupt", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_source(editor, nullptr);
}

LineEditor::~LineEditor() = default;

LineEditor::Outcome LineEditor::read(std::string prompt, std::string& line) {
  state_->prompt = std::move(prompt);
  int size = 0;
  take_over_terminal(state_->editor.get());
  errno = 0;
  state_->is_interrupted = false;
  const char* text = el_gets(state_->editor.get(), &size);
  if (text != nullptr && size > 0 && !state_->is_interrupted) {
    line = text;
    return Outcome::line;
  }
  const bool is_interrupted = state_->is_interrupted || (size < 0 && errno == EINTR);
  std::fputc('\n', stderr);
  return is_interrupted ? Outcome::interrupted : Outcome::ended;
}

void LineEditor::remember(const std::string& statement) {
  history(state_->statements.get(), &state_->event, H_ENTER, statement.c_str());
  if (!state_->history_path.empty())
    history(state_->statements.get(), &state_->event, H_SAVE, state_->history_path.c_str());
}

}  // namespace tenon::cli
