#include "array/cpu/jit.h"

#include <algorithm>
#include <bit>

#include "array/cpu/block.h"
#include "core/elements.h"
#include "core/text.h"

#ifdef __x86_64__
#include "array/cpu/vector_assembler.h"
#endif

namespace inspan::lazy {

bool jit_is_wanted(SimdTarget target) {
  return target >= SimdTarget::avx2 && environment("INSPAN_JIT") != "0";
}

bool jit_prefetches(const Kernel& kernel) {
  return element_count(kernel.space) >= kMebibyte;
}

#ifdef __x86_64__

std::size_t jit_lane_bytes(const Instruction& instruction, SimdTarget target) {
  if (!VectorAssembler::has_code_for(instruction, target)) return 0;
  return std::max(size_of(real_type(instruction.type)),
                  size_of(real_type(instruction.operand_type)));
}

namespace {

using namespace Xbyak::util;

// The arguments of a JitLoop under the System V ABI, then the loop's own.
const Xbyak::Reg64 kPlaces = rdi;
const Xbyak::Reg64 kScalars = rsi;
const Xbyak::Reg64 kCount = rdx;
const Xbyak::Reg8 kDelivery = cl;
const Xbyak::Reg64 kPosition = r8;
const Xbyak::Reg64 kDoubledPosition = rax;  // Set before each use.
const std::array kAddresses = {r9, r10, r11};

constexpr int kInMemory = -1;
/// Shared among a kernel's inputs. Further ahead, they push each other out of the first cache.
constexpr std::size_t kPrefetchBytes = 12288;
/// Hides the latency of a chain of dependent instructions.
constexpr std::size_t kMaxVectorsInFlight = 8;

class LoopWriter {
 public:
  LoopWriter(VectorAssembler& out, const Kernel& kernel, const JitRun& run,
             const std::vector<bool>& is_stored)
      : out_(out),
        kernel_(kernel),
        values_(run.values),
        is_stored_(is_stored),
        lane_bytes_(std::max<std::size_t>(run.lane_bytes, 4)),
        lanes_(out.vector_bytes() / lane_bytes_),
        slot_of_(kernel.code.size(), kInMemory) {
    const std::size_t slots = assign_slots();
    copies_ = std::min({kMaxVectorsInFlight, kBlockPadding / lanes_,
                        std::bit_floor(out.value_registers() / slots)});
    first_held_ = out.has_avx512() ? out.value_registers() : out.value_registers() - 4;
    holds_lanes_ = can_add() && slots * copies_ <= first_held_;
  }

  [[nodiscard]] bool can_add() const {
    return static_cast<Value>(values_.back()) == kernel_.result &&
           is_float(kernel_.result_type()) && copies_ * lanes_ >= ReduceSettings::kLanes;
  }

  void write() {
    out_.set_lane_bytes(lane_bytes_);
    Xbyak::Label again;
    move_lanes(true);
    out_.xor_(kPosition, kPosition);
    out_.align(16);
    out_.L(again);
    for (const std::size_t value : values_) {
      compute(value);
      if (is_stored_[value] && kernel_.code[value].op != Op::complex) store(value);
    }
    out_.add(kPosition, static_cast<std::uint32_t>(copies_ * lanes_));
    out_.cmp(kPosition, kCount);
    out_.jb(again, Xbyak::CodeGenerator::T_NEAR);
    move_lanes(false);
    out_.vzeroupper();
    out_.ret();
  }

 private:
  /// A slot is a register for each vector in flight. Gives how many there are.
  std::size_t assign_slots() {
    std::vector<std::size_t> last_use(kernel_.code.size());
    for (const std::size_t value : values_) {
      const Instruction& instruction = kernel_.code[value];
      last_use[value] = value;
      for (std::size_t at = 0; at < instruction.arity; ++at)
        last_use[instruction.operand(at)] = value;
    }
    unsigned taken = 0;
    int highest = 0;
    for (const std::size_t value : values_) {
      const Instruction& instruction = kernel_.code[value];
      for (std::size_t at = 0; at < instruction.arity; ++at) {
        const std::size_t operand = instruction.operand(at);
        if (slot_of_[operand] != kInMemory && last_use[operand] == value) {
          taken &= ~(1U << slot_of_[operand]);
        }
      }
      slot_of_[value] = std::countr_one(taken);
      highest = std::max(highest, slot_of_[value]);
      if (last_use[value] != value) taken |= 1U << slot_of_[value];
    }
    return static_cast<std::size_t>(highest) + 1;
  }

  [[nodiscard]] Xbyak::Ymm register_of(std::size_t value, std::size_t copy) const {
    return out_.vector(static_cast<std::size_t>(slot_of_[value]) * copies_ + copy);
  }

  /// An address is scaled by at most 8.
  static Xbyak::RegExp first_of(const Xbyak::Reg64& place, std::size_t bytes) {
    return bytes > 8 ? place + kDoubledPosition * 8 : place + kPosition * static_cast<int>(bytes);
  }

