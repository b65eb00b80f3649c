#include "schedule/tasks/resident_runner.h"

#include <algorithm>

#include "core/fail.h"

namespace inspan {

ResidentRunner::ResidentRunner(DeviceSlot& slot, const Program& program, StoredTask& task, Job& job)
    : slot_(slot),
      program_(program),
      task_(task),
      job_(job),
      workspace_(slot.borrow_workspace()),
      sent_(task.inputs().size()) {
  const TaskLayout layout = task.layout();
  max_items_ = layout.items;
  min_items_ = ceil_div(std::min(layout.items, layout.grain), 256);
}

ResidentRunner::~ResidentRunner() {
  if (std::uncaught_exceptions() > 0) return;  // The queue may be broken.
  job_.guard([&] { slot_.return_workspace(std::move(workspace_)); });
}

bool ResidentRunner::fits(Range items, bool whole) const {
  std::size_t largest = 0;
  std::size_t total = task_.scratch_bytes(items);
  const auto count = [&](std::size_t bytes) {
    largest = std::max(largest, bytes);
    total += bytes;
  };
  for (std::size_t input = 0; input < sent_.size(); ++input) {
    count(whole ? task_.inputs()[input]->bytes() : task_.reads(input, items).size());
  }
  for (std::size_t output = 0; output < task_.outputs().size(); ++output) {
    count(whole ? task_.outputs()[output]->bytes() : task_.writes(output, items).size());
  }
  return total <= slot_.memory_budget() && largest <= slot_.device().max_buffer_bytes();
}

void ResidentRunner::run(Range items) {
  while (!items.empty()) {
    const Range piece{items.begin, std::min(items.end, items.begin + max_items_)};
    if (try_piece(piece)) {
      items.begin = piece.end;
    } else if (keeps_arrays_) {
      keeps_arrays_ = false;
    } else if (piece.size() > min_items_) {
      max_items_ = ceil_div(piece.size(), 2);
      std::ranges::fill(sent_, Sent());
    } else {
      fail(ErrorCode::out_of_memory, "it has too little free memory for even a part of the work");
    }
  }
}

/// Other programs may hold much of the device's memory, and only trying tells how much.
bool ResidentRunner::try_piece(Range items) {
  if (!fits(items, keeps_arrays_)) return false;
  try {
    run_piece(items);
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    return false;
  }
}

BufferView ResidentRunner::view_on(std::size_t input, Range bytes) {
  Storage& storage = *task_.inputs()[input];
  if (keeps_arrays_ && !bytes.empty()) {
    return {storage.on_device(slot_, bytes, *workspace_.queue, job_)};
  }
  Sent& sent = sent_[input];
  if (sent.window.buffer != nullptr && sent.bytes == bytes) return sent.window;
  sent = {};
  const BufferView window{slot_.memory().acquire(std::max<std::size_t>(bytes.size(), 1), job_),
                          bytes.begin};
  if (!bytes.empty()) {
    const std::byte* host = storage.read(bytes, job_);
    const ProfileScope scope(job_.profiler(), "upload", slot_.id(), Activity::transfer,
                             bytes.size());
    workspace_.queue->upload(*window.buffer, {host + bytes.begin, bytes.size()}, 0);
  }
  sent = {bytes, window};
  return window;
}

BufferView ResidentRunner::room_for(std::size_t output, Range bytes) {
  if (keeps_arrays_ && !bytes.empty())
    return {task_.outputs()[output]->on_device(slot_, {}, *workspace_.queue, job_)};
  return {slot_.memory().acquire(std::max<std::size_t>(bytes.size(), 1), job_), bytes.begin};
}

void ResidentRunner::finish(std::size_t output, Range bytes, const BufferView& view) {
  if (bytes.empty()) return;
  Storage& storage = *task_.outputs()[output];
  const bool goes_to_host = !keeps_arrays_ || !task_.output_stays();
  if (goes_to_host) {
    const ProfileScope scope(job_.profiler(), "download", slot_.id(), Activity::transfer,
                             bytes.size());
    workspace_.queue->download({storage.write() + bytes.begin, bytes.size()}, *view.buffer,
                               bytes.begin - view.first);
  }
  if (keeps_arrays_) storage.written_on(slot_, bytes, goes_to_host);
}

void ResidentRunner::run_piece(Range items) {
  SmallVector<Range, 1> written;
  for (std::size_t output = 0; output < task_.outputs().size(); ++output)
    written.push_back(task_.writes(output, items));
  if (std::ranges::all_of(written, &Range::empty)) return;
  DevicePiece piece(slot_, program_, *workspace_.queue, job_);
  piece.items = items;
  for (std::size_t input = 0; input < sent_.size(); ++input) {
    piece.inputs.push_back(view_on(input, task_.reads(input, items)));
  }
  for (std::size_t output = 0; output < written.size(); ++output)
    piece.outputs.push_back(room_for(output, written[output]));
  task_.compute(piece);
  for (std::size_t output = 0; output < written.size(); ++output)
    finish(output, written[output], piece.outputs[output]);
}

}  // namespace inspan
