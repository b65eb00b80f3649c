#include <utility>
#include <vector>

#include "device/driver_call.h"
#include "device/opencl/opencl_objects.h"

namespace inspan::opencl {

namespace {

using ClEventPtr = std::shared_ptr<_cl_event>;

/// Holds the event of each command since the one before: that a later command has ended well need
/// not mean that an earlier one has.
class ClEvent final : public Event {
 public:
  ClEvent(const Api& api, std::vector<ClEventPtr> commands)
      : api_(api), commands_(std::move(commands)) {}

  bool is_done() override {
    for (; done_ < commands_.size(); ++done_) {
      cl_int status = CL_QUEUED;
      check(api_.clGetEventInfo(commands_[done_].get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                sizeof status, &status, nullptr),
            "running its commands", true);
      if (status > CL_COMPLETE) return false;
      check(status, "running its commands", true);
    }
    return true;
  }

  double seconds() override {
    const cl_ulong start = time_of(commands_.front(), CL_PROFILING_COMMAND_START);
    const cl_ulong end = time_of(commands_.back(), CL_PROFILING_COMMAND_END);
    return end > start ? 1e-9 * static_cast<double>(end - start) : 0;
  }

  [[nodiscard]] const ClEventPtr& last() const { return commands_.back(); }

 private:
  [[nodiscard]] cl_ulong time_of(const ClEventPtr& command, cl_profiling_info which) const {
    cl_ulong time = 0;
    check(api_.clGetEventProfilingInfo(command.get(), which, sizeof time, &time, nullptr),
          "reading its clock");
    return time;
  }

  const Api& api_;
  std::vector<ClEventPtr> commands_;
  std::size_t done_ = 0;
};

class ClQueue final : public Queue {
 public:
  ClQueue(const Api& api, cl_context context, cl_device_id device)
      : api_(api),
        device_(device),
        queue_(create("creating a queue", api.clReleaseCommandQueue, api.clCreateCommandQueue,
                      context, device, cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE})) {}

  void upload(DeviceBuffer& to, std::span<const std::byte> from, std::size_t offset) override {
    enqueue("uploading", api_.clEnqueueWriteBuffer, ClBuffer::handle_of(to), cl_bool{CL_FALSE},
            offset, from.size(), from.data());
  }

  void download(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset) override {
    enqueue("downloading", api_.clEnqueueReadBuffer, ClBuffer::handle_of(from), cl_bool{CL_FALSE},
            offset, to.size(), to.data());
  }

  void publish(const DeviceBuffer& wrapped, std::size_t bytes) override {
    // Reading it into its own memory is allowed, and drivers then copy nothing. Mesa 22 refuses the
    // other way, an unmap behind a map that is still queued.
    download({static_cast<const ClBuffer&>(wrapped).host_memory(), bytes}, wrapped, 0);
  }

  void zero(DeviceBuffer& buffer, std::size_t bytes) override {
    const cl_uint pattern = 0;
    enqueue("clearing", api_.clEnqueueFillBuffer, ClBuffer::handle_of(buffer), &pattern,
            bytes % sizeof pattern == 0 ? sizeof pattern : 1, std::size_t{0}, bytes);
  }

  void launch(const Program& program, const Launch& launch) override {
    const std::string doing = "launching " + launch.kernel;
    static_cast<const ClProgram&>(program).with_kernel(
        launch.kernel, device_, [&](cl_kernel kernel, std::size_t max_threads) {
          cl_uint index = 0;
          for (const KernelArgument& argument : launch.arguments) {
            check(set_argument(kernel, index++, argument), doing);
          }
          const auto [groups, group_size] = launch.within(max_threads);
          const std::size_t threads = groups * group_size;
          enqueue(doing, api_.clEnqueueNDRangeKernel, kernel, cl_uint{1}, nullptr, &threads,
                  &group_size);
        });
  }

  void start_timer() override {}  // Every command has its times.

  EventPtr record() override {
    const DriverCall watched;
    check(api_.clFlush(queue_.get()), "sending commands");
    return std::make_shared<ClEvent>(api_, std::exchange(commands_, {}));
  }

  void wait_for(const Event& event) override {
    awaited_.push_back(static_cast<const ClEvent&>(event).last());
  }

 private:
  cl_int set_argument(cl_kernel kernel, cl_uint index, const KernelArgument& argument) const {
    if (argument.buffer() == nullptr) {
      return api_.clSetKernelArg(kernel, index, argument.number_size(), argument.number());
    }
    cl_mem memory = ClBuffer::handle_of(*argument.buffer());
    return api_.clSetKernelArg(kernel, index, sizeof(cl_mem), static_cast<const void*>(&memory));
  }

  template <class Function, class... Arguments>
  void enqueue(std::string_view doing, Function function, Arguments... arguments) {
    const DriverCall watched;
    std::vector<cl_event> earlier(awaited_.size());
    for (std::size_t at = 0; at < earlier.size(); ++at) earlier[at] = awaited_[at].get();
    cl_event event = nullptr;
    check(function(queue_.get(), arguments..., static_cast<cl_uint>(earlier.size()),
                   earlier.empty() ? nullptr : earlier.data(), &event),
          doing);
    commands_.emplace_back(event, api_.clReleaseEvent);
    awaited_.clear();
  }

  const Api& api_;
  cl_device_id device_;
  Owned<cl_command_queue> queue_;
  std::vector<ClEventPtr> commands_;  // Since the last event.
  std::vector<ClEventPtr> awaited_;   // By the next command.
};

}  // namespace

std::unique_ptr<Queue> open_command_queue(const Api& api, cl_context context, cl_device_id device) {
  return std::make_unique<ClQueue>(api, context, device);
}

}  // namespace inspan::opencl
