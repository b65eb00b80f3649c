#pragma once

#include <filesystem>
#include <functional>

#include "service/order.h"

namespace inspan {

struct OrderContext {
  std::string policy;             ///< For a form that names none.
  std::filesystem::path scratch;  ///< A folder that it may make, and then removes.
  std::function<void(const Progress&)> on_progress;
  std::function<void(const std::string& output, std::string json)> on_record;
};

/// Does the order in this process, which must be doing nothing else. Throws Error.
Outcome run_order(const Order& order, const OrderContext& context);

}  // namespace inspan
