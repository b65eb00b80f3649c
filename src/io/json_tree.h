#pragma once

#include <nlohmann/json.hpp>

#include "io/json.h"

namespace inspan {

template <class Items, class Describe>
Json list_of(const Items& items, const Describe& describe) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(describe(item));
  return list;
}

}  // namespace inspan
