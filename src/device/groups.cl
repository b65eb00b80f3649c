// The further words of a source that fixes its group's size, as GROUP_THREADS. docs/kernels.md
// describes them.

#undef GROUP_SIZE
#define GROUP_SIZE ((u32)GROUP_THREADS)
#define SUBGROUP_SIZE 32u
#define SUBGROUPS (GROUP_SIZE / SUBGROUP_SIZE)
#define SUBGROUP_ID (LOCAL_ID / SUBGROUP_SIZE)
#define LANE_ID (LOCAL_ID % SUBGROUP_SIZE)
#define INSPAN_PRAGMA(words) _Pragma(#words)
#define LOAD_PACK(Pack, address) (*(GLOBAL const Pack*)(address))
#define STORE_PACK(Pack, address, pack) (*(GLOBAL Pack*)(address) = (pack))
#define INSPAN_ROOM_FOR(Type) \
  typedef char EXCHANGE_MEMORY_needs_a_wider_type[sizeof(Type) <= sizeof *inspan_exchange ? 1 : -1]

#ifdef __CUDACC__

// Any kernel fits in 256 threads, and launch bounds would only tempt the compiler to spill.
// That the source's own pragma is not known, and that some names here are never used.
#pragma nv_diag_suppress 161, 177
#define IN_GROUP_MEMORY
#define UNROLLED INSPAN_PRAGMA(unroll)
#define UNROLLED_BY(times) INSPAN_PRAGMA(unroll times)
#define PACK_OF(Type, count)                 \
  struct __align__(sizeof(Type) * (count)) { \
    Type at[count];                          \
  }
#define POPULATION_COUNT(bits) (u32) __popc(bits)
#define LEADING_ZEROS(bits) (u32) __clz((i32)(bits))
#define ATOMIC_MAX(address, value) atomicMax(address, value)
#define ATOMIC_OR(address, value) atomicOr(address, value)
#define ATOMIC_AND(address, value) atomicAnd(address, value)
#define ATOMIC_EXCHANGE(address, value) atomicExch(address, value)
#define ATOMIC_COMPARE_EXCHANGE(address, expected, value) atomicCAS(address, expected, value)
#define ATOMIC_ADD_U64(SPACE, address, value) (void)atomicAdd(address, (u64)(value))
#define ATOMIC_ADD_F32(SPACE, address, value) (void)atomicAdd(address, (float)(value))

template <class Type>
FUNCTION Type inspan_shuffled(Type value, u32 lane) {
  union {
    Type whole;
    u32 words[(sizeof(Type) + 3) / 4];
  } parts = {value};
  UNROLLED for (u32 at = 0; at < sizeof parts / 4; ++at) {
    parts.words[at] = __shfl_sync(~0u, parts.words[at], (i32)lane);
  }
  return parts.whole;
}

#define EXCHANGE_MEMORY(Type) __shared__ Type inspan_exchange[SUBGROUPS]
#define SUBGROUP_BARRIER() __syncwarp()
#define SUBGROUP_SHUFFLE(Type, variable, lane)        \
  do {                                                \
    INSPAN_ROOM_FOR(Type);                            \
    variable = inspan_shuffled<Type>(variable, lane); \
  } while (0)
#define SUBGROUP_BALLOT(lanes, condition)  \
  do {                                     \
    INSPAN_ROOM_FOR(u32);                  \
    lanes = __ballot_sync(~0u, condition); \
  } while (0)

#define SUBGROUP_MATCH(lanes, value, bits)                                    \
  do {                                                                        \
    INSPAN_ROOM_FOR(u32);                                                     \
    lanes = ~0u;                                                              \
    UNROLLED for (u32 inspan_at = 0; inspan_at < (bits); ++inspan_at) {       \
      const bool inspan_is_set = ((value) & 1u << inspan_at) != 0;            \
      lanes &= __ballot_sync(~0u, inspan_is_set) ^ (inspan_is_set ? 0 : ~0u); \
    }                                                                         \
  } while (0)

