#ifdef __x86_64__

#include "array/cpu/vector_assembler.h"

#include <bit>
#include <utility>

namespace inspan::lazy {
namespace {

// The predicates of vcmpps, and the modes of vroundps with its exception masked.
constexpr std::uint8_t kEqual = 0;
constexpr std::uint8_t kLess = 1;
constexpr std::uint8_t kLessOrEqual = 2;
constexpr std::uint8_t kUnordered = 3;
constexpr std::uint8_t kNotEqual = 4;

std::uint8_t rounding_mode(Op op) {
  if (op == Op::rint) return 8;
  if (op == Op::floor) return 9;
  return op == Op::ceil ? 10 : 11;
}

bool has_cast(DType from, DType to, bool has_avx512) {
  if (!is_basic(to) || to == DType::uint8) return false;
  if (!is_basic(from)) return is_integer(from) && to == DType::int32 && size_of(from) < 4;
  if (to == DType::boolean || size_of(from) == 1) return true;
  return size_of(from) == size_of(to) && (size_of(to) == 4 || has_avx512 || is_float(to));
}

}  // namespace

VectorAssembler::VectorAssembler(std::size_t max_bytes, SimdTarget target)
    : CodeGenerator(max_bytes, Xbyak::DontSetProtectRWE),
      has_avx512_(target == SimdTarget::avx512) {
  const auto vector_of = [&](Xbyak::Label& label, std::uint64_t bits) {
    L(label);
    for (int lane = 0; lane < 8; ++lane) dq(bits);
  };
  vector_of(zeros_, 0);
  vector_of(ones_, ~std::uint64_t{0});
  vector_of(sign_bits_[0], 0x8000000080000000);
  vector_of(sign_bits_[1], 0x8000000000000000);
  vector_of(other_bits_[0], 0x7FFFFFFF7FFFFFFF);
  vector_of(other_bits_[1], 0x7FFFFFFFFFFFFFFF);
  vector_of(low_half_bias_, std::bit_cast<std::uint64_t>(0x1p52));
  vector_of(high_half_bias_, std::bit_cast<std::uint64_t>(0x1p84 + 0x1p63));
  vector_of(both_biases_, std::bit_cast<std::uint64_t>(0x1p84 + 0x1p63 + 0x1p52));
  for (const std::uint32_t lanes : {16U, 8U}) {
    for (std::uint32_t order = 0; order < 4; ++order) {
      L(orders_[lanes == 8 ? 1 : 0][order]);
      for (std::uint32_t lane = 0; lane < lanes; ++lane) {
        const std::uint32_t source =
            order < 2 ? 2 * lane + order : lane % 2 * lanes + lane / 2 + (order - 2) * lanes / 2;
        lanes == 8 ? dq(source) : dd(source);
      }
    }
  }
}

bool VectorAssembler::has_code_for(const Instruction& instruction, SimdTarget target) {
  const DType type = instruction.operand_type;
  if (instruction.op == Op::cast)
    return has_cast(type, instruction.type, target == SimdTarget::avx512);
  if (instruction.op >= Op::complex && instruction.op <= Op::imag) return true;
  for (const DType each : {type, instruction.type}) {
    if (each == DType::uint8 || !is_basic(each)) return false;
  }
  switch (instruction.op) {
    case Op::where:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::equal:
    case Op::not_equal:
    case Op::negative:
    case Op::add:
    case Op::subtract:
    case Op::divide:
    case Op::sqrt:
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::rint:
    case Op::copysign:
    case Op::fma:
    case Op::absolute:
    case Op::multiply:
    case Op::shift_left:
    case Op::shift_right:
      return true;
    case Op::less:
    case Op::less_equal:
    case Op::minimum:
    case Op::maximum:
      return type != DType::boolean;
    default:
      return false;
  }
}

// Picks the instruction for the lanes in use.
#define INSPAN_BY_LANES(narrow, wide, ...) (is_wide_ ? wide(__VA_ARGS__) : narrow(__VA_ARGS__))

void VectorAssembler::load(const Ymm& to, const Xbyak::Address& from, DType type) {
  if (size_of(type) >= 4) return vmovups(to, from);
  if (type == DType::int16) return vpmovsxwd(to, from);
  if (type == DType::uint16) return vpmovzxwd(to, from);
  if (type == DType::int8) return vpmovsxbd(to, from);
  INSPAN_BY_LANES(vpmovzxbd, vpmovzxbq, to, from);
  if (type != DType::boolean) return;
  if (!has_avx512_) return INSPAN_BY_LANES(vpcmpgtd, vpcmpgtq, to, to, ptr[rip + zeros_]);
  INSPAN_BY_LANES(vptestmd, vptestmq, k1, to, to);
  expand_k1(to);
}

void VectorAssembler::store(const Xbyak::Address& to, const Ymm& from, DType type) {
  if (type != DType::boolean) {
    vmovups(to, from);
  } else if (has_avx512_) {
    const Xbyak::Xmm bytes(scratch().getIdx());
    INSPAN_BY_LANES(vpmovdb, vpmovqb, bytes, from);
    vpabsb(bytes, bytes);
    is_wide_ ? vmovq(to, bytes) : vmovups(to, bytes);
  } else if (is_wide_) {
    vmovmskpd(eax, from);
    imul(eax, eax, 0x00204081);  // Copies the four bits to each byte, a place lower each time.
    and_(eax, 0x01010101);
    mov(to, eax);
  } else {
    vextracti128(xmm15, from, 1);
    vpackssdw(xmm15, Xbyak::Xmm(from.getIdx()), xmm15);
    vpacksswb(xmm15, xmm15, xmm15);
    vpabsb(xmm15, xmm15);
    vmovq(to, xmm15);
  }
}

void VectorAssembler::take_parts(const Ymm& to, const Xbyak::Address& low,
                                 const Xbyak::Address& high, bool are_real) {
  if (has_avx512_) {
    vmovups(scratch(), low);
    vmovups(to, ptr[rip + orders_[is_wide_ ? 1 : 0][are_real ? 0 : 1]]);
    return INSPAN_BY_LANES(vpermi2ps, vpermi2pd, to, scratch(), high);
  }
  // Loads cross the halves of a register for less than a shuffle does.
  for (const auto& [both, offset] : {std::pair{to, 0U}, {scratch(), 16U}}) {
    vmovups(Xbyak::Xmm(both.getIdx()), ptr[low.getRegExp() + offset]);
    vinsertf128(both, both, ptr[high.getRegExp() + offset], 1);
  }
  is_wide_ ? vshufpd(to, to, scratch(), are_real ? 0 : 0xF)
           : vshufps(to, to, scratch(), are_real ? 0x88 : 0xDD);
}

void VectorAssembler::join_parts(const Ymm& to, const Ymm& real, const Ymm& imag,
                                 std::size_t half) {
  if (has_avx512_) {
    vmovups(to, ptr[rip + orders_[is_wide_ ? 1 : 0][2 + half]]);
    return INSPAN_BY_LANES(vpermi2ps, vpermi2pd, to, real, imag);
  }
  INSPAN_BY_LANES(vunpcklps, vunpcklpd, to, real, imag);
  INSPAN_BY_LANES(vunpckhps, vunpckhpd, scratch(), real, imag);
  vperm2f128(to, to, scratch(), half == 0 ? 0x20 : 0x31);
}

void VectorAssembler::expand_k1(const Ymm& mask) {
  INSPAN_BY_LANES(vpmovm2d, vpmovm2q, mask, k1);
}

void VectorAssembler::compare(const Ymm& result, const Ymm& x, const Ymm& y,
                              std::uint8_t predicate) {
  if (!has_avx512_) return INSPAN_BY_LANES(vcmpps, vcmppd, result, x, y, predicate);
  INSPAN_BY_LANES(vcmpps, vcmppd, k1, x, y, predicate);
  expand_k1(result);
}

void VectorAssembler::integers_equal(const Ymm& result, const Ymm& x, const Ymm& y) {
  if (!has_avx512_) return INSPAN_BY_LANES(vpcmpeqd, vpcmpeqq, result, x, y);
  INSPAN_BY_LANES(vpcmpeqd, vpcmpeqq, k1, x, y);
  expand_k1(result);
}

void VectorAssembler::integers_greater(const Ymm& result, const Ymm& x, const Ymm& y) {
  if (!has_avx512_) return INSPAN_BY_LANES(vpcmpgtd, vpcmpgtq, result, x, y);
  INSPAN_BY_LANES(vpcmpgtd, vpcmpgtq, k1, x, y);
  expand_k1(result);
}

void VectorAssembler::blend(const Ymm& result, const Ymm& when_false, const Ymm& when_true,
                            const Ymm& mask) {
  if (!has_avx512_) return vblendvps(result, when_false, when_true, mask);
  constexpr std::uint8_t kFirstChooses = 0xCA;
  vmovaps(scratch(), mask);
  vpternlogd(scratch(), when_true, when_false, kFirstChooses);
  vmovaps(result, scratch());
}

void VectorAssembler::invert(const Ymm& mask) {
  vxorps(mask, mask, ptr[rip + ones_]);
}

void VectorAssembler::compute(const Instruction& instruction, const Ymm& result,
                              const std::array<Ymm, 3>& operands) {
  if (instruction.op == Op::cast) {
    cast(instruction.operand_type, instruction.type, result, operands[0]);
  } else if (instruction.op == Op::where) {
    blend(result, operands[2], operands[1], operands[0]);
  } else if (is_float(instruction.operand_type)) {
    compute_float(instruction.op, result, operands);
  } else {
    compute_integer(instruction.op, result, operands[0], operands[1]);
  }
}

void VectorAssembler::cast(DType from, DType to, const Ymm& result, const Ymm& x) {
  if (to == DType::boolean) {
    vxorps(scratch(), scratch(), scratch());
    if (is_float(from)) {
      compare(result, x, scratch(), kNotEqual);
    } else {
      integers_equal(result, x, scratch());
      invert(result);
    }
    return;
  }
  if (is_float(from)) return INSPAN_BY_LANES(vcvttps2dq, vcvttpd2qq, result, x);
  if (from == DType::int64 && has_avx512_) return vcvtqq2pd(result, x);
  if (from == DType::int64) {
    // Each half becomes the last bits of a float64. Only their sum is rounded.
    vpblendd(scratch(), x, ptr[rip + low_half_bias_], 0xAA);
    vpsrlq(result, x, 32);
    vpxor(result, result, ptr[rip + high_half_bias_]);
    vsubpd(result, result, ptr[rip + both_biases_]);
    return vaddpd(result, result, scratch());
  }
  // What is left is an integer that fits 32 bits.
  if (from == DType::boolean) {
    INSPAN_BY_LANES(vpsrld, vpsrlq, result, x, is_wide_ ? 63 : 31);
  } else {
    vmovaps(result, x);
  }
  if (to == DType::float32) vcvtdq2ps(result, result);
  if (to == DType::float64 && has_avx512_) {
    vcvtqq2pd(result, result);
  } else if (to == DType::float64) {
    vextracti128(xmm15, result, 1);
    vshufps(xmm15, Xbyak::Xmm(result.getIdx()), xmm15, 0x88);
    vcvtdq2pd(result, xmm15);
  }
}

void VectorAssembler::compute_float(Op op, const Ymm& result, const std::array<Ymm, 3>& operands) {
  const auto& [x, y, z] = operands;
  switch (op) {
    case Op::negative:
      return vxorps(result, x, sign_bits());
    case Op::absolute:
      return vandps(result, x, other_bits());
    case Op::add:
      return INSPAN_BY_LANES(vaddps, vaddpd, result, x, y);
    case Op::subtract:
      return INSPAN_BY_LANES(vsubps, vsubpd, result, x, y);
    case Op::multiply:
      return INSPAN_BY_LANES(vmulps, vmulpd, result, x, y);
    case Op::divide:
      return INSPAN_BY_LANES(vdivps, vdivpd, result, x, y);
    case Op::sqrt:
      return INSPAN_BY_LANES(vsqrtps, vsqrtpd, result, x);
    case Op::equal:
      return compare(result, x, y, kEqual);
    case Op::not_equal:
      return compare(result, x, y, kNotEqual);
    case Op::less:
      return compare(result, x, y, kLess);
    case Op::less_equal:
      return compare(result, x, y, kLessOrEqual);
    case Op::minimum:
    case Op::maximum:
      // The instruction gives y if either is NaN.
      compare(scratch(), x, x, kUnordered);
      if (op == Op::minimum) INSPAN_BY_LANES(vminps, vminpd, spare(2), x, y);
      if (op == Op::maximum) INSPAN_BY_LANES(vmaxps, vmaxpd, spare(2), x, y);
      return blend(result, spare(2), x, scratch());
    case Op::copysign:
      vandps(scratch(), y, sign_bits());
      vandps(result, x, other_bits());
      return vorps(result, result, scratch());
    case Op::fma:
      vmovaps(scratch(), z);
      INSPAN_BY_LANES(vfmadd231ps, vfmadd231pd, scratch(), x, y);
      return vmovaps(result, scratch());
    default:
      if (has_avx512_)
        return INSPAN_BY_LANES(vrndscaleps, vrndscalepd, result, x, rounding_mode(op));
      return INSPAN_BY_LANES(vroundps, vroundpd, result, x, rounding_mode(op));
  }
}

void VectorAssembler::compose_int64(Op op, const Ymm& result, const Ymm& x, const Ymm& y) {
  if (op == Op::multiply) {
    vpsrlq(scratch(), x, 32);
    vpmuludq(scratch(), scratch(), y);
    vpsrlq(spare(2), y, 32);
    vpmuludq(spare(2), spare(2), x);
    vpaddq(scratch(), scratch(), spare(2));
    vpsllq(scratch(), scratch(), 32);
    vpmuludq(result, x, y);
    return vpaddq(result, result, scratch());
  }
  const Ymm signs = scratch();
  vpxor(signs, signs, signs);
  vpcmpgtq(signs, signs, x);
  vpxor(spare(2), x, signs);
  if (op == Op::absolute) return vpsubq(result, spare(2), signs);
  vpsrlvq(result, spare(2), y);
  vpxor(result, result, signs);
}

void VectorAssembler::compute_integer(Op op, const Ymm& result, const Ymm& x, const Ymm& y) {
  if (is_wide_ && !has_avx512_ &&
      (op == Op::absolute || op == Op::multiply || op == Op::shift_right))
    return compose_int64(op, result, x, y);
  switch (op) {
    case Op::negative:
      vxorps(scratch(), scratch(), scratch());
      return INSPAN_BY_LANES(vpsubd, vpsubq, result, scratch(), x);
    case Op::absolute:
      return INSPAN_BY_LANES(vpabsd, vpabsq, result, x);
    case Op::add:
      return INSPAN_BY_LANES(vpaddd, vpaddq, result, x, y);
    case Op::subtract:
      return INSPAN_BY_LANES(vpsubd, vpsubq, result, x, y);
    case Op::multiply:
      return INSPAN_BY_LANES(vpmulld, vpmullq, result, x, y);
    case Op::bit_and:
      return vandps(result, x, y);
    case Op::bit_or:
      return vorps(result, x, y);
    case Op::bit_xor:
      return vxorps(result, x, y);
    case Op::shift_left:
      return INSPAN_BY_LANES(vpsllvd, vpsllvq, result, x, y);
    case Op::shift_right:
      return INSPAN_BY_LANES(vpsravd, vpsravq, result, x, y);
    case Op::equal:
      return integers_equal(result, x, y);
    case Op::not_equal:
      integers_equal(result, x, y);
      return invert(result);
    case Op::less:
      return integers_greater(result, y, x);
    case Op::less_equal:
      integers_greater(result, x, y);
      return invert(result);
    default:  // minimum or maximum
      integers_greater(scratch(), x, y);
      return op == Op::minimum ? blend(result, x, y, scratch()) : blend(result, y, x, scratch());
  }
}

}  // namespace inspan::lazy

#endif
