#pragma once

#include <stdexcept>

namespace tenon {

/// A failure that the user can act on. Its message names the place and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The command or the script is wrong, and no row has been joined.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Whoever read the results has gone, as `head` does. The run ends quietly.
class OutputClosed : public Error {
 public:
  OutputClosed() : Error("the output was closed") {}
};

}  // namespace tenon