#define SUBGROUP_REDUCE(Type, variable, combine, width)                                 \
  do {                                                                                  \
    INSPAN_ROOM_FOR(Type);                                                              \
    UNROLLED for (u32 inspan_span = (width) / 2; inspan_span > 0; inspan_span /= 2) {   \
      const Type inspan_other = inspan_shuffled<Type>(variable, LANE_ID ^ inspan_span); \
      variable = combine(variable, inspan_other);                                       \
    }                                                                                   \
    variable = inspan_shuffled<Type>(variable, LANE_ID / (width) * (width));            \
  } while (0)

#define GROUP_SCAN(Type, variable, total)                                                        \
  do {                                                                                           \
    INSPAN_ROOM_FOR(Type);                                                                       \
    Type inspan_sum = variable;                                                                  \
    UNROLLED for (u32 inspan_span = 1; inspan_span < SUBGROUP_SIZE; inspan_span *= 2) {          \
      const Type inspan_other = inspan_shuffled<Type>(inspan_sum, (LANE_ID - inspan_span) % 32); \
      if (LANE_ID >= inspan_span) inspan_sum += inspan_other;                                    \
    }                                                                                            \
    if (LANE_ID == SUBGROUP_SIZE - 1) ((Type*)inspan_exchange)[SUBGROUP_ID] = inspan_sum;        \
    GROUP_BARRIER();                                                                             \
    variable = inspan_sum - variable;                                                            \
    total = 0;                                                                                   \
    UNROLLED for (u32 inspan_at = 0; inspan_at < SUBGROUPS; ++inspan_at) {                       \
      if (inspan_at == SUBGROUP_ID) variable += total;                                           \
      total += ((Type*)inspan_exchange)[inspan_at];                                              \
    }                                                                                            \
    GROUP_BARRIER();                                                                             \
  } while (0)

#else  // OpenCL

#undef KERNEL
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_THREADS, 1, 1))) void
#define IN_GROUP_MEMORY __local
// PoCL 3.1 gives all groups one array if a function that is not inlined is passed group memory.
#undef FUNCTION
#define FUNCTION static inline __attribute__((always_inline))
// A CPU's compiler copies the code between each two barriers, and gains nothing by unrolling.
#if defined(__x86_64__) || defined(__aarch64__)
#define UNROLLED
#define UNROLLED_BY(times)
#else
#define UNROLLED INSPAN_PRAGMA(unroll)
#define UNROLLED_BY(times) INSPAN_PRAGMA(unroll times)
#endif
#define PACK_OF(Type, count)                                \
  struct __attribute__((aligned(sizeof(Type) * (count)))) { \
    Type at[count];                                         \
  }
#define POPULATION_COUNT(bits) popcount((u32)(bits))
#define LEADING_ZEROS(bits) clz((u32)(bits))
#define ATOMIC_MAX(address, value) atomic_max(address, value)
#define ATOMIC_OR(address, value) atomic_or(address, value)
#define ATOMIC_AND(address, value) atomic_and(address, value)
#define ATOMIC_EXCHANGE(address, value) atomic_xchg(address, value)
#define ATOMIC_COMPARE_EXCHANGE(address, expected, value) atomic_cmpxchg(address, expected, value)

// Whoever makes the low half wrap round carries the one.
#define ATOMIC_ADD_U64(SPACE, address, value)                                          \
  do {                                                                                 \
    SPACE u32* inspan_halves = (SPACE u32*)(address);                                  \
    const u64 inspan_term = (u64)(value);                                              \
    const u64 inspan_sum = inspan_term + atomic_add(inspan_halves, (u32)inspan_term);  \
    if (inspan_sum >> 32 != 0) atomic_add(inspan_halves + 1, (u32)(inspan_sum >> 32)); \
  } while (0)

#define ATOMIC_ADD_F32(SPACE, address, value)                                                      \
  do {                                                                                             \
    SPACE i32* inspan_bits = (SPACE i32*)(address);                                                \
    const float inspan_term = (value);                                                             \
    for (i32 inspan_seen = 0, inspan_guess = 1; inspan_seen != inspan_guess;) {                    \
      inspan_guess = inspan_seen;                                                                  \
      inspan_seen =                                                                                \
          atomic_cmpxchg(inspan_bits, inspan_guess, as_int(as_float(inspan_guess) + inspan_term)); \
    }                                                                                              \
  } while (0)

