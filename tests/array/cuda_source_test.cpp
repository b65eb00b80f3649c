#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "array/plan/stage_tasks.h"
#include "array/text/function_registry.h"
#include "array/text/parser.h"
#include "device/cuda/nvrtc.h"
#include "device/cuda_double/cubin.h"

namespace inspan {
namespace {

std::set<std::string> sources_of(const Expr& array) {
  const lazy::Terms terms({&array.node(), 1});
  std::set<std::string> sources;
  for (const lazy::Stage& stage : lazy::plan_stages(terms, true)) {
    const auto storage_for = [&](std::size_t term) {
      return std::make_shared<Storage>(terms.all[term].node->bytes());
    };
    std::vector<StoragePtr> inputs(stage.inputs.size());
    std::ranges::transform(stage.inputs, inputs.begin(), storage_for);
    const lazy::Node& node = *terms.all[stage.term].node;
    if (lazy::alias_of(stage, node)) continue;
    const auto task = lazy::task_for(stage, node, inputs, lazy::new_outputs(stage, node), Job());
    if (!task->layout().is_cpu_only) sources.emplace(task->kernel().text);
  }
  return sources;
}

/// Every elementwise function that takes the type, in one expression.
Expr all_functions_of(const Expr& x) {
  Expr total = 0.0;
  for (const lazy::Function& function : lazy::function_registry()) {
    if (!function.help.empty()) continue;
    try {
      const lazy::Argument result =
          function.call(std::vector<lazy::Argument>(function.parameters.size(), x));
      total += *result.get<Expr>();
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::invalid_argument);
    }
  }
  return total;
}

void expect_to_compile(const Expr& array) {
  static const cuda::Nvrtc nvrtc(13);
  const std::set<std::string> sources = sources_of(array);
  ASSERT_FALSE(sources.empty());
  for (const std::string& source : sources) {
    const auto cubin = cuda_double::read_cubin(nvrtc.compile({"generated", source}, 90).data());
    EXPECT_FALSE(cubin.value_or(cuda_double::Cubin()).kernels.empty());
  }
}

TEST(CudaCompiler, CompilesEveryElementwiseFunction) {
  for (const DType dtype : {DType::uint8, DType::int64, DType::float32, DType::float64, DType::int8,
                            DType::uint64, DType::float16, DType::complex64}) {
    expect_to_compile(all_functions_of(arange(9).astype(dtype).eval()));
  }
}

TEST(CudaCompiler, CompilesEveryKindOfGeneratedKernel) {
  const Expr a = arange(64 * 64).reshape({64, 64}).astype(DType::float32).eval();
  for (const char* text :
       {"argmin(shift(a, 1, 0) + shift(a, 1, 1, 'wrap'))", "cumsum(a)", "mean(a, 0)",
        "max(int32(a))", "argsort(a)", "sort(float64(a))", "scatter(a, [1, 2], 3, 'min')",
        "concatenate([a, a]) @ a", "a @ a[0]", "searchsorted(a[0], fma(a, a, ldexp(a, 2)))",
        "a[[1, 2]] + normal(0, 1, 64, seed=1)", "bincount(int32(a).ravel())", "sum(a * 1j, 0)",
        "sort(uint16(a))", "concatenate([float16(a), float16(a)])", "rfft(a)", "max(uint64(a))"}) {
    SCOPED_TRACE(text);
    expect_to_compile(lazy::parse(text, {{"a", a}}));
  }
  // A filter is computed as it is built, so its node is made here.
  expect_to_compile(Expr(lazy::make_node(lazy::Op::compact, a.dtype(), {1},
                                         {(a > 0).node(), a.node(), arange(1).node()},
                                         lazy::to_settings(lazy::ReduceSettings()))));
}

}  // namespace
}  // namespace inspan
