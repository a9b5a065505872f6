#pragma once

#include <string>

#include "serve/http_server.h"

namespace tenon::serve {

/// Keeps out the machine's other users, and the other sites that the user's browser has open.
class Gate {
 public:
  Gate();

  const std::string& token() const { return token_; }

  /// Both throw a Refusal. The first is for every request: it must name this machine, and come from no other
  /// site's page.
  static void check_site(const Request& request);
  void check_token(const Request& request) const;

 private:
  std::string token_;
};

}  // namespace tenon::serve