  [[nodiscard]] Xbyak::Address address_of(std::size_t value, const Xbyak::Reg64& place,
                                          std::size_t copy, std::size_t half = 0) const {
    const std::size_t bytes = size_of(kernel_.code[value].type);
    return ptr[first_of(place, bytes) + copy * lanes_ * bytes + half * out_.vector_bytes()];
  }

  /// Keeps memory busy across the ends of pages and of blocks.
  void prefetch(std::size_t value, const Xbyak::Reg64& place) {
    if (kernel_.code[value].op != Op::load || std::ranges::count(prefetched_, value) > 0) return;
    prefetched_.push_back(value);
    const std::size_t bytes = size_of(kernel_.code[value].type);
    const auto loads = std::ranges::count(kernel_.code, Op::load, &Instruction::op);
    const std::size_t ahead =
        kPrefetchBytes / static_cast<std::size_t>(std::clamp<std::ptrdiff_t>(loads, 2, 8));
    for (std::size_t line = 0; line < copies_ * lanes_ * bytes; line += 64) {
      out_.prefetcht0(ptr[first_of(place, bytes) + (ahead + line)]);
    }
  }

  void compute(std::size_t value) {
    const Instruction& instruction = kernel_.code[value];
    if (is_complex(instruction.operand_type)) return take_parts(value);
    if (is_complex(instruction.type)) point_at_complex(value, kAddresses[2]);
    std::array<Xbyak::Ymm, 3> operands;
    for (std::size_t at = 0; at < instruction.arity; ++at) {
      const std::size_t operand = instruction.operand(at);
      operands[at] = out_.spare(at);
      if (kernel_.code[operand].is_scalar()) {
        out_.load(operands[at], ptr[kScalars + operand * kJitScalarBytes],
                  kernel_.code[operand].type);
      } else if (slot_of_[operand] == kInMemory) {
        out_.mov(kAddresses[at], ptr[kPlaces + operand * sizeof(void*)]);
        if (jit_prefetches(kernel_)) prefetch(operand, kAddresses[at]);
      }
    }
    for (std::size_t copy = 0; copy < copies_; ++copy) {
      for (std::size_t at = 0; at < instruction.arity; ++at) {
        const std::size_t operand = instruction.operand(at);
        if (slot_of_[operand] != kInMemory) {
          operands[at] = register_of(operand, copy);
        } else if (!kernel_.code[operand].is_scalar()) {
          out_.load(operands[at], address_of(operand, kAddresses[at], copy),
                    kernel_.code[operand].type);
        }
      }
      if (instruction.op != Op::complex) {
        out_.compute(instruction, register_of(value, copy), operands);
        continue;
      }
      for (std::size_t half = 0; half < 2; ++half) {
        out_.join_parts(out_.spare(2), operands[0], operands[1], half);
        out_.vmovups(address_of(value, kAddresses[2], copy, half), out_.spare(2));
      }
    }
  }

  void point_at_complex(std::size_t value, const Xbyak::Reg64& place) {
    out_.mov(place, ptr[kPlaces + value * sizeof(void*)]);
    out_.lea(kDoubledPosition, ptr[kPosition + kPosition]);
  }

  void take_parts(std::size_t value) {
    const Instruction& instruction = kernel_.code[value];
    const std::size_t operand = instruction.operand(0);
    point_at_complex(operand, kAddresses[0]);
    if (jit_prefetches(kernel_)) prefetch(operand, kAddresses[0]);
    const auto half = [&](std::size_t copy, std::size_t which) {
      return kernel_.code[operand].is_scalar() ? ptr[kScalars + operand * kJitScalarBytes]
                                               : address_of(operand, kAddresses[0], copy, which);
    };
    for (std::size_t copy = 0; copy < copies_; ++copy)
      out_.take_parts(register_of(value, copy), half(copy, 0), half(copy, 1),
                      instruction.op == Op::real);
  }

  void store(std::size_t value) {
    const DType type = kernel_.code[value].type;
    const Xbyak::Reg64& place = kAddresses[0];
    out_.mov(place, ptr[kPlaces + value * sizeof(void*)]);
    Xbyak::Label done;
    const auto on = [&](ResultMode delivery, const auto& write_it) {
      Xbyak::Label otherwise;
      out_.cmp(kDelivery, static_cast<std::uint32_t>(delivery));
      out_.jne(otherwise, Xbyak::CodeGenerator::T_NEAR);
      write_it();
      out_.jmp(done, Xbyak::CodeGenerator::T_NEAR);
      out_.L(otherwise);
    };
    if (static_cast<Value>(value) == kernel_.result && type != DType::boolean) {
      on(ResultMode::stream, [&] {
        for (std::size_t copy = 0; copy < copies_; ++copy) {
          out_.vmovntps(address_of(value, place, copy), register_of(value, copy));
        }
      });
      if (can_add()) on(ResultMode::add, [&] { add_to_lanes(value, place); });
    }
    for (std::size_t copy = 0; copy < copies_; ++copy) {
      out_.store(address_of(value, place, copy), register_of(value, copy), type);
    }
    out_.L(done);
  }

