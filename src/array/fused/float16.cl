// float16 as core/float16.h has it. Not every device has the type, so it is kept as its bits.
FUNCTION float float_of_half(u16 bits) {
  const i32 size = bits & 0x7FFF;
  const i32 normal = (size << 13) + (size >= 0x7C00 ? 224 << 23 : 112 << 23);
  const i32 whole = size < 0x400 ? BITS_OF_F32((float)size * 0x1p-24f) : normal;
  return F32_OF_BITS(whole | (i32)((u32)(bits & 0x8000) << 16));
}

FUNCTION u16 half_of_float(float value) {
  const u32 bits = (u32)BITS_OF_F32(value);
  const u32 size = bits & 0x7FFFFFFF;
  const u32 subnormal = (u32)BITS_OF_F32(fabs(value) + 0.5f) & 0x7FF;
  const u32 normal = (size - (112u << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
  const u32 finite = size < 0x38800000 ? subnormal : normal;
  const u32 other = size > 0x7F800000 ? 0x7E00 : 0x7C00;
  return (u16)((size < 0x477FF000 ? finite : other) | (bits >> 16 & 0x8000));
}
