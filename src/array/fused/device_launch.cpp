#include "array/fused/device_launch.h"

#include <algorithm>
#include <bit>

#include "array/primitives/launches.h"

namespace inspan::lazy {
namespace {

/// Whether the task's item is a whole line of several tiles, so that it needs both passes itself.
bool totals_its_own_tiles(const Kernel& kernel) {
  return kernel.epilogue == Op::scan && !kernel.splits_into_tiles() && kernel.folding.tiles() > 1;
}

class Launcher {
 public:
  Launcher(const Kernel& kernel, const DeviceCode& code, std::span<const InputExtent> inputs,
           DevicePiece& piece)
      : kernel_(kernel),
        folding_(kernel.folding),
        code_(code),
        piece_(piece),
        band_(kernel.space, code.form.band_axis),
        output_(*piece.outputs[0].buffer),
        origin_(piece.outputs[0].origin(size_of(kernel.output_type))) {
    const auto table = argument_table(kernel, band_, inputs);
    for (const std::size_t word : code.words) words_.push_back(table[word]);
  }

  void map(Range positions) {
    const std::size_t start = positions.begin / band_.size() * band_.size();
    const std::size_t elements = round_up(positions.end, band_.size()) - start;
    Launch launch = launch_of("map", ceil_div(elements, code_.form.pack * code_.form.repeats),
                              output_, origin_, positions.begin, positions.end, start);
    for (std::size_t at = 1; at < piece_.outputs.size(); ++at) {
      const BufferView& side = piece_.outputs[at];
      launch.arguments.insert(
          launch.arguments.end(),
          {*side.buffer, side.origin(size_of(kernel_.type_of(kernel_.side_results[at - 1])))});
    }
    finish(std::move(launch));
  }

  void reduce() {
    const Range items = piece_.items;
    finish(launch_of("reduce", items.size() * folding_.lanes * folding_.runs, output_, origin_,
                     items.begin, items.size(), folding_.around.length, folding_.around.inner,
                     folding_.tile, folding_.tiles(), folding_.run(),
                     std::countr_zero(folding_.runs), folding_.divisor));
  }

  void scan() {
    const std::size_t each =
        folding_.around.inner * (kernel_.splits_into_tiles() ? 1 : folding_.tiles());
    const Range lines{piece_.items.begin * each, piece_.items.end * each};
    if (totals_its_own_tiles(kernel_)) {
      const DeviceBuffer& totals =
          piece_.scratch(launch_scratch_bytes(kernel_, piece_.items.size()));
      for (const bool gives_totals : {true, false})
        scan_pass(lines, totals, static_cast<std::int64_t>(lines.begin), gives_totals);
    } else if (kernel_.has_totals()) {
      scan_pass(lines, *piece_.inputs[kernel_.totals].buffer, 0, false);
    } else {
      scan_pass(lines, output_, origin_, folding_.gives_totals != 0);
    }
  }

  void count() {
    // A part must outweigh the clearing and adding of a group's own counters.
    constexpr std::size_t kPart = 16384;
    const Range items = piece_.items;
    const std::size_t counters = items.size() * folding_.bins;
    piece_.launch(launch_of("clear_counts", counters, output_,
                            piece_.outputs[0].index_of(items.begin * folding_.bins, 4), counters));
    const std::size_t parts = ceil_div(std::min(folding_.tile, folding_.around.length), kPart);
    const std::size_t most = kElementsInLaunch / kPart;
    for (std::size_t first = items.begin * parts; first < items.end * parts; first += most) {
      finish(launch_of("count", kGroupThreads * std::min(most, items.end * parts - first), output_,
                       origin_, first, folding_.around.length, folding_.tile, kPart, parts,
                       folding_.bins));
    }
  }

  void compact() {
    finish(launch_of("compact", kGroupThreads * piece_.items.size(), output_, origin_,
                     piece_.items.begin, folding_.around.length, folding_.tile));
  }

 private:
  void scan_pass(Range lines, const DeviceBuffer& totals, std::int64_t totals_origin,
                 bool gives_totals) {
    const auto [outer, length, inner] = folding_.around;
    const std::size_t runs = ceil_div(std::min(folding_.tile, length), ReduceSettings::kScanRun);
    const std::size_t team =
        folding_.lanes == 1
            ? 1
            : std::max(std::min(std::bit_ceil(runs), kGroupThreads / std::bit_ceil(inner)),
                       ReduceSettings::kLanes);
    Launch launch =
        launch_of("scan", lines.size() * team, output_, origin_, lines.begin, lines.size(), length,
                  inner, folding_.tile, folding_.tiles(), totals, totals_origin);
    launch.arguments.insert(launch.arguments.end(),
                            {std::countr_zero(team), gives_totals ? 1U : 0U});
    finish(std::move(launch));
  }

  /// With the arguments that the kernel's code takes.
  void finish(Launch launch) {
    std::vector<KernelArgument>& arguments = launch.arguments;
    arguments.reserve(arguments.size() + words_.size() + piece_.inputs.size());
    if (code_.has_words_in_buffer) {
      arguments.emplace_back(piece_.table({words_.data(), words_.size()}));
    } else {
      arguments.insert(arguments.end(), words_.begin(), words_.end());
    }
    for (const BufferView& input : piece_.inputs) arguments.emplace_back(*input.buffer);
    piece_.launch(std::move(launch));
  }

  const Kernel& kernel_;
  const ReduceSettings& folding_;
  const DeviceCode& code_;
  DevicePiece& piece_;
  Band band_;
  const DeviceBuffer& output_;
  std::int64_t origin_;
  SmallVector<std::int64_t, 128> words_;
};

}  // namespace

std::size_t launch_scratch_bytes(const Kernel& kernel, std::size_t items) {
  if (!totals_its_own_tiles(kernel)) return 0;
  return items * kernel.folding.tiles() * kernel.folding.around.inner * sizeof(Bits);
}

void launch_kernel(const Kernel& kernel, const DeviceCode& code, Range positions,
                   std::span<const InputExtent> inputs, DevicePiece& piece) {
  Launcher launcher(kernel, code, inputs, piece);
  if (kernel.epilogue == Op::stored) launcher.map(positions);
  if (kernel.epilogue == Op::reduce) launcher.reduce();
  if (kernel.epilogue == Op::scan) launcher.scan();
  if (kernel.epilogue == Op::count) launcher.count();
  if (kernel.epilogue == Op::compact) launcher.compact();
}

}  // namespace inspan::lazy
