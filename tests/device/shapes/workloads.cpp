#include "device/shapes/workloads.h"

#include <cstdlib>

#include "array/graph/node.h"
#include "array/graph/settings.h"
#include "array/plan/context.h"
#include "array/text/parser.h"
#include "image/synthetic.h"
#include "inspan/inspan.h"
#include "ops/catalog.h"
#include "ops/trend/samples.h"
#include "schedule/executor.h"
#include "structure/alignment/align_tasks.h"
#include "structure/alignment/seeds.h"
#include "structure/synthetic.h"

namespace inspan {
namespace {

Expr blank(DType dtype, std::size_t count) {
  const std::shared_ptr<void> memory(std::calloc(count, size_of(dtype)), std::free);
  return Array(dtype, {count}, memory);
}

/// A filter's last step, whose shape would otherwise come from a device's results.
void keep_all(std::size_t count, Job& job) {
  const lazy::ReduceSettings folding{.around = {1, count, 1}, .tile = 8192};
  const Expr x = blank(DType::float32, count);
  const Expr ends = minimum((arange(folding.tiles()) + 1) * folding.tile, count).eval();
  const lazy::JobContext context(job);
  evaluate({Expr(lazy::make_node(lazy::Op::compact, x.dtype(), {count},
                                 {(x == 0).node(), x.node(), ends.node()},
                                 lazy::to_settings(folding)))});
}

/// The inner loops of align and search, which choose their next work by their results.
void align_many(std::size_t residues, std::size_t trials, Job& job) {
  const std::vector<Vector3> chain = synthetic_chain(residues, 1);
  const std::vector<float> query = with_squares(chain);
  const std::vector<float> targets = flattened(chain);
  const std::vector<float> fragments = fragments_of(chain, 1, 4);
  const StoragePtr storage = storage_over(std::as_bytes(std::span(targets)));
  std::vector<std::uint32_t> starts(32 * trials);
  for (std::size_t at = 0; at < starts.size(); ++at)
    starts[at] = static_cast<std::uint32_t>(at % (residues - 10));
  FragmentTask matching({fragments, targets, 1, 2}, storage, starts);
  execute(matching, job);
  const std::vector<TrialRecord> records(
      trials, {pose_of({}), 4, 30, 9, 0, static_cast<std::int32_t>(residues)});
  TrialTask refining({query, targets, 1, 2}, storage, records);
  execute(refining, job);
}

}  // namespace

std::vector<Workload> array_workloads(std::size_t side) {
  std::vector<Workload> all;
  const auto add = [&](const char* text, std::size_t most_launches, std::size_t least_side = 0) {
    const std::size_t own_side = std::max(side, least_side);
    const std::size_t count = own_side * own_side;
    const auto length = static_cast<std::int64_t>(own_side);
    const auto run = [=](Job& job) {
      const Expr x = blank(DType::float32, count);
      const NamedArrays names = {{"x", x},
                                 {"a", x.reshape({length, length})},
                                 {"d", blank(DType::float64, count)},
                                 {"i", blank(DType::int64, count)},
                                 {"n", length}};
      const lazy::JobContext context(job);
      evaluate({lazy::parse(text, names)});
    };
    all.push_back({text, run, most_launches});
  };
  for (const char* map :
       {"2 * x + d", "x[1:] - x[:-1]", "a + a.T", "a - a[0] > a[:, :1]", "sin(x) * exp(x)",
        "shift(a, 1, 0) + shift(a, -1, 0) + shift(a, 1, 1) + shift(a, -1, 1) - 4 * a"})
    add(map, 1, 256);  // Smaller ones are not specialised.
  for (const char* reduction : {"sum(x)", "argmax(x)", "mean(a, 0)", "max(a, 1)", "argmin(a, 0)",
                                "sum(x.reshape(-1, 32), 0)", "sum(d.reshape(8, -1, 64), (0, 2))"})
    add(reduction, 2, 256);
  for (const char* scan :
       {"cumsum(x)", "cumsum(a, 0)", "cumsum(a, 1)", "cumsum(i.reshape(64, -1), 1)",
        "cummax(x.reshape(-1, 2), 0)", "cumsum(x.reshape(-1, 16), 1)"})
    add(scan, 2);
  add("sort(x)", 12);
  add("argsort(a, 1)", 12);
  add("argsort(d)", 24);
  add("sort(x.reshape(-1, 64))", 2);
  // These count the two reductions that check the indices, and the making of operands.
  add("bincount(i, minlength=256)", 8);
  add("scatter(zeros(16, 'float32'), i, x, 'add')", 9);
  add("scatter(zeros(16, 'int64'), i, i, 'add')", 7);
  add("scatter(x, i, x, 'max')", 6);
  add("scatter(d, i, d, 'add')", 18);
  all.push_back({"filter", [=](Job& job) { keep_all(side * side, job); }, 1});
  add("concatenate([a, a], 1)", 2);
  add("a @ x[:n]", 3);
  add("x[:n] @ a", 3);
  add("a[:, :32] @ a[:32]", 3);
  add("b = x.reshape(64, -1); b @ b.T", 2);
  add("d.reshape(-1, 16) @ d[:128].reshape(16, 8)", 2);
  add("b = x.reshape(-1, 16, 16); b @ b", 1);
  add("fft(a)", 5);
  add("fft(d[:n * n // 16 - 1])", 18);
  add("b = d[:n * n // 4].reshape(-1, 16, 16); solve(b + eye(16), b)", 5);
  return all;
}

std::vector<Workload> operation_workloads(std::size_t shrink) {
  const Array picture = patchwork({1920 / shrink, 1080 / shrink, 3}, 1);
  std::vector<Workload> all;
  const auto add = [&](const char* operation, const Values& arguments,
                       const std::string& note = "") {
    all.push_back(
        {operation + note, [=](Job& job) { find_operation(operation).run(arguments, job); }});
  };
  for (const char* operation : {"hough", "detect", "blur", "edges"})
    add(operation, {{"image", picture}});
  const std::size_t side = 5040 / shrink / (shrink > 1 ? 2 : 1);
  add("trend", {{"data", Object(Terrain::grid(synthetic_hills(side, side, true)))},
                {"degree", std::vector<std::int64_t>{3}}});
  const Array points = Random(1).uniform(0, 1, {1000000 / shrink / shrink, 3});
  add("trend",
      {{"data", Object(Terrain::points(points))}, {"degree", std::vector<std::int64_t>{2}}},
      " of points");
  const std::vector<std::vector<Vector3>> frames(1000 / shrink, synthetic_chain(400 / shrink, 1));
  add("rmsd", {{"structures", Object(std::vector{structure_of(frames)})}, {"all_pairs", true}});
  all.push_back({"alignments",
                 [=](Job& job) { align_many(shrink > 1 ? 96 : 300, shrink > 1 ? 8 : 5000, job); }});
  return all;
}

}  // namespace inspan
