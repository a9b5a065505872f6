#pragma once

#include <string>

namespace tenon::connect {

/// A client library, loaded when a script first needs it. Linking them all would double the time that every
/// run takes to start, and make every user install them.
///
///   struct Libpq : SharedLibrary {
///     Libpq() : SharedLibrary({"libpq.so.5", "PostgreSQL", "libpq5"}) {}
///     TENON_IMPORT(PQconnectdb);
///   };
class SharedLibrary {
 public:
  struct Names {
    std::string file;
    /// What needs it.
    std::string feature;
    std::string debian_package;
  };

  /// Throws a UsageError that says what to install. The library is never unloaded.
  explicit SharedLibrary(Names names);

 protected:
  void* find(const char* function) const;

 private:
  Names names_;
  void* handle_;
};

}  // namespace tenon::connect

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the member's name.
#define TENON_IMPORT(name) decltype(&::name) const name = reinterpret_cast<decltype(&::name)>(find(#name))
