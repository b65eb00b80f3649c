#include "schedule/stored_task.h"

#include <algorithm>

#include "schedule/device_slot.h"
#include "schedule/resident_lane.h"

namespace inspan {

DeviceBuffer& DevicePiece::scratch(std::size_t bytes) {
  return *scratch_.emplace_back(slot_.memory().acquire(std::max<std::size_t>(bytes, 1), job_));
}

const DeviceBuffer& DevicePiece::table(std::span<const std::int64_t> numbers) {
  DeviceBuffer& buffer = scratch(numbers.size_bytes());
  const Layer layer(job_.profiler(), "arguments", slot_.id(), Activity::setup);
  queue_.upload(buffer, std::as_bytes(numbers), 0);
  return buffer;
}

void DevicePiece::launch(const Launch& launch) {
  job_.checkpoint();
  const Layer layer(job_.profiler(), launch.kernel, slot_.id());
  queue_.launch(program_, launch);
}

Range StoredTask::reads(std::size_t input, Range /*items*/) const {
  return {0, inputs_[input]->bytes()};
}

void StoredTask::run_on_cpu(Range items, Job& job) {
  HostPiece piece{.items = items, .inputs = {}, .output = output_->write()};
  piece.inputs.reserve(inputs_.size());
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    piece.inputs.push_back(inputs_[input]->read(reads(input, items), job));
  }
  compute(piece, job);
}

std::unique_ptr<Lane> StoredTask::open_lane(DeviceSlot& slot, const Program& program, Job& job) {
  return std::make_unique<ResidentLane>(slot, program, *this, job);
}

std::vector<std::byte> StoredTask::answer_on_cpu(Job& trial) {
  run_on_cpu({0, layout().items}, trial);
  return {output_->write(), output_->write() + output_->bytes()};
}

std::vector<std::byte> StoredTask::answer_on(DeviceSlot& slot, const Program& program, Job& trial) {
  send_output_to_host();
  std::fill_n(output_->write(), output_->bytes(), std::byte{0xA5});
  open_lane(slot, program, trial)->run({0, layout().items});
  return {output_->write(), output_->write() + output_->bytes()};
}

TaskLayout StoredTask::with_traffic(TaskLayout layout) const {
  std::size_t total = 0;
  std::size_t on_device = 0;
  std::size_t only_on_device = 0;
  for (const StoragePtr& input : inputs_) {
    const Whereabouts whereabouts = input->whereabouts();
    total += input->bytes();
    if (whereabouts != Whereabouts::host) on_device += input->bytes();
    if (whereabouts == Whereabouts::device) only_on_device += input->bytes();
  }
  if (2 * on_device > total) layout.input = Whereabouts::both;
  if (2 * only_on_device > total) layout.input = Whereabouts::device;
  layout.output_stays = output_stays_;
  layout.divided_bytes = total - on_device + (output_stays_ ? 0 : output_->bytes());
  layout.scratch_bytes = total + output_->bytes() - layout.divided_bytes;
  return layout;
}

}  // namespace inspan
