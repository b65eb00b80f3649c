#include "array/graph/scalar.h"

#include "array/graph/op.h"

namespace inspan::lazy {

Bits cast_bits(Bits bits, DType from, DType to) {
  return visit_type(from, [&]<class From>(From) {
    const auto value = from_bits<From>(bits);
    if (to == DType::boolean) return to_bits(value != 0);
    return visit_type(to, [&]<class To>(To) { return to_bits(convert<To>(value)); });
  });
}

}  // namespace inspan::lazy
