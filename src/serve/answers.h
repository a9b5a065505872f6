#pragma once

#include "flow/check.h"
#include "flow/json.h"
#include "serve/tap.h"

// What the page is told, in the shapes that web/src/api/answers.ts gives.
namespace tenon::serve {

using flow::Json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <class Items, class Convert>
Json list_of(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

Json check_json(const flow::CheckedFlow& checked);
Json table_json(const Tap& tap);
/// The first `columns` values of a row, as text. Long ones are cut.
Json cells_json(const Batch& batch, std::size_t row, std::size_t columns);

}  // namespace tenon::serve
