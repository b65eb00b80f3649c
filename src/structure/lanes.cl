// The words for code that serves both devices and the CPU. Here a `real`, `word` or `bits` is one
// number of one thread; in lanes-inl.h it is a vector with a lane for each piece of work. So such
// code chooses with ?: and never branches on them.

#define LANES 1
#define LANE(vector, lane) (vector)
// Threads' scratch arrays are interleaved, so that neighbours touch neighbouring addresses.
#define SPACING 32
#define SPACED(index) ((i64)(index) * SPACING)
#define UNROLLED
#define WORD_OF(value) BITS_OF_F32(value)
#define REAL_OF(value) F32_OF_BITS(value)

typedef float real;
typedef i32 word;
typedef u32 bits;

FUNCTION real larger(real one, real other) {
  return one > other ? one : other;
}

FUNCTION real smaller(real one, real other) {
  return one < other ? one : other;
}

FUNCTION real square_root(real value) {
  return sqrt(value);
}

FUNCTION bool any_lane(word mask) {
  return mask != 0;
}

FUNCTION bits shifted_in(bits flags, word mask) {
  return flags + flags + (bits)mask;
}

// The exponent of the lowest bit; OpenCL 1.2 and CUDA share no name for this.
FUNCTION i32 trailing_zeros(u32 flags) {
  return (BITS_OF_F32((float)(flags & (0U - flags))) >> 23) - 127;
}