  [[nodiscard]] std::size_t doubles_a_vector() const {
    return out_.vector_bytes() / sizeof(double);
  }

  [[nodiscard]] Xbyak::Ymm held_lanes(std::size_t lane) const {
    return out_.vector(first_held_ + lane / doubles_a_vector());
  }

  /// Where registers are left, they hold a sum's lanes for the length of the loop.
  void move_lanes(bool is_in) {
    if (!holds_lanes_) return;
    Xbyak::Label done;
    out_.cmp(kDelivery, static_cast<std::uint32_t>(ResultMode::add));
    out_.jne(done);
    out_.mov(kAddresses[0], ptr[kPlaces + values_.back() * sizeof(void*)]);
    for (std::size_t lane = 0; lane < ReduceSettings::kLanes; lane += doubles_a_vector()) {
      const Xbyak::Address place = ptr[kAddresses[0] + lane * sizeof(double)];
      is_in ? out_.vmovups(held_lanes(lane), place) : out_.vmovups(place, held_lanes(lane));
    }
    out_.L(done);
  }

  /// A vector of the value's elements from `at` on, as float64.
  Xbyak::Ymm terms_of(std::size_t value, std::size_t at) {
    const Xbyak::Ymm own = register_of(value, at / lanes_);
    if (lane_bytes_ == 8) return own;
    const bool is_upper = at % lanes_ != 0;
    const int index = (is_upper ? out_.scratch() : own).getIdx();
    if (out_.has_avx512()) {
      if (is_upper) out_.vextractf32x8(Xbyak::Ymm(index), Xbyak::Zmm(own.getIdx()), 1);
      out_.vcvtps2pd(out_.scratch(), Xbyak::Ymm(index));
    } else {
      if (is_upper) out_.vextractf128(Xbyak::Xmm(index), own, 1);
      out_.vcvtps2pd(out_.scratch(), Xbyak::Xmm(index));
    }
    return out_.scratch();
  }

  /// Each lane takes its elements in their order.
  void add_to_lanes(std::size_t value, const Xbyak::Reg64& place) {
    for (std::size_t lane = 0; lane < ReduceSettings::kLanes; lane += doubles_a_vector()) {
      const Xbyak::Ymm sums = holds_lanes_ ? held_lanes(lane) : out_.spare(2);
      if (!holds_lanes_) out_.vmovups(sums, ptr[place + lane * sizeof(double)]);
      for (std::size_t at = lane; at < copies_ * lanes_; at += ReduceSettings::kLanes)
        out_.vaddpd(sums, sums, terms_of(value, at));
      if (!holds_lanes_) out_.vmovups(ptr[place + lane * sizeof(double)], sums);
    }
  }

  VectorAssembler& out_;
  const Kernel& kernel_;
  const std::vector<std::size_t>& values_;
  const std::vector<bool>& is_stored_;
  std::size_t lane_bytes_;
  std::size_t lanes_;
  std::vector<int> slot_of_;
  std::size_t copies_ = 1;
  std::size_t first_held_ = 0;  // The first register of a sum's lanes.
  bool holds_lanes_ = false;
  std::vector<std::size_t> prefetched_;
};

}  // namespace

JitCode compile_runs(const Kernel& kernel, std::span<const JitRun> runs,
                     const std::vector<bool>& is_stored, SimdTarget target) {
  constexpr std::size_t kMaxBytesAnInstruction = 1536;  // With its loads and stores, 8 times over.
  std::size_t bytes = 4096;
  for (const JitRun& run : runs) bytes += (run.values.size() + 1) * kMaxBytesAnInstruction;
  try {
    const auto out = std::make_shared<VectorAssembler>(bytes, target);
    JitCode code{out, {}};
    for (const JitRun& run : runs) {
      out->align(16);
      code.loops.push_back(out->getCurr<JitLoop*>());
      LoopWriter writer(*out, kernel, run, is_stored);
      writer.write();
      code.can_add = writer.can_add();
    }
    out->setProtectModeRE();  // Never writable and executable at once.
    return code;
  } catch (const Xbyak::Error& error) {
    if (error != Xbyak::ERR_CANT_PROTECT && error != Xbyak::ERR_CANT_ALLOC) throw;
    return {};
  }
}

#else

std::size_t jit_lane_bytes(const Instruction& /*instruction*/, SimdTarget /*target*/) {
  return 0;
}

JitCode compile_runs(const Kernel& /*kernel*/, std::span<const JitRun> /*runs*/,
                     const std::vector<bool>& /*is_stored*/, SimdTarget /*target*/) {
  return {};
}

#endif

}  // namespace inspan::lazy
