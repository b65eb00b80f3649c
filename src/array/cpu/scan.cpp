// A tile starts afresh and is then joined to those before it, just as their totals were made. So
// running sums of numbers that are not negative never fall at a tile's border.

#include <algorithm>
#include <array>

#include "array/cpu/epilogues.h"
#include "array/cpu/fold_rule.h"
#include "core/memory/buffer.h"

namespace inspan::lazy {
namespace {

template <Fold kFold, class T>
struct Scan {
  using Rule = FoldRule<kFold, T>;
  using Total = typename Rule::Total;
  using Output = std::conditional_t<std::is_same_v<T, float>, float, Total>;

  /// Out of line, or the compiler would keep the total in memory for the calls around the loop.
  [[gnu::noinline]] static Total along_row(Total total, const Total* __restrict before,
                                           const T* __restrict values, Output* __restrict output,
                                           std::size_t count) {
    for (std::size_t at = 0; at < count; ++at) {
      total = Rule::fold(total, values[at]);
      output[at] = static_cast<Output>(before != nullptr ? Rule::fold(*before, total) : total);
    }
    return total;
  }

  static void across_row(Total* __restrict totals, const Total* __restrict before,
                         const T* __restrict values, Output* __restrict output, std::size_t count) {
    for (std::size_t at = 0; at < count; ++at) {
      totals[at] = Rule::fold(totals[at], values[at]);
      output[at] =
          static_cast<Output>(before != nullptr ? Rule::fold(before[at], totals[at]) : totals[at]);
    }
  }

  static void run(const EpilogueWork& work) {
    const ReduceSettings& folding = work.kernel.folding;
    const std::size_t inner = folding.around.inner;
    const std::size_t block = work.runner.block();
    auto* output = reinterpret_cast<Output*>(work.output);
    Buffer<Total> totals(std::min(inner, block));
    Tile tile(folding, work.items.begin);
    for (std::size_t unit = work.items.begin; unit < work.items.end;
         ++unit, tile.advance(folding)) {
      const auto before = [&](std::size_t column) {
        return tile.start > 0
                   ? reinterpret_cast<const Total*>(work.totals) + (unit - 1) * inner + column
                   : nullptr;
      };
      const std::size_t end = tile.first + tile.count;
      Total total = Rule::identity();
      for (std::size_t row = tile.first; inner == 1 && row < end; row += block) {
        const std::size_t count = std::min(block, end - row);
        total = along_row(total, before(0), work.runner.read<T>(row, count), output + row, count);
      }
      for (std::size_t column = 0; inner > 1 && column < inner; column += block) {
        const std::size_t count = std::min(block, inner - column);
        std::fill_n(totals.data(), count, Rule::identity());
        for (std::size_t at = tile.first * inner + column; at < end * inner; at += inner) {
          across_row(totals.data(), before(column), work.runner.read<T>(at, count, count == inner),
                     output + at, count);
        }
      }
    }
  }
};

}  // namespace

void scan_values(const EpilogueWork& work) {
  visit_type(work.kernel.result_type(), [&]<class T>(T) {
    constexpr std::array kFolds = {Scan<Fold::sum, T>::run, Scan<Fold::prod, T>::run,
                                   Scan<Fold::min, T>::run, Scan<Fold::max, T>::run};
    kFolds.at(static_cast<std::size_t>(work.kernel.folding.fold))(work);
  });
}

}  // namespace inspan::lazy
