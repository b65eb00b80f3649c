#include "array/graph/op.h"

#include <array>

namespace inspan::lazy {
namespace {

struct Traits {
  std::string_view name;
  int cost;
};

// clang-format off
constexpr std::array kTraits = {
#define INSPAN_LIBRARY(name) Traits{#name, 20},
#define INSPAN_SIMPLE(name, cost) Traits{#name, cost},
#define INSPAN_FREE(name) Traits{#name, 0},
    INSPAN_LIBRARY_UNARY(INSPAN_LIBRARY)
    INSPAN_LIBRARY_BINARY(INSPAN_LIBRARY)
    INSPAN_ELEMENTWISE(INSPAN_SIMPLE)
    INSPAN_STRUCTURAL(INSPAN_FREE)
};
// clang-format on

}  // namespace

std::string_view name_of(Op op) {
  return kTraits[static_cast<std::size_t>(op)].name;
}

int cost_of(Op op) {
  return kTraits[static_cast<std::size_t>(op)].cost;
}

}  // namespace inspan::lazy
