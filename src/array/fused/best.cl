typedef struct {
  Value value;
  i64 index;
} Total;

FUNCTION Total total_of(Value value, i64 index) {
  Total total;
  total.value = value;
  total.index = index;
  return total;
}

// The first NaN beats everything.
FUNCTION bool beats(Value value, Value best) {
  return value BETTER best || (value != value && best == best);
}

FUNCTION Total fold(Total x, Total y) {
  if (beats(y.value, x.value) || (!beats(x.value, y.value) && y.index < x.index)) return y;
  return x;
}
