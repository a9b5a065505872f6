#include "connect/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "base/error.h"
#include "base/names.h"

namespace tenon::connect {

SharedLibrary::SharedLibrary(Names names)
    : names_(std::move(names)), handle_(dlopen(names_.file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ != nullptr) return;
  throw UsageError(fmt::format("{} needs a library that does not load: {}. On Debian, install the package {}",
                               names_.feature, printable(dlerror(), 400), names_.debian_package));
}

void* SharedLibrary::find(const char* function) const {
  if (void* address = dlsym(handle_, function)) return address;
  throw UsageError(
      fmt::format("{} needs a newer {}: this one has no {}", names_.feature, names_.file, function));
}

}  // namespace tenon::connect
