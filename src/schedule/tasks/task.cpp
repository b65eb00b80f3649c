#include "schedule/tasks/task.h"

#include <algorithm>

#include "schedule/device_slot.h"
#include "schedule/tasks/device_runner.h"

namespace inspan {

Range Task::reads(std::size_t input, Range /*items*/) const {
  return {0, inputs_[input]->bytes()};
}

bool Task::is_shared(std::size_t input) const {
  return reads(input, {0, 1}).size() == inputs_[input]->bytes();
}

void Task::run_on_cpu(Range items, Job& job) {
  HostPiece piece{.items = items, .inputs = {}, .outputs = {}};
  for (const StoragePtr& output : outputs_) piece.outputs.push_back(output->write());
  piece.inputs.reserve(inputs_.size());
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    piece.inputs.push_back(inputs_[input]->read(reads(input, items), job));
  }
  compute(piece, job);
}

std::vector<std::byte> Task::answer_on_cpu(Job& trial) {
  run_on_cpu({0, layout().items}, trial);
  return output_bytes();
}

std::vector<std::byte> Task::answer_on(DeviceSlot& slot, const Program& program, Job& trial) {
  send_output_to_host();
  for (const StoragePtr& output : outputs_)
    std::fill_n(output->write(), output->bytes(), std::byte{0xA5});
  const TaskLayout whole = layout();
  DeviceRunner runner(slot, program, *this, whole, trial, DeviceRunner::Purpose::trial);
  runner.queue({0, whole.items});
  runner.finish();
  return output_bytes();
}

bool Task::agrees_on(DeviceSlot& slot, const Program& program, Job& trial) {
  const std::vector<std::byte> expected = answer_on_cpu(trial);
  return expected == answer_on(slot, program, trial);
}

std::vector<std::byte> Task::output_bytes() const {
  std::vector<std::byte> bytes;
  for (const StoragePtr& output : outputs_)
    bytes.insert(bytes.end(), output->write(), output->write() + output->bytes());
  return bytes;
}

TaskLayout Task::with_traffic(TaskLayout layout) const {
  constexpr std::size_t kSmallestShared = 64 << 10;  // Less is not worth the asking.
  std::size_t total = 0;
  std::size_t on_device = 0;
  std::size_t only_on_device = 0;
  for (std::size_t at = 0; at < inputs_.size(); ++at) {
    const StoragePtr& input = inputs_[at];
    const Residency residency = input->residency();
    if (residency == Residency::host && input->bytes() >= kSmallestShared && layout.items > 0 &&
        is_shared(at))
      layout.shared_bytes += input->bytes();
    total += input->bytes();
    if (residency != Residency::host) on_device += input->bytes();
    if (residency == Residency::device) only_on_device += input->bytes();
  }
  if (2 * on_device > total) layout.input = Residency::both;
  if (2 * only_on_device > total) layout.input = Residency::device;
  std::size_t written = 0;
  for (const StoragePtr& output : outputs_) written += output->bytes();
  layout.output_stays = output_stays_;
  layout.divided_bytes = total - on_device - layout.shared_bytes + (output_stays_ ? 0 : written);
  layout.scratch_bytes = total + written - layout.divided_bytes - layout.shared_bytes;
  return layout;
}

}  // namespace inspan
