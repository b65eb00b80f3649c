#include "ops/catalog.h"

#include "core/fail.h"
#include "core/text.h"

namespace inspan {

const std::vector<const Operation*>& operations() {
  static const std::vector<const Operation*> all = {
#define INSPAN_OPERATION(name) &name##_operation(),
#include <ops/catalog.def>
#undef INSPAN_OPERATION
  };
  return all;
}

const Operation& find_operation(std::string_view name) {
  std::vector<std::string> names;
  for (const Operation* operation : operations()) {
    if (operation->name == name) return *operation;
    names.push_back(operation->name);
  }
  fail(ErrorCode::not_found, "there is no operation {}; there are: {}", quote(name),
       join(names, ", "));
}

}  // namespace inspan
