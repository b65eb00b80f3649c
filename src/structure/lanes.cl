// The words for code that serves both devices and the CPU. Here a `real`, `word` or `bits` is one
// number of one thread; in lanes-inl.h it is a vector with a lane for each piece of work. So such
// code chooses with ?: and never branches on them.

#define FRAGMENTS_AT_ONCE 1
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
