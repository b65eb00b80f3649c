#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "array/fused/samples.h"
#include "array/primitives/launches.h"
#include "array/primitives/primitives.h"

namespace inspan::lazy {
namespace {

constexpr std::string_view kConcatenateSource =
#include "array/primitives/concatenate.cl.inc"
    ;
constexpr double kSecondsPerByte = 0.1e-9;
constexpr std::size_t kGrainBytes = 256 << 10;

/// An item is an element of the output.
class ConcatenateTask final : public Task {
 public:
  ConcatenateTask(const Concatenate& settings, std::vector<StoragePtr> parts, StoragePtr output);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] KernelSource kernel() const override {
    return {"concatenate", source_.get([&] {
              constexpr std::array kTypes = {"u8", "unsigned short", "u32", "u64",
                                             "struct { u64 low, high; }"};
              return fmt::format("typedef {} Element;\n{}",
                                 kTypes.at(std::bit_width(size_of(dtype_)) - 1),
                                 kConcatenateSource);
            })};
  }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] Range writes(std::size_t output, Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  [[nodiscard]] Range elements_of(std::size_t part, Range items) const;
  [[nodiscard]] std::size_t width_of(std::size_t part) const {
    return columns_[part + 1] - columns_[part];
  }

  DType dtype_;
  std::vector<std::size_t> columns_;  // Where each part starts, and the last ends.
  LazySource source_;
};

ConcatenateTask::ConcatenateTask(const Concatenate& settings, std::vector<StoragePtr> parts,
                                 StoragePtr output)
    : Task(std::move(parts), std::move(output)), dtype_(settings.dtype), columns_{0} {
  for (const std::size_t width : settings.widths) columns_.push_back(columns_.back() + width);
}

TaskLayout ConcatenateTask::layout() {
  const std::size_t bytes = size_of(dtype_);
  return with_traffic({.name = "concatenate",
                       .items = output()->bytes() / bytes,
                       .grain = kGrainBytes / bytes,
                       .seconds_per_item = kSecondsPerByte * static_cast<double>(bytes),
                       .kernel_is_generated = true});
}

bool ConcatenateTask::passes_known_answers(DeviceSlot& slot, const Program& program,
                                           Job& trial) const {
  const auto make = [&] {
    return ConcatenateTask({dtype_, {3, 4}},
                           {sample_digits(dtype_, 300), sample_digits(dtype_, 400, 1)},
                           std::make_shared<Storage>(700 * size_of(dtype_)));
  };
  return agrees_with_cpu(make, slot, program, trial);
}

Range ConcatenateTask::elements_of(std::size_t part, Range items) const {
  const auto before = [&](std::size_t item) {
    const std::size_t column =
        std::clamp(item % columns_.back(), columns_[part], columns_[part + 1]);
    return item / columns_.back() * width_of(part) + column - columns_[part];
  };
  return {before(items.begin), before(items.end)};
}

Range ConcatenateTask::reads(std::size_t input, Range items) const {
  return writes(0, elements_of(input, items));
}

Range ConcatenateTask::writes(std::size_t /*output*/, Range items) const {
  return {items.begin * size_of(dtype_), items.end * size_of(dtype_)};
}

void ConcatenateTask::compute(const HostPiece& piece, Job& /*job*/) {
  visit_width(size_of(dtype_), [&]<class T>(T) {
    // In stretches, so that narrow parts meet in the cache.
    const std::size_t stretch = std::max(kGrainBytes / sizeof(T), 16 * inputs().size());
    for (std::size_t item = piece.items.begin; item < piece.items.end; item += stretch) {
      for (std::size_t part = 0; part < inputs().size(); ++part) {
        const Range elements = elements_of(part, {item, std::min(piece.items.end, item + stretch)});
        const std::size_t width = width_of(part);
        const T* from = piece.input<T>(part);
        std::size_t column = elements.begin % width;
        std::size_t row = elements.begin / width * columns_.back() + columns_[part];
        for (std::size_t at = elements.begin; at < elements.end; row += columns_.back()) {
          const std::size_t count = std::min(width - column, elements.end - at);
          T* to = reinterpret_cast<T*>(piece.outputs[0]) + row + std::exchange(column, 0);
          count == 1 ? void(*to = from[at]) : void(std::copy_n(from + at, count, to));
          at += count;
        }
      }
    }
  });
}

void ConcatenateTask::compute(DevicePiece& piece) const {
  const std::size_t bytes = size_of(dtype_);
  for (std::size_t part = 0; part < inputs().size(); ++part) {
    const Range elements = elements_of(part, piece.items);
    if (elements.empty()) continue;
    piece.launch(launch_of("place_part", elements.size(), *piece.inputs[part].buffer,
                           piece.inputs[part].origin(bytes), *piece.outputs[0].buffer,
                           piece.outputs[0].origin(bytes), elements.begin, elements.size(),
                           width_of(part), columns_[part], columns_.back()));
  }
}

}  // namespace

std::unique_ptr<Task> Concatenate::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                        const Job& /*job*/) const {
  return std::make_unique<ConcatenateTask>(*this, std::move(inputs), std::move(outputs[0]));
}

}  // namespace inspan::lazy
