#include "schedule/tasks/stored_task.h"

#include <algorithm>

#include "core/fail.h"
#include "schedule/device_slot.h"
#include "schedule/tasks/resident_runner.h"

namespace inspan {

DeviceBuffer& DevicePiece::scratch(std::size_t bytes) {
  return *scratch_.emplace_back(slot_.memory().acquire(std::max<std::size_t>(bytes, 1), job_));
}

const DeviceBuffer& DevicePiece::table(std::span<const std::int64_t> numbers) {
  DeviceBuffer& buffer = scratch(numbers.size_bytes());
  const ProfileScope scope(job_.profiler(), "arguments", slot_.id(), Activity::setup);
  queue_.upload(buffer, std::as_bytes(numbers), 0);
  return buffer;
}

void DevicePiece::launch(const Launch& launch) {
  job_.checkpoint();
  const ProfileScope scope(job_.profiler(), launch.kernel, slot_.id());
  queue_.launch(program_, launch);
}

Range StoredTask::reads(std::size_t input, Range /*items*/) const {
  return {0, inputs_[input]->bytes()};
}

void StoredTask::run_on_cpu(Range items, Job& job) {
  HostPiece piece{.items = items, .inputs = {}, .outputs = {}};
  for (const StoragePtr& output : outputs_) piece.outputs.push_back(output->write());
  piece.inputs.reserve(inputs_.size());
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    piece.inputs.push_back(inputs_[input]->read(reads(input, items), job));
  }
  compute(piece, job);
}

std::unique_ptr<DeviceRunner> StoredTask::open_runner(DeviceSlot& slot, const Program& program,
                                                      Job& job) {
  return std::make_unique<ResidentRunner>(slot, program, *this, job);
}

std::vector<std::byte> StoredTask::answer_on_cpu(Job& trial) {
  run_on_cpu({0, layout().items}, trial);
  return output_bytes();
}

std::vector<std::byte> StoredTask::answer_on(DeviceSlot& slot, const Program& program, Job& trial) {
  send_output_to_host();
  for (const StoragePtr& output : outputs_)
    std::fill_n(output->write(), output->bytes(), std::byte{0xA5});
  open_runner(slot, program, trial)->run({0, layout().items});
  return output_bytes();
}

std::vector<std::byte> StoredTask::output_bytes() const {
  std::vector<std::byte> bytes;
  for (const StoragePtr& output : outputs_)
    bytes.insert(bytes.end(), output->write(), output->write() + output->bytes());
  return bytes;
}

void CpuOnlyTask::compute(DevicePiece& /*piece*/) const {
  fail(ErrorCode::internal, "a task with no code for devices was placed on one");
}

TaskLayout StoredTask::with_traffic(TaskLayout layout) const {
  std::size_t total = 0;
  std::size_t on_device = 0;
  std::size_t only_on_device = 0;
  for (const StoragePtr& input : inputs_) {
    const Residency residency = input->residency();
    total += input->bytes();
    if (residency != Residency::host) on_device += input->bytes();
    if (residency == Residency::device) only_on_device += input->bytes();
  }
  if (2 * on_device > total) layout.input = Residency::both;
  if (2 * only_on_device > total) layout.input = Residency::device;
  std::size_t written = 0;
  for (const StoragePtr& output : outputs_) written += output->bytes();
  layout.output_stays = output_stays_;
  layout.divided_bytes = total - on_device + (output_stays_ ? 0 : written);
  layout.scratch_bytes = total + written - layout.divided_bytes;
  return layout;
}

}  // namespace inspan
