#pragma once

#include <memory>

#include "run/stateful.h"

// What runs each kind of node.
namespace tenon::run {

class Connectors;

std::unique_ptr<Transform> make_step(const plan::Filter& filter, const Context& context);
std::unique_ptr<Transform> make_step(const plan::Project& project, const Context& context);
std::unique_ptr<Transform> make_step(const plan::Unnest& unnest, const Context& context);

std::unique_ptr<Operator> make_step(const plan::AssignWindows& assign, const Context& context);
std::unique_ptr<Operator> make_step(const plan::Union& all, const Context& context);
std::unique_ptr<Stateful> make_step(const plan::Limit& limit, const Context& context);
std::unique_ptr<Stateful> make_step(const plan::Join& join, const Context& context);
std::unique_ptr<Stateful> make_step(const plan::Lookup& lookup, const Context& context,
                                    Connectors& connectors);
std::unique_ptr<Stateful> make_step(const plan::AggregateJoin& join, const Context& context);
std::unique_ptr<Stateful> make_step(const plan::Group& group, const Context& context);
std::unique_ptr<Stateful> make_step(const plan::Sort& sort, const Context& context);

}  // namespace tenon::run
