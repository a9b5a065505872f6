#pragma once

#include <stdexcept>

namespace tenon {

/// A failure that the user can act on. Its message names the place and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The command, the script or the pipeline is wrong, and no row has been joined.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace tenon
