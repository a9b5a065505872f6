#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "plan/options.h"
#include "plan/store.h"

// What the options of all stores have in common. A wrong one throws an OptionError.
namespace tenon::stores {

using Spellings = std::initializer_list<std::string_view>;

/// The option that is given under one of these names, or null.
const plan::Option* find_any(const plan::Options& options, Spellings names);
/// Its value, or nothing. No message shows it.
std::string text_of(const plan::Options& options, Spellings names);
/// `example` is such as `url = 'redis://localhost'`.
const plan::Option& required(const plan::Options& options, Spellings names, std::string_view example);

/// Refuses an option that is neither one of the connector's own nor one that every store takes.
void check_input_names(const plan::Options& options, std::string_view owner, std::vector<std::string> own);

/// The option at whose place to report that no connection was made.
std::string blamed_for(std::string_view message, const plan::Options& options);

/// Changes what Flink's `lookup.*` options name.
plan::Asking asking_in(const plan::Options& options, plan::Asking asking);

}  // namespace tenon::stores
