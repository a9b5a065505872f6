#include "pipeline/fit.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <cstdlib>

#include "pipeline/node.h"

namespace tenon::detail {

std::string type_name(const std::type_info& id) {
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(id.name(), nullptr, nullptr, nullptr),
                                                    std::free);
  return name ? name.get() : id.name();
}

Traits::Traits(const Node& node) : node_(node) {
  for (const Node* input : node.inputs) {
    while (!input->has_state()) input = input->inputs[0];
    values_["inputs"] += encoded(input->name);
  }
}

void Traits::add(std::string name, std::initializer_list<std::int64_t> numbers) {
  values_[std::move(name)] = fmt::format("{}", fmt::join(numbers, " "));
}

void Traits::add_type(const std::string& name, const ItemCodec& codec) {
  if (codec.encode == nullptr) {
    node_.refuse(fmt::format(
        "a checkpoint must save its {0}, and {1} has no codec; write one beside the type, such as: "
        "template <> struct tenon::Codec<{1}> : tenon::MemberCodec<{1}, &{1}::member, ...> {{}};",
        name, type_name(*codec.id)));
  }
  Shape shape;
  codec.add_shape(shape);
  values_[*shapes_.insert(name + "' type").first] = shape.text();
}

void Traits::check(const Values& saved) const {
  for (const auto& [name, value] : values_) {
    const auto before = saved.find(name);
    const bool is_same =
        before != saved.end() &&
        (shapes_.contains(name) ? Shape::agree(value, before->second) : value == before->second);
    if (!is_same) throw Misfit(fmt::format("there is a change in its {}", name));
  }
}

}  // namespace tenon::detail
