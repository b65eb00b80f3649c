#include "schedule/resident_lane.h"

#include <algorithm>

#include "core/fail.h"

namespace inspan {

ResidentLane::ResidentLane(DeviceSlot& slot, const Program& program, StoredTask& task, Job& job)
    : slot_(slot),
      program_(program),
      task_(task),
      job_(job),
      workspace_(slot.borrow_workspace()),
      sent_(task.inputs().size()) {
  const TaskLayout layout = task.layout();
  most_items_ = layout.items;
  least_items_ = ceil_div(std::min(layout.items, layout.grain), 256);
}

ResidentLane::~ResidentLane() {
  if (std::uncaught_exceptions() > 0) return;  // The queue may be broken.
  job_.guard([&] { slot_.return_workspace(std::move(workspace_)); });
}

bool ResidentLane::fits(Range items, bool whole) const {
  std::size_t largest = whole ? task_.output()->bytes() : task_.writes(items).size();
  std::size_t total = largest + task_.scratch_bytes(items);
  for (std::size_t input = 0; input < sent_.size(); ++input) {
    const std::size_t bytes =
        whole ? task_.inputs()[input]->bytes() : task_.reads(input, items).size();
    largest = std::max(largest, bytes);
    total += bytes;
  }
  return total <= slot_.memory_budget() && largest <= slot_.device().max_buffer_bytes();
}

void ResidentLane::run(Range items) {
  while (!items.empty()) {
    const Range piece{items.begin, std::min(items.end, items.begin + most_items_)};
    if (try_piece(piece)) {
      items.begin = piece.end;
    } else if (keeps_arrays_) {
      keeps_arrays_ = false;
    } else if (piece.size() > least_items_) {
      most_items_ = ceil_div(piece.size(), 2);
      std::ranges::fill(sent_, Sent());
    } else {
      fail(ErrorCode::out_of_memory, "it has too little free memory for even a part of the work");
    }
  }
}

/// Other programs may hold much of the device's memory, and only trying tells how much.
bool ResidentLane::try_piece(Range items) {
  if (!fits(items, keeps_arrays_)) return false;
  try {
    run_piece(items);
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    return false;
  }
}

Window ResidentLane::window_on(std::size_t input, Range bytes) {
  Storage& storage = *task_.inputs()[input];
  if (keeps_arrays_ && !bytes.empty()) {
    return {storage.on_device(slot_, bytes, *workspace_.queue, job_)};
  }
  Sent& sent = sent_[input];
  if (sent.window.buffer != nullptr && sent.bytes == bytes) return sent.window;
  sent = {};
  const Window window{slot_.memory().acquire(std::max<std::size_t>(bytes.size(), 1), job_),
                      bytes.begin};
  if (!bytes.empty()) {
    const std::byte* host = storage.read(bytes, job_);
    const Layer layer(job_.profiler(), "upload", slot_.id(), Activity::transfer, bytes.size());
    workspace_.queue->upload(*window.buffer, {host + bytes.begin, bytes.size()}, 0);
  }
  sent = {bytes, window};
  return window;
}

void ResidentLane::run_piece(Range items) {
  const Range written = task_.writes(items);
  if (written.empty()) return;
  DevicePiece piece(slot_, program_, *workspace_.queue, job_);
  piece.items = items;
  for (std::size_t input = 0; input < sent_.size(); ++input) {
    piece.inputs.push_back(window_on(input, task_.reads(input, items)));
  }
  Storage& output = *task_.output();
  piece.output = keeps_arrays_
                     ? Window{output.on_device(slot_, {}, *workspace_.queue, job_)}
                     : Window{slot_.memory().acquire(written.size(), job_), written.begin};
  task_.compute(piece);

  const bool goes_to_host = !keeps_arrays_ || !task_.output_stays();
  if (goes_to_host) {
    const Layer layer(job_.profiler(), "download", slot_.id(), Activity::transfer, written.size());
    workspace_.queue->download({output.write() + written.begin, written.size()},
                               *piece.output.buffer, written.begin - piece.output.first);
  }
  if (keeps_arrays_) output.written_on(slot_, written, goes_to_host);
}

}  // namespace inspan
