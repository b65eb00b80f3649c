#ifdef __x86_64__

#include "array/cpu/avx2_assembler.h"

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

bool has_cast(DType from, DType to) {
  if (to == DType::uint8) return false;
  if (to == DType::boolean || size_of(from) == 1) return true;
  return size_of(from) == 4 && size_of(to) == 4;
}

}  // namespace

Avx2Assembler::Avx2Assembler(std::size_t max_bytes)
    : CodeGenerator(max_bytes, Xbyak::DontSetProtectRWE) {
  const auto vector_of = [&](Xbyak::Label& label, std::uint64_t bits) {
    L(label);
    for (int lane = 0; lane < 4; ++lane) dq(bits);
  };
  vector_of(zeros_, 0);
  vector_of(ones_, ~std::uint64_t{0});
  vector_of(sign_bits_[0], 0x8000000080000000);
  vector_of(sign_bits_[1], 0x8000000000000000);
  vector_of(other_bits_[0], 0x7FFFFFFF7FFFFFFF);
  vector_of(other_bits_[1], 0x7FFFFFFFFFFFFFFF);
}

bool Avx2Assembler::has_code_for(const Instruction& instruction) {
  const DType type = instruction.operand_type;
  if (instruction.op == Op::cast) return has_cast(type, instruction.type);
  if (instruction.type == DType::uint8 || type == DType::uint8) return false;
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
    case Op::shift_left:
      return true;
    case Op::less:
    case Op::less_equal:
    case Op::minimum:
    case Op::maximum:
      return type != DType::boolean;
    case Op::absolute:
    case Op::multiply:
    case Op::shift_right:
      return type != DType::int64;
    default:
      return false;
  }
}

// Picks the instruction for the lanes in use.
#define INSPAN_BY_LANES(narrow, wide, ...) (is_wide_ ? wide(__VA_ARGS__) : narrow(__VA_ARGS__))

void Avx2Assembler::load(const Ymm& to, const Xbyak::Address& from, DType type) {
  if (size_of(type) > 1) {
    vmovups(to, from);
    return;
  }
  INSPAN_BY_LANES(vpmovzxbd, vpmovzxbq, to, from);
  if (type == DType::boolean) INSPAN_BY_LANES(vpcmpgtd, vpcmpgtq, to, to, ptr[rip + zeros_]);
}

void Avx2Assembler::store(const Xbyak::Address& to, const Ymm& from, DType type) {
  if (type != DType::boolean) {
    vmovups(to, from);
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

void Avx2Assembler::compare(const Ymm& result, const Ymm& x, const Ymm& y, std::uint8_t predicate) {
  INSPAN_BY_LANES(vcmpps, vcmppd, result, x, y, predicate);
}

void Avx2Assembler::integers_equal(const Ymm& result, const Ymm& x, const Ymm& y) {
  INSPAN_BY_LANES(vpcmpeqd, vpcmpeqq, result, x, y);
}

void Avx2Assembler::integers_greater(const Ymm& result, const Ymm& x, const Ymm& y) {
  INSPAN_BY_LANES(vpcmpgtd, vpcmpgtq, result, x, y);
}

void Avx2Assembler::invert(const Ymm& mask) {
  vpxor(mask, mask, ptr[rip + ones_]);
}

void Avx2Assembler::compute(const Instruction& instruction, const Ymm& result,
                            const std::array<Ymm, 3>& operands) {
  if (instruction.op == Op::cast) {
    cast(instruction.operand_type, instruction.type, result, operands[0]);
  } else if (instruction.op == Op::where) {
    vblendvps(result, operands[2], operands[1], operands[0]);
  } else if (is_float(instruction.operand_type)) {
    compute_float(instruction.op, result, operands);
  } else {
    compute_integer(instruction.op, result, operands[0], operands[1]);
  }
}

void Avx2Assembler::cast(DType from, DType to, const Ymm& result, const Ymm& x) {
  if (to == DType::boolean) {
    vpxor(ymm15, ymm15, ymm15);
    if (is_float(from)) {
      compare(result, x, ymm15, kNotEqual);
    } else {
      integers_equal(result, x, ymm15);
      invert(result);
    }
    return;
  }
  if (from == DType::float32) {
    vcvttps2dq(result, x);
    return;
  }
  // What is left is an integer that fits 32 bits.
  if (from == DType::boolean) {
    INSPAN_BY_LANES(vpsrld, vpsrlq, result, x, is_wide_ ? 63 : 31);
  } else {
    vmovaps(result, x);
  }
  if (to == DType::float32) vcvtdq2ps(result, result);
  if (to == DType::float64) {
    vextracti128(xmm15, result, 1);
    vshufps(xmm15, Xbyak::Xmm(result.getIdx()), xmm15, 0x88);
    vcvtdq2pd(result, xmm15);
  }
}

void Avx2Assembler::compute_float(Op op, const Ymm& result, const std::array<Ymm, 3>& operands) {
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
      compare(ymm15, x, x, kUnordered);
      if (op == Op::minimum) INSPAN_BY_LANES(vminps, vminpd, spare(2), x, y);
      if (op == Op::maximum) INSPAN_BY_LANES(vmaxps, vmaxpd, spare(2), x, y);
      return vblendvps(result, spare(2), x, ymm15);
    case Op::copysign:
      vandps(ymm15, y, sign_bits());
      vandps(result, x, other_bits());
      return vorps(result, result, ymm15);
    case Op::fma:
      vmovaps(ymm15, z);
      INSPAN_BY_LANES(vfmadd231ps, vfmadd231pd, ymm15, x, y);
      return vmovaps(result, ymm15);
    default:
      return INSPAN_BY_LANES(vroundps, vroundpd, result, x, rounding_mode(op));
  }
}

void Avx2Assembler::compute_integer(Op op, const Ymm& result, const Ymm& x, const Ymm& y) {
  switch (op) {
    case Op::negative:
      vpxor(ymm15, ymm15, ymm15);
      return INSPAN_BY_LANES(vpsubd, vpsubq, result, ymm15, x);
    case Op::absolute:
      return vpabsd(result, x);
    case Op::add:
      return INSPAN_BY_LANES(vpaddd, vpaddq, result, x, y);
    case Op::subtract:
      return INSPAN_BY_LANES(vpsubd, vpsubq, result, x, y);
    case Op::multiply:
      return vpmulld(result, x, y);
    case Op::bit_and:
      return vpand(result, x, y);
    case Op::bit_or:
      return vpor(result, x, y);
    case Op::bit_xor:
      return vpxor(result, x, y);
    case Op::shift_left:
      return INSPAN_BY_LANES(vpsllvd, vpsllvq, result, x, y);
    case Op::shift_right:
      return vpsravd(result, x, y);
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
      integers_greater(ymm15, x, y);
      return op == Op::minimum ? vblendvps(result, x, y, ymm15) : vblendvps(result, y, x, ymm15);
  }
}

}  // namespace inspan::lazy

#endif
