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
#define GROUP_MEMORY __shared__
#define GROUP_BARRIER() __syncthreads()
#define LOCAL_ID ((u32)threadIdx.x)
#define GROUP_ID ((u32)blockIdx.x)
#define GROUP_SIZE ((u32)blockDim.x)
#define ATOMIC_ADD(address, value) atomicAdd(address, value)
#define ROUND_TO_I32(value) __float2int_rn(value)

#else

// Fusing a multiplication with an addition changes results. NVRTC gets --fmad=false for this.
#pragma OPENCL FP_CONTRACT OFF

typedef uchar u8;
typedef int i32;
typedef uint u32;
typedef long i64;
typedef ulong u64;

#define KERNEL __kernel void
#define FUNCTION static inline
#define GLOBAL __global
#define GROUP_MEMORY __local
#define GROUP_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define LOCAL_ID ((u32)get_local_id(0))
#define GROUP_ID ((u32)get_group_id(0))
#define GROUP_SIZE ((u32)get_local_size(0))
#define ATOMIC_ADD(address, value) atomic_add(address, value)
#define ROUND_TO_I32(value) ((i32)rint(value))

#endif
