#include "serve/gate.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "base/names.h"
#include "serve/refusal.h"

namespace tenon::serve {
namespace {

// How long it takes must not tell how much of a guess was right.
bool is_same_secret(std::string_view secret, std::string_view guess) {
  unsigned difference = secret.size() == guess.size() ? 0 : 1;
  for (std::size_t i = 0; i < secret.size() && i < guess.size(); ++i)
    difference |= static_cast<unsigned char>(secret[i] ^ guess[i]);
  return difference == 0;
}

}  // namespace

Gate::Gate() {
  std::array<unsigned char, 16> random{};
  if (getentropy(random.data(), random.size()) != 0)
    throw Error("the system gives no random bytes for a token");
  token_ = fmt::format("{:02x}", fmt::join(random, ""));
}

// Any port will do, so that a tunnel may lead here. Another site's name can be made to resolve to this
// machine.
void Gate::check_site(const Request& request) {
  const std::string host = lower_case(request.header("host"));
  const std::size_t last = host.find_last_not_of("0123456789");
  const std::string name = last != std::string::npos && host[last] == ':' ? host.substr(0, last) : host;
  if (name != "127.0.0.1" && name != "localhost" && name != "[::1]")
    throw Refusal(Refusal::Status::forbidden, "This server answers only as 127.0.0.1 or localhost.");
  if (request.headers.contains("origin") && lower_case(request.header("origin")) != "http://" + host)
    throw Refusal(Refusal::Status::forbidden, "This server answers only its own page.");
}

void Gate::check_token(const Request& request) const {
  // A link can set no header.
  if (request.method == "GET" && is_same_secret(token_, request.parameter("token"))) return;
  if (is_same_secret("Bearer " + token_, request.header("authorization"))) return;
  throw Refusal(Refusal::Status::no_token,
                "The token is missing or wrong. Open the whole address that tenon serve has printed.");
}

}  // namespace tenon::serve
