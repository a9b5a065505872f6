#pragma once

#include <sys/resource.h>

namespace tenon {

/// Lowers one of the process's limits for a while.
class ScopedLimit {
 public:
  ScopedLimit(int resource, rlim_t limit) : resource_(resource) {
    getrlimit(resource, &before_);
    const rlimit lower{limit, before_.rlim_max};
    setrlimit(resource, &lower);
  }
  ~ScopedLimit() { setrlimit(resource_, &before_); }

 private:
  int resource_;
  rlimit before_{};
};

}  // namespace tenon
