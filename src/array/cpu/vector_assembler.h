#pragma once

#include <xbyak/xbyak.h>

#include <array>
#include <cstddef>

#include "array/plan/kernel.h"
#include "core/system/simd.h"

namespace inspan::lazy {

/// The machine instructions for each of a kernel's, on one vector of AVX2 or of AVX-512. In a
/// register a boolean is a lane of ones or of zeros, and a narrow integer is widened to its lane.
/// It uses rax, k1 and `scratch` freely.
class VectorAssembler final : public Xbyak::CodeGenerator {
 public:
  VectorAssembler(std::size_t max_bytes, SimdTarget target);

  static bool has_code_for(const Instruction& instruction, SimdTarget target);

  [[nodiscard]] bool has_avx512() const { return has_avx512_; }
  [[nodiscard]] std::size_t vector_bytes() const { return has_avx512_ ? 64 : 32; }
  /// Those from 0 up are for values, and with AVX-512 two more follow for a sum's lanes.
  [[nodiscard]] std::size_t value_registers() const { return has_avx512_ ? 24 : 12; }
  [[nodiscard]] Xbyak::Ymm vector(std::size_t number) const {
    const auto index = static_cast<int>(number);
    return has_avx512_ ? Xbyak::Ymm(index, Xbyak::Operand::ZMM, 512) : Xbyak::Ymm(index);
  }
  /// For up to three operands that are not in a register of their own.
  [[nodiscard]] Xbyak::Ymm spare(std::size_t which) const {
    return vector((has_avx512_ ? 28 : 12) + which);
  }
  [[nodiscard]] Xbyak::Ymm scratch() const { return spare(3); }

  void set_lane_bytes(std::size_t bytes) { is_wide_ = bytes == 8; }
  void load(const Xbyak::Ymm& to, const Xbyak::Address& from, DType type);
  void store(const Xbyak::Address& to, const Xbyak::Ymm& from, DType type);
  /// The real or the imaginary parts of the complex numbers in two vectors of memory.
  void take_parts(const Xbyak::Ymm& to, const Xbyak::Address& low, const Xbyak::Address& high,
                  bool are_real);
  /// One of the two vectors that hold the complex numbers of these parts.
  void join_parts(const Xbyak::Ymm& to, const Xbyak::Ymm& real, const Xbyak::Ymm& imag,
                  std::size_t half);
  /// `result` may be one of the operands.
  void compute(const Instruction& instruction, const Xbyak::Ymm& result,
               const std::array<Xbyak::Ymm, 3>& operands);

 private:
  using Ymm = Xbyak::Ymm;

  void cast(DType from, DType to, const Ymm& result, const Ymm& x);
  void compute_float(Op op, const Ymm& result, const std::array<Ymm, 3>& operands);
  void compute_integer(Op op, const Ymm& result, const Ymm& x, const Ymm& y);
  /// `absolute`, `multiply` and `shift_right`, which AVX2 has only for 32 bits.
  void compose_int64(Op op, const Ymm& result, const Ymm& x, const Ymm& y);
  void compare(const Ymm& result, const Ymm& x, const Ymm& y, std::uint8_t predicate);
  void integers_equal(const Ymm& result, const Ymm& x, const Ymm& y);
  void integers_greater(const Ymm& result, const Ymm& x, const Ymm& y);
  void invert(const Ymm& mask);
  void expand_k1(const Ymm& mask);
  void blend(const Ymm& result, const Ymm& when_false, const Ymm& when_true, const Ymm& mask);
  /// For which of the two lane sizes is in use.
  [[nodiscard]] Xbyak::Address sign_bits() { return ptr[rip + sign_bits_[is_wide_ ? 1 : 0]]; }
  [[nodiscard]] Xbyak::Address other_bits() { return ptr[rip + other_bits_[is_wide_ ? 1 : 0]]; }

  bool has_avx512_;
  bool is_wide_ = false;
  Xbyak::Label zeros_;
  Xbyak::Label ones_;
  Xbyak::Label low_half_bias_;
  Xbyak::Label high_half_bias_;
  Xbyak::Label both_biases_;
  std::array<Xbyak::Label, 2> sign_bits_;
  std::array<Xbyak::Label, 2> other_bits_;
  // For AVX-512, by the lane size: the even lanes of two vectors, the odd, and each half woven.
  std::array<std::array<Xbyak::Label, 4>, 2> orders_;
};

}  // namespace inspan::lazy
