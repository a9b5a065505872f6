#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "tenon/detail/codecs.h"
#include "tenon/error.h"

// Whether a node can take over the state that a node of its name has saved.
namespace tenon::detail {

class Node;

/// Why it can't, to follow "it no longer fits the checkpoint:".
class Misfit : public Error {
 public:
  using Error::Error;
};

/// All that a node's state depends on. The names are a part of the format, and follow "its" in a message.
class Traits {
 public:
  using Values = std::map<std::string, std::string>;

  /// Starts with the nodes with state that feed it.
  explicit Traits(const Node& node);

  void add(std::string name, std::initializer_list<std::int64_t> numbers);
  /// Of what it holds. Refuses a type that has no codec.
  void add_type(const std::string& name, const ItemCodec& codec);

  const Values& values() const { return values_; }
  /// Throws a Misfit.
  void check(const Values& saved) const;

 private:
  const Node& node_;
  Values values_;
  std::set<std::string> shapes_;
};

/// As it is written in a program.
std::string type_name(const std::type_info& id);

}  // namespace tenon::detail
