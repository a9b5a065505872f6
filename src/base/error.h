#pragma once

#include "tenon/error.h"

namespace tenon {

/// Whoever read the results has gone, as `head` does. The run ends quietly.
class OutputClosed : public Error {
 public:
  OutputClosed() : Error("the output was closed") {}
};

}  // namespace tenon
