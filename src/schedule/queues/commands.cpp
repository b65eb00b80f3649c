#include "schedule/queues/commands.h"

#include <algorithm>
#include <optional>

namespace inspan {

namespace {

constexpr std::size_t kSmallestTimedCopy = kMebibyte;  // Latency rules the smaller.

}  // namespace

void Commands::launch(const Program& program, const Launch& launch, Job& job, Stopwatch stopwatch) {
  issue_launch({.name = launch.kernel, .stopwatch = std::move(stopwatch)}, program, launch, job);
}

void Commands::launch_unbounded(std::shared_ptr<const Program> program, const Launch& launch,
                                Job& job) {
  const Program& held = *program;
  issue_launch({.name = launch.kernel, .is_unbounded = true, .held = std::move(program)}, held,
               launch, job);
}

void Commands::issue_launch(Timeline::Command command, const Program& program, const Launch& launch,
                            Job& job) {
  timeline_.issue(std::move(command), job, [&](Queue& queue, std::uint64_t number) {
    queue.launch(program, launch);
    for (const KernelArgument& argument : launch.arguments) {
      if (argument.buffer() != nullptr) argument.buffer()->last_use = number;
    }
  });
}

void Commands::run(std::shared_ptr<const Routine> routine, std::span<const BufferPlace> places,
                   Job& job, Stopwatch stopwatch) {
  const Routine& held = *routine;
  timeline_.issue(
      {.name = held.name(), .held = std::move(routine), .stopwatch = std::move(stopwatch)}, job,
      [&](Queue& queue, std::uint64_t number) {
        queue.run(held, places);
        for (const BufferPlace& place : places) place.buffer->last_use = number;
      });
}

void Commands::zero(DeviceBuffer& buffer, std::size_t bytes, Job& job) {
  timeline_.issue({.name = "clear"}, job, [&](Queue& queue, std::uint64_t number) {
    queue.zero(buffer, bytes);
    buffer.last_use = number;
  });
}

std::shared_ptr<std::byte> Commands::pin(std::size_t bytes, Job& job) {
  timeline_.poll();
  if (const auto cause = timeline_.loss()) throw DeviceLost(*cause);
  if (auto memory = pinned_.acquire(bytes, false)) return memory;
  // The oldest upload's memory will do, and the later ones keep the link busy meanwhile.
  for (const std::uint64_t last = timeline_.flush()[Lane::upload];
       timeline_.ended(Lane::upload) < last;) {
    timeline_.wait(Fence::of(Lane::upload, timeline_.ended(Lane::upload) + 1), job);
    if (auto memory = pinned_.acquire(bytes, false)) return memory;
  }
  return pinned_.acquire(bytes, true);
}

void Commands::upload(DeviceBuffer& to, std::size_t offset, std::span<const std::byte> from,
                      Job& job) {
  for (std::size_t done = 0; done < from.size(); done += kLargestCopy) {
    const auto part = from.subspan(done, std::min(kLargestCopy, from.size() - done));
    const std::shared_ptr<std::byte> pinned = pin(part.size(), job);
    Timeline::Command command{.lane = Lane::upload,
                              .name = "upload",
                              .bytes = part.size(),
                              .after_kernels = device_.description().overlaps_within_buffer
                                                   ? to.last_foreign_use
                                                   : to.last_use.load(),
                              .holds_up_kernels = true,
                              .held = pinned};
    const double start = steady_seconds();
    job.copy(part, pinned.get());
    if (part.size() >= kSmallestTimedCopy) {
      command.stopwatch = [this, on_host = steady_seconds() - start,
                           bytes = part.size()](double seconds) {
        meter_(Lane::upload, (on_host + seconds) / static_cast<double>(bytes));
      };
    }
    timeline_.issue(std::move(command), job, [&](Queue& queue, std::uint64_t /*number*/) {
      queue.upload(to, {pinned.get(), part.size()}, offset + done);
    });
  }
}

Commands::Download Commands::begin_download(std::span<std::byte> to, const DeviceBuffer& from,
                                            std::size_t offset, Job& job) {
  const std::shared_ptr<std::byte> pinned = pin(to.size(), job);
  Download download{to, pinned, {}};
  Timeline::Command command{.lane = Lane::download,
                            .name = "download",
                            .bytes = to.size(),
                            .after_kernels = from.last_use,
                            .holds_up_kernels = !device_.description().overlaps_within_buffer,
                            .held = pinned};
  if (to.size() >= kSmallestTimedCopy) {
    download.seconds = std::make_shared<double>();
    command.stopwatch = [total = download.seconds](double seconds) { *total = seconds; };
  }
  download.fence =
      timeline_.issue(std::move(command), job, [&](Queue& queue, std::uint64_t /*number*/) {
        queue.download({pinned.get(), to.size()}, from, offset);
      });
  return download;
}

Commands::Download Commands::begin_publishing(const DeviceBuffer& wrapped, std::size_t bytes,
                                              Job& job) {
  return {{},
          nullptr,
          timeline_.issue({.name = "publish"}, job, [&](Queue& queue, std::uint64_t number) {
            queue.publish(wrapped, bytes);
            wrapped.last_use = number;
          })};
}

void Commands::finish(const Download& download, Job& job) {
  timeline_.wait(download.fence, job);
  const double start = steady_seconds();
  job.copy({download.pinned.get(), download.to.size()}, download.to.data());
  if (download.seconds == nullptr) return;
  meter_(Lane::download,
         (*download.seconds + steady_seconds() - start) / static_cast<double>(download.to.size()));
}

void Commands::download(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset,
                        Job& job) {
  std::optional<Download> earlier;
  for (std::size_t done = 0; done < to.size(); done += kLargestCopy) {
    Download next = begin_download(to.subspan(done, std::min(kLargestCopy, to.size() - done)), from,
                                   offset + done, job);
    if (earlier) finish(*earlier, job);
    earlier = std::move(next);
  }
  if (earlier) finish(*earlier, job);
}

}  // namespace inspan
