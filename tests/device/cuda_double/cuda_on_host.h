#pragma once

// Put before a kernel's text, so that the host's compiler takes it as CUDA C.

// NOLINTBEGIN: CUDA's own names.
#include <math.h>

#include "thread_place.h"

extern "C" {
const cuda_double::ThreadPlace* thread_place;

#define UNCOUNTED __attribute__((no_sanitize_coverage))
UNCOUNTED __attribute__((visibility("hidden"))) void __sanitizer_cov_trace_pc() {
  if (thread_place != nullptr && thread_place->steps != nullptr)
    ++thread_place->steps[thread_place->thread.x];
}
}

#define __CUDACC__
#define __global__
#define __device__
#define __shared__ static
#define threadIdx thread_place->thread
#define blockIdx thread_place->group
#define blockDim thread_place->group_size
#define __syncthreads thread_place->barrier
#define __float2int_rn(value) (int)lrintf(value)
#define __int_as_float(bits) __builtin_bit_cast(float, (int)(bits))
#define __longlong_as_double(bits) __builtin_bit_cast(double, (long long)(bits))
#define __float_as_int(value) __builtin_bit_cast(int, (float)(value))
#define __double_as_longlong(value) __builtin_bit_cast(long long, (double)(value))
#define __align__(bytes) alignas(bytes)
#define __syncwarp thread_place->barrier
#define __popc(bits) __builtin_popcount(bits)
#define __clz(bits) ((bits) == 0 ? 32 : __builtin_clz(bits))
#define __ballot_sync(mask, condition) lanes_with(condition)
#define __shfl_sync(mask, word, lane) words_of_subgroup(word)[(lane) % 32]
#define sinpi(turns) sinl(M_PIl*(turns))
#define cospi(turns) cosl(M_PIl*(turns))

/// All of a group's threads come here together, as the dialect has it. The tables take turns, so
/// that one barrier is enough.
UNCOUNTED inline const unsigned* words_of_subgroup(unsigned own) {
  static unsigned words[2][1024];
  static bool turn;
  if (threadIdx.x == 0) turn = !turn;
  unsigned* table = words[turn];
  table[threadIdx.x] = own;
  __syncwarp();
  return table + threadIdx.x / 32 * 32;
}

UNCOUNTED inline unsigned lanes_with(bool condition) {
  const unsigned* words = words_of_subgroup(condition);
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < 32; ++lane) lanes |= words[lane] << lane;
  return lanes;
}

/// Threads change only at a barrier.
#define ATOMIC(name, result, ...)              \
  template <class T>                           \
  T name(T* address, ##__VA_ARGS__, T value) { \
    const T before = *address;                 \
    *address = result;                         \
    return before;                             \
  }
ATOMIC(atomicAdd, before + value)
ATOMIC(atomicMin, value < before ? value : before)
ATOMIC(atomicMax, value > before ? value : before)
ATOMIC(atomicOr, before | value)
ATOMIC(atomicAnd, before& value)
ATOMIC(atomicExch, value)
ATOMIC(atomicCAS, before == expected ? value : before, T expected)
#undef ATOMIC

/// A letter for each parameter: 'p' for a pointer, else its size as a digit.
template <class T>
constexpr char kLetter = '0' + sizeof(T);
template <class T>
constexpr char kLetter<T*> = 'p';

template <class... Parameters>
const char* letters_of(void (*)(Parameters...)) {
  static const char letters[] = {kLetter<Parameters>..., '\0'};
  return letters;
}

/// Each word begins with one argument's bytes.
template <class... Parameters>
void call_with(void (*kernel)(Parameters...), const long long* words) {
  struct Call {
    Call(void (*function)(Parameters...), Parameters... arguments) { function(arguments...); }
  };
  Call{kernel, *reinterpret_cast<const Parameters*>(words++)...};  // Braces keep the order.
}

#define EXPORT_KERNEL(name)                             \
  extern "C" const char* letters_of_##name() {          \
    return letters_of(name);                            \
  }                                                     \
  extern "C" void call_##name(const long long* words) { \
    call_with(name, words);                             \
  }
// NOLINTEND