// OpenCL 1.2 has no subgroups, so their threads meet in group memory.
#define EXCHANGE_MEMORY(Type) __local Type inspan_exchange[GROUP_THREADS + SUBGROUPS]
#define SUBGROUP_BARRIER() GROUP_BARRIER()
#define INSPAN_LANES(Type) ((__local Type*)inspan_exchange + SUBGROUP_ID * SUBGROUP_SIZE)

#define SUBGROUP_SHUFFLE(Type, variable, lane) \
  do {                                         \
    INSPAN_ROOM_FOR(Type);                     \
    INSPAN_LANES(Type)[LANE_ID] = variable;    \
    barrier(CLK_LOCAL_MEM_FENCE);              \
    variable = INSPAN_LANES(Type)[lane];       \
    barrier(CLK_LOCAL_MEM_FENCE);              \
  } while (0)

#define INSPAN_LANES_WITH(lanes, own, sought)                                \
  do {                                                                       \
    INSPAN_ROOM_FOR(u32);                                                    \
    INSPAN_LANES(u32)[LANE_ID] = (own);                                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                            \
    lanes = 0;                                                               \
    for (u32 inspan_at = 0; inspan_at < SUBGROUP_SIZE; ++inspan_at)          \
      lanes |= (u32)(INSPAN_LANES(u32)[inspan_at] == (sought)) << inspan_at; \
    barrier(CLK_LOCAL_MEM_FENCE);                                            \
  } while (0)
#define SUBGROUP_BALLOT(lanes, condition) INSPAN_LANES_WITH(lanes, (condition) ? 1u : 0u, 1u)
#define SUBGROUP_MATCH(lanes, value, bits) INSPAN_LANES_WITH(lanes, value, value)

#define SUBGROUP_REDUCE(Type, variable, combine, width)                               \
  do {                                                                                \
    INSPAN_ROOM_FOR(Type);                                                            \
    INSPAN_LANES(Type)[LANE_ID] = variable;                                           \
    barrier(CLK_LOCAL_MEM_FENCE);                                                     \
    if (LOCAL_ID < GROUP_SIZE / (width)) {                                            \
      __local Type* inspan_own = (__local Type*)inspan_exchange + LOCAL_ID * (width); \
      for (u32 inspan_span = (width) / 2; inspan_span > 0; inspan_span /= 2) {        \
        for (u32 inspan_at = 0; inspan_at < inspan_span; ++inspan_at)                 \
          inspan_own[inspan_at] =                                                     \
              combine(inspan_own[inspan_at], inspan_own[inspan_at + inspan_span]);    \
      }                                                                               \
    }                                                                                 \
    barrier(CLK_LOCAL_MEM_FENCE);                                                     \
    variable = INSPAN_LANES(Type)[LANE_ID / (width) * (width)];                       \
    barrier(CLK_LOCAL_MEM_FENCE);                                                     \
  } while (0)

#define GROUP_SCAN(Type, variable, total)                                          \
  do {                                                                             \
    INSPAN_ROOM_FOR(Type);                                                         \
    __local Type* inspan_all = (__local Type*)inspan_exchange;                     \
    inspan_all[LOCAL_ID] = variable;                                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                                  \
    if (LOCAL_ID < SUBGROUPS) {                                                    \
      Type inspan_sum = 0;                                                         \
      for (u32 inspan_at = 0; inspan_at < SUBGROUP_SIZE; ++inspan_at) {            \
        const Type inspan_term = inspan_all[LOCAL_ID * SUBGROUP_SIZE + inspan_at]; \
        inspan_all[LOCAL_ID * SUBGROUP_SIZE + inspan_at] = inspan_sum;             \
        inspan_sum += inspan_term;                                                 \
      }                                                                            \
      inspan_all[GROUP_SIZE + LOCAL_ID] = inspan_sum;                              \
    }                                                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                  \
    variable = inspan_all[LOCAL_ID];                                               \
    total = 0;                                                                     \
    for (u32 inspan_at = 0; inspan_at < SUBGROUPS; ++inspan_at) {                  \
      if (inspan_at == SUBGROUP_ID) variable += total;                             \
      total += inspan_all[GROUP_SIZE + inspan_at];                                 \
    }                                                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                  \
  } while (0)

#endif  // OpenCL
