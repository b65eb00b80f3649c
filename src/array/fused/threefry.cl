// Threefry 2x32 with 20 rounds (Salmon et al. 2011).
#define MIX(turn) high += low, low = (low << turn | low >> (32 - turn)) ^ high
#define EVEN_ROUNDS MIX(13), MIX(15), MIX(26), MIX(6)
#define ODD_ROUNDS MIX(17), MIX(29), MIX(16), MIX(24)

FUNCTION i64 random_bits(i64 counter, i64 key) {
  const u32 key0 = (u32)(key >> 32);
  const u32 key1 = (u32)key;
  const u32 key2 = key0 ^ key1 ^ 0x1BD11BDAU;
  u32 high = (u32)(counter >> 32) + key0;
  u32 low = (u32)counter + key1;
  EVEN_ROUNDS, high += key1, low += key2 + 1;
  ODD_ROUNDS, high += key2, low += key0 + 2;
  EVEN_ROUNDS, high += key0, low += key1 + 3;
  ODD_ROUNDS, high += key1, low += key2 + 4;
  EVEN_ROUNDS, high += key2, low += key0 + 5;
  return (i64)((u64)high << 32 | low);
}
