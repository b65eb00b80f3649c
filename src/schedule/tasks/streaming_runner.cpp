#include "schedule/tasks/streaming_runner.h"

#include <algorithm>

#include "core/fail.h"

namespace inspan {
namespace {

// Places in the workspace; the sliced inputs follow, and then the whole ones.
constexpr std::size_t kStreamed = 0;
constexpr std::size_t kOutput = 1;
constexpr std::size_t kFirstSliced = 2;

/// Lets kernels index with 32 bits.
constexpr std::size_t kLargestBuffer = 1024 * kMebibyte;

template <class Byte>
std::span<Byte> part_for(std::span<Byte> whole, std::size_t items, Range range) {
  const std::size_t item_bytes = whole.size() / items;
  return whole.subspan(range.begin * item_bytes, range.size() * item_bytes);
}

}  // namespace

/// Other programs may hold much of the device's memory, and only trying tells how much.
template <class Step>
void StreamingRunner::with_less_memory_until_it_fits(const Step& step) {
  while (true) {
    try {
      step();
      return;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory) throw;
    }
    budget_ = whole_bytes_ + (max_streamed_bytes_ + max_items_ * item_bytes_) / 2;
    workspace_.buffers.clear();
    plan_memory();
  }
}

StreamingRunner::StreamingRunner(DeviceSlot& slot, const Program& program, StreamedTask& task,
                                 Job& job, std::size_t budget)
    : slot_(slot),
      program_(program),
      task_(task),
      job_(job),
      layout_(task.layout()),
      streams_(task.streams()),
      workspace_(slot.borrow_workspace()),
      budget_(budget) {
  plan_memory();
  with_less_memory_until_it_fits([&] {
    if (streams_.streamed.empty() || max_streamed_bytes_ < streams_.streamed.size()) return;
    upload(kStreamed, streams_.streamed);
    streamed_is_resident_ = true;
  });
}

StreamingRunner::~StreamingRunner() {
  if (std::uncaught_exceptions() > 0) return;  // The queue may be broken.
  job_.guard([&] { slot_.return_workspace(std::move(workspace_)); });
}

void StreamingRunner::plan_memory() {
  const std::size_t largest = std::min(slot_.device().max_buffer_bytes(), kLargestBuffer);
  std::size_t widest = streams_.output.size() / layout_.items;
  item_bytes_ = widest;
  for (const auto& input : streams_.sliced) {
    item_bytes_ += input.size() / layout_.items;
    widest = std::max(widest, input.size() / layout_.items);
  }

  whole_bytes_ = 0;
  for (const auto& input : streams_.whole) {
    whole_bytes_ += input.size();
    if (input.size() > largest || whole_bytes_ > budget_) {
      fail(ErrorCode::out_of_memory, "it has too little free memory for an input of {} bytes",
           input.size());
    }
  }
  const std::size_t spare = budget_ - whole_bytes_;

  // The streamed input stays whole if a grain of items fits beside it; else it gets half.
  const std::size_t element = streams_.streamed_element_bytes;
  max_streamed_bytes_ = streams_.streamed.size();
  const std::size_t grain_bytes = std::min(layout_.grain, layout_.items) * item_bytes_;
  if (max_streamed_bytes_ > largest || max_streamed_bytes_ + grain_bytes > spare) {
    const std::size_t room = std::min({max_streamed_bytes_, spare / 2, largest});
    max_streamed_bytes_ = room / element * element;
  }
  max_items_ =
      std::min({layout_.items, (spare - max_streamed_bytes_) / item_bytes_, largest / widest});
  if (max_items_ == 0 || (max_streamed_bytes_ == 0 && !streams_.streamed.empty())) {
    fail(ErrorCode::out_of_memory, "it has too little free memory for one item of {} bytes",
         item_bytes_);
  }

  streamed_is_resident_ = whole_is_resident_ = false;
  std::size_t held = 0;
  for (const Workspace::Held& buffer : workspace_.buffers) held += buffer.bytes;
  if (held + max_streamed_bytes_ + max_items_ * item_bytes_ > spare) workspace_.buffers.clear();
}

void StreamingRunner::run(Range items) {
  while (!items.empty()) {
    with_less_memory_until_it_fits([&] {
      const Range piece{items.begin, std::min(items.end, items.begin + max_items_)};
      run_piece(piece);
      items.begin = piece.end;
    });
  }
}

void StreamingRunner::run_piece(Range items) {
  DeviceChunk chunk{.items = items, .sliced = {}};
  for (std::size_t input = 0; input < streams_.sliced.size(); ++input) {
    chunk.sliced.push_back(
        &upload(kFirstSliced + input, part_for(streams_.sliced[input], layout_.items, items)));
  }
  for (const auto& input : streams_.whole) {
    const std::size_t place = kFirstSliced + chunk.sliced.size() + chunk.whole.size();
    chunk.whole.push_back(whole_is_resident_ ? &buffer(place, input.size())
                                             : &upload(place, input));
  }
  whole_is_resident_ = true;
  const std::span<std::byte> result = part_for(streams_.output, layout_.items, items);
  DeviceBuffer& output = buffer(kOutput, result.size());
  chunk.output = &output;
  {
    const ProfileScope scope(job_.profiler(), "clear", slot_.id());
    workspace_.queue->zero(output, result.size());
  }

  if (streams_.streamed.data() == nullptr) launch(chunk);
  for (auto rest = streams_.streamed; !rest.empty();) {
    const auto piece = rest.first(std::min(rest.size(), max_streamed_bytes_));
    rest = rest.subspan(piece.size());
    chunk.streamed =
        streamed_is_resident_ ? &buffer(kStreamed, piece.size()) : &upload(kStreamed, piece);
    streamed_is_resident_ = piece.size() == streams_.streamed.size();
    chunk.streamed_elements = piece.size() / streams_.streamed_element_bytes;
    launch(chunk);
  }

  const ProfileScope scope(job_.profiler(), "download", slot_.id(), Activity::transfer,
                           result.size());
  workspace_.queue->download(result, output, 0);
}

void StreamingRunner::launch(const DeviceChunk& chunk) {
  job_.checkpoint();
  const Launch launch = task_.launch_for(chunk);
  const ProfileScope scope(job_.profiler(), launch.kernel, slot_.id());
  workspace_.queue->launch(program_, launch);
}

DeviceBuffer& StreamingRunner::buffer(std::size_t index, std::size_t bytes) {
  if (workspace_.buffers.size() <= index) workspace_.buffers.resize(index + 1);
  Workspace::Held& held = workspace_.buffers[index];
  if (held.bytes < bytes) {
    const ProfileScope scope(job_.profiler(), "allocate", slot_.id(), Activity::setup);
    held = {};
    held = {slot_.device().allocate(bytes), bytes};
  }
  return *held.buffer;
}

DeviceBuffer& StreamingRunner::upload(std::size_t index, std::span<const std::byte> bytes) {
  DeviceBuffer& target = buffer(index, bytes.size());
  const ProfileScope scope(job_.profiler(), "upload", slot_.id(), Activity::transfer, bytes.size());
  workspace_.queue->upload(target, bytes, 0);
  return target;
}

}  // namespace inspan
