// The integral of exp(-x^2 - y^2) over the unit square, from points that are never stored.

#include <inspan/inspan.h>

#include <cstdio>

int main() try {
  inspan::Random random(1);
  const inspan::Expr x = random.random({10'000'000});
  const inspan::Expr y = random.random({10'000'000});
  std::printf("%.4f\n", mean(exp(-x * x - y * y)).item());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
