// Turns inspan's kernel dialect into CUDA C or OpenCL C. docs/kernels.md describes the dialect.

#ifdef __CUDACC__

typedef unsigned char u8;
typedef int i32;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;

#define KERNEL extern "C" __global__ void
#define FUNCTION static __device__ inline
#define GLOBAL
#define RESTRICT __restrict__
#define GROUP_MEMORY __shared__
#define GROUP_BARRIER() __syncthreads()
#define LOCAL_ID ((u32)threadIdx.x)
#define GROUP_ID ((u32)blockIdx.x)
#define GROUP_SIZE ((u32)blockDim.x)
#define ATOMIC_ADD(address, value) atomicAdd(address, value)
#define ATOMIC_MIN(address, value) atomicMin(address, value)
#define ROUND_TO_I32(value) __float2int_rn(value)
#define F32_OF_BITS(bits) __int_as_float(bits)
#define F64_OF_BITS(bits) __longlong_as_double(bits)
#define BITS_OF_F32(value) __float_as_int(value)
#define BITS_OF_F64(value) __double_as_longlong(value)

#else

// Fusing a multiplication with an addition changes results. NVRTC gets --fmad=false for this.
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef uchar u8;
typedef int i32;
typedef uint u32;
typedef long i64;
typedef ulong u64;

#define KERNEL __kernel void
#define FUNCTION static inline
#define GLOBAL __global
#define RESTRICT restrict
#define GROUP_MEMORY __local
#define GROUP_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define LOCAL_ID ((u32)get_local_id(0))
#define GROUP_ID ((u32)get_group_id(0))
#define GROUP_SIZE ((u32)get_local_size(0))
#define ATOMIC_ADD(address, value) atomic_add(address, value)
#define ATOMIC_MIN(address, value) atomic_min(address, value)
#define ROUND_TO_I32(value) ((i32)rint(value))
#define F32_OF_BITS(bits) as_float(bits)
#define F64_OF_BITS(bits) as_double(bits)
#define BITS_OF_F32(value) as_int(value)
#define BITS_OF_F64(value) as_long(value)

#endif
