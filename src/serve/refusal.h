#pragma once

#include <string>

#include "base/error.h"

namespace tenon::serve {

/// A request that can't be met, with the status to answer it by.
class Refusal : public Error {
 public:
  enum class Status : std::uint16_t {
    bad_request = 400,
    no_token = 401,
    forbidden = 403,
    not_found = 404,
    conflict = 409,
    unusable = 422,
    too_many = 429,
  };

  Refusal(Status its_status, const std::string& message) : Error(message), status(its_status) {}

  Status status;
};

}  // namespace tenon::serve
