#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "run/engine.h"
#include "sql/compile.h"

namespace tenon::serve {

inline constexpr std::string_view no_page_message =
    "this program was built without the canvas's page, which needs npm. scripts/canvas builds one that has "
    "it.";

/// Serves the page and its routes on the loopback address, for as long as it lives.
class Canvas {
 public:
  struct Settings {
    /// 0 for any that is free.
    std::uint16_t port = 0;
    std::string workspace;
    /// If it is not empty, the page comes from there, and not from the program.
    std::string page_folder;
    sql::Variables variables;
    run::Settings run;
  };

  explicit Canvas(const Settings& settings);
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;
  ~Canvas();

  /// To open in a browser. It has the token.
  std::string address() const;
  const std::string& workspace() const;
  bool has_page() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon::serve
