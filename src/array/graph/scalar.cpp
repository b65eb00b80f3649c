#include "array/graph/scalar.h"

#include "array/graph/op.h"

namespace inspan::lazy {

namespace {

template <class Wide>
Bits narrowed_bits(Wide value, DType to) {
  if (to == DType::boolean) return to_bits(value != 0);
  return visit_type(to, [&]<class To>(To) -> Bits {
    if constexpr (ComplexNumber<To>) {
      refuse_element_type(to);
    } else {
      return to_bits(convert<To>(value));
    }
  });
}

}  // namespace

Bits cast_bits(Bits bits, DType from, DType to) {
  if (from == to) return bits;
  return visit_type(from, [&]<class From>(From) -> Bits {
    if constexpr (ComplexNumber<From>) {
      refuse_element_type(from);
    } else {
      using Whole = std::conditional_t<std::is_signed_v<From>, std::int64_t, std::uint64_t>;
      using Wide = std::conditional_t<std::is_integral_v<From>, Whole, double>;
      return narrowed_bits(convert<Wide>(from_bits<From>(bits)), to);
    }
  });
}

}  // namespace inspan::lazy
