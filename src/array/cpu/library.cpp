// Sines, logarithms and the like: glibc's libmvec where there is one, else the scalar C library.
// Highway 1.0's own are wrong outside narrow ranges.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "array/cpu/avx512_maths.h"
#include "array/cpu/block.h"
#include "core/system/shared_library.h"
#include "inspan/error.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/cpu/library.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SSE4 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

namespace hn = hwy::HWY_NAMESPACE;

template <class T, bool kIsBinary>
void call_on_vectors(const Block& block) {
  const hn::ScalableTag<T> d;
  using Vector = hn::Vec<decltype(d)>;
  using Raw = decltype(Vector().raw);
  void* address = const_cast<void*>(block.table);
  const auto* x = static_cast<const T*>(block.operands[0]);
  const auto* y = static_cast<const T*>(block.operands[1]);
  auto* result = static_cast<T*>(block.result);
  for (std::size_t at = 0, count = block.count; at < count; at += hn::Lanes(d)) {
    const Raw first = hn::LoadU(d, x + at).raw;
    if constexpr (kIsBinary) {
      const Raw second = hn::LoadU(d, y + at).raw;
      hn::StoreU(Vector{reinterpret_cast<Raw (*)(Raw, Raw)>(address)(first, second)}, d,
                 result + at);
    } else {
      hn::StoreU(Vector{reinterpret_cast<Raw (*)(Raw)>(address)(first)}, d, result + at);
    }
  }
}

/// libmvec's takes twice as long. A sum of squares that overflows or loses bits is left to libm.
template <class T>
void hypot_of(const Block& block) {
  using Limits = std::numeric_limits<T>;
  const hn::ScalableTag<T> d;
  const auto* xs = static_cast<const T*>(block.operands[0]);
  const auto* ys = static_cast<const T*>(block.operands[1]);
  auto* result = static_cast<T*>(block.result);
  for (std::size_t at = 0, count = block.count; at < count; at += hn::Lanes(d)) {
    const auto x = hn::LoadU(d, xs + at);
    const auto y = hn::LoadU(d, ys + at);
    const auto sum = hn::Add(hn::Mul(x, x), hn::Mul(y, y));  // Fused, it would not be symmetric.
    const auto is_regular =
        hn::Or(hn::And(hn::Gt(sum, hn::Set(d, Limits::min() / Limits::epsilon())),
                       hn::Le(sum, hn::Set(d, Limits::max()))),
               hn::Eq(hn::Or(x, y), hn::Zero(d)));
    hn::StoreU(hn::Sqrt(sum), d, result + at);
    if (hn::AllTrue(d, is_regular)) continue;
    std::array<T, HWY_LANES(T)> stays;
    hn::StoreU(hn::IfThenElseZero(is_regular, hn::Set(d, 1)), d, stays.data());
    for (std::size_t lane = 0; lane < stays.size(); ++lane) {
      if (stays[lane] == 0) result[at + lane] = std::hypot(xs[at + lane], ys[at + lane]);
    }
  }
}

/// The names follow the x86-64 vector function ABI, such as _ZGVdN8vv_powf.
BlockStep vector_step(const Instruction& instruction, const SharedLibrary& library) {
  constexpr char kLevel = HWY_TARGET == HWY_SSE4 ? 'b' : (HWY_TARGET == HWY_AVX2 ? 'd' : 'e');
  const bool is_single = instruction.type == DType::float32;
  if (instruction.op == Op::hypot) return {is_single ? hypot_of<float> : hypot_of<double>};
  const bool is_binary = instruction.arity == 2;
  const std::string symbol =
      fmt::format("_ZGV{}N{}{}_{}{}", kLevel, HWY_LANES(std::uint8_t) / size_of(instruction.type),
                  is_binary ? "vv" : "v", name_of(instruction.op), is_single ? "f" : "");
  const void* address = library.find(symbol.c_str());
  if (address == nullptr) return {};
  if (is_single) {
    return {is_binary ? call_on_vectors<float, true> : call_on_vectors<float, false>, address};
  }
  return {is_binary ? call_on_vectors<double, true> : call_on_vectors<double, false>, address};
}

#else

BlockStep vector_step(const Instruction& /*instruction*/, const SharedLibrary& /*library*/) {
  return {};
}

#endif

}  // namespace
}  // namespace inspan::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan::lazy {
namespace {

template <class T, class... Operands>
BlockStep scalar_step(T (*function)(Operands...)) {
  const auto loop = [](const Block& block) {
    const auto call = reinterpret_cast<T (*)(Operands...)>(const_cast<void*>(block.table));
    const auto* x = static_cast<const T*>(block.operands[0]);
    [[maybe_unused]] const auto* y = static_cast<const T*>(block.operands[1]);
    for (std::size_t at = 0; at < block.count; ++at) {
      if constexpr (sizeof...(Operands) == 2) {
        static_cast<T*>(block.result)[at] = call(x[at], y[at]);
      } else {
        static_cast<T*>(block.result)[at] = call(x[at]);
      }
    }
  };
  return {loop, reinterpret_cast<const void*>(function)};
}

std::optional<SharedLibrary> open_vector_library() {
  try {
    return SharedLibrary({"libmvec.so.1"});
  } catch (const Error&) {
    return std::nullopt;  // Not every C library has one.
  }
}

/// The plain lgamma writes its sign to a global.
template <class T>
T lgamma_of_any_thread(T x) {
  int sign = 0;
  return static_cast<T>(lgamma_r(x, &sign));
}

}  // namespace

BlockStep library_step(const Instruction& instruction, SimdTarget target) {
  if (BlockFunction* own = target == SimdTarget::avx512 ? avx512_function(instruction) : nullptr)
    return {own};
  static const std::optional<SharedLibrary> library = open_vector_library();
  if (library) {
    const BlockStep step = INSPAN_SIMD_TABLE(vector_step)[target](instruction, *library);
    if (step.function != nullptr) return step;
  }
  const bool is_single = instruction.type == DType::float32;
  if (instruction.op == Op::lgamma) {
    return is_single ? scalar_step(lgamma_of_any_thread<float>)
                     : scalar_step(lgamma_of_any_thread<double>);
  }
  switch (instruction.op) {
#define INSPAN_CASE(name, ...)                \
  case Op::name:                              \
    return is_single ? scalar_step(::name##f) \
                     : scalar_step(static_cast<double (*)(__VA_ARGS__)>(::name));
#define INSPAN_UNARY(name) INSPAN_CASE(name, double)
#define INSPAN_BINARY(name) INSPAN_CASE(name, double, double)
    INSPAN_LIBRARY_UNARY(INSPAN_UNARY)
    INSPAN_LIBRARY_BINARY(INSPAN_BINARY)
    default:
      return {};
  }
}

}  // namespace inspan::lazy
#endif
