#include <numeric>
#include <thread>

#include "support/weighing_task.h"

namespace inspan {

StoragePtr WeighingTask::counting(std::size_t count, std::uint32_t first) {
  auto storage = std::make_shared<Storage>(count * sizeof first);
  auto* numbers = reinterpret_cast<std::uint32_t*>(storage->write());
  std::iota(numbers, numbers + count, first);
  return storage;
}

WeighingTask::WeighingTask(std::size_t items, std::size_t terms, double seconds_per_item,
                           bool sleeps)
    : WeighingTask({counting(items, 3), counting(terms, 1)}, {counting(items, 0xDEAD)},
                   seconds_per_item, sleeps) {
  send_output_to_host();
}

WeighingTask::WeighingTask(std::vector<StoragePtr> weights_and_terms, OutputStorages outputs,
                           double seconds_per_item, bool sleeps)
    : Task(std::move(weights_and_terms), std::move(outputs)),
      seconds_per_item_(seconds_per_item),
      sleeps_(sleeps) {}

bool WeighingTask::is_right() const {
  const std::size_t sum = count_of(1) * (count_of(1) + 1) / 2;
  const auto* results = static_cast<const std::uint32_t*>(output()->on_host().get());
  for (std::size_t item = 0; item < count_of(0); ++item) {
    if (results[item] != static_cast<std::uint32_t>((item + 3) * sum)) return false;
  }
  return true;
}

Remake WeighingTask::remake() const {
  return [](std::vector<StoragePtr> inputs, OutputStorages outputs, const Job& /*job*/) {
    return std::make_unique<WeighingTask>(std::move(inputs), std::move(outputs), 1e-6);
  };
}

TaskLayout WeighingTask::layout() {
  return with_traffic({.name = "weigh",
                       .items = count_of(0),
                       .grain = 4,
                       .seconds_per_item = seconds_per_item_,
                       .counts_from_piece = true,
                       .turn = turn});
}

Range WeighingTask::reads(std::size_t input, Range items) const {
  return input == 0 ? writes(0, items) : Range();
}

Range WeighingTask::writes(std::size_t /*output*/, Range items) const {
  return {items.begin * sizeof(std::uint32_t), items.end * sizeof(std::uint32_t)};
}

void WeighingTask::compute(const HostPiece& piece, Job& /*job*/) {
  const std::uint32_t sum =
      std::reduce(piece.input<std::uint32_t>(1), piece.input<std::uint32_t>(1) + count_of(1));
  for (std::size_t item = piece.items.begin; item < piece.items.end; ++item) {
    reinterpret_cast<std::uint32_t*>(piece.outputs[0])[item] =
        piece.input<std::uint32_t>(0)[item] * sum;
  }
  items_run_on_cpu_ += piece.items.size();
  if (sleeps_) {
    std::this_thread::sleep_for(
        std::chrono::duration<double>(seconds_per_item_ * static_cast<double>(piece.items.size())));
  }
}

void WeighingTask::compute(DevicePiece& piece) const {
  piece.zero(*piece.outputs[0].buffer, writes(0, piece.items).size());
  for (std::size_t first = 0, most = piece.room() / sizeof(std::uint32_t); first < count_of(1);
       first += most) {
    const Range some{first, std::min(count_of(1), first + most)};
    const BufferView terms = piece.bring(*inputs()[1], writes(0, some));
    piece.launch({.kernel = "weigh",
                  .groups = piece.items.size(),
                  .group_size = 1,
                  .arguments = {*piece.inputs[0].buffer, *terms.buffer, *piece.outputs[0].buffer,
                                some.size()}});
  }
}

bool WeighingTask::passes_known_answers(DeviceSlot& slot, const Program& program,
                                        Job& trial) const {
  return WeighingTask(1, 5).agrees_on(slot, program, trial);
}

}  // namespace inspan
