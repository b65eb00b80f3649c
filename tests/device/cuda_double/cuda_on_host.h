#pragma once

// Put before a kernel's text, so that the host's compiler takes it as CUDA C.

// NOLINTBEGIN: CUDA's own names.
#include <math.h>

#include "thread_place.h"

extern "C" {
const cuda_double::ThreadPlace* thread_place;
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
#define atomicAdd(address, value) __atomic_fetch_add(address, value, __ATOMIC_RELAXED)

/// Threads change only at a barrier.
template <class T>
T atomicMin(T* address, T value) {
  const T before = *address;
  if (value < before) *address = value;
  return before;
}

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
