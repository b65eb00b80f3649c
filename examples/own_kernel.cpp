// Runs a kernel of your own on a GPU, or else on the CPU through OpenCL.

#include <inspan/inspan.h>

#include <cstdio>

int main() try {
  const inspan::Kernel scale(
      {.signature = "x: float32[n], a: float32 -> y: float32[n]", .source = R"(
    KERNEL scale(GLOBAL const float* x, float a, GLOBAL float* y, i64 n) {
      const i64 i = (i64)GROUP_ID * GROUP_SIZE + LOCAL_ID;
      if (i < n) y[i] = a * x[i];
    })"});
  const std::vector<float> x = {1, 2, 3};
  const inspan::KernelResult result = scale({{"x", inspan::Array::borrow(x, {3})}, {"a", 2.5}});
  for (const float y : result.outputs.at("y").values<float>()) std::printf("%g\n", y);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
