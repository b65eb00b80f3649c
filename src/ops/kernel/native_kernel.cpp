#include "ops/kernel/native_kernel.h"

#include <algorithm>
#include <array>
#include <limits>

#include "core/elements.h"
#include "core/fail.h"
#include "core/memory/buffer_pool.h"
#include "core/system/cpu.h"
#include "core/text.h"
#include "ops/kernel/kernel_device.h"
#include "schedule/engine.h"

namespace inspan {
namespace {

constexpr std::size_t kGroupSize = 256;
constexpr std::size_t kMaxKernelThreads = (std::size_t{1} << 32U) - kGroupSize;
constexpr std::size_t kGuardBytes = 4096;
constexpr std::byte kGuardByte{0xA5};

/// An array on a device. Room follows it for the threads that round up the last group, and then a
/// guard, as drivers do not notice a write just past a buffer.
class GuardedBuffer {
 public:
  GuardedBuffer(const Declaration& declared, Shape shape, DeviceSlot& slot, Job& job)
      : declared_(declared),
        shape_(std::move(shape)),
        commands_(slot.commands()),
        job_(job),
        guard_start_((element_count(shape_) + kGroupSize) * size_of(declared.dtype)) {
    Device& device = slot.device();
    if (guard_start_ + kGuardBytes > device.max_buffer_bytes()) {
      fail(ErrorCode::too_large, "{} needs {} MiB, and a buffer on {} holds {}", declared.name,
           guard_start_ / kMebibyte, device.info().id, device.max_buffer_bytes() / kMebibyte);
    }
    buffer_ = slot.memory().acquire_regardless(guard_start_ + kGuardBytes, job);
    commands_.upload(*buffer_, guard_start_, std::vector(kGuardBytes, kGuardByte), job_);
  }

  void clear() { commands_.zero(*buffer_, guard_start_, job_); }

  void fill(const Array& array) {
    const std::span<const std::byte> bytes = array.bytes();
    commands_.upload(*buffer_, 0, bytes, job_);
    commands_.upload(*buffer_, bytes.size(), std::vector<std::byte>(guard_start_ - bytes.size()),
                     job_);
  }

  void check_guard(std::string_view kernel) const {
    std::array<std::byte, kGuardBytes> guard{};
    commands_.download(guard, *buffer_, guard_start_, job_);
    if (std::ranges::count(guard, kGuardByte) == std::ssize(guard)) return;
    fail(ErrorCode::bad_input, "the kernel {} wrote past the end of {}", kernel, declared_.name);
  }

  [[nodiscard]] Array fetch() const {
    const std::size_t size = element_count(shape_) * size_of(declared_.dtype);
    std::shared_ptr<void> memory = acquire_memory(size);
    const std::span bytes(static_cast<std::byte*>(memory.get()), size);
    commands_.download(bytes, *buffer_, 0, job_);
    if (declared_.dtype == DType::boolean) {
      for (std::byte& truth : bytes) truth = std::min(truth, std::byte{1});
    }
    return {declared_.dtype, shape_, std::move(memory)};
  }

  [[nodiscard]] const DeviceBuffer& buffer() const { return *buffer_; }

 private:
  const Declaration& declared_;
  Shape shape_;
  Commands& commands_;
  Job& job_;
  std::size_t guard_start_;
  std::shared_ptr<DeviceBuffer> buffer_;
};

/// A job that is cancelled leaves its kernel running.
class HeldUntilDone {
 public:
  HeldUntilDone(DeviceSlot& slot, Token token) : slot_(slot), lease_{std::move(token)} {}
  HeldUntilDone(const HeldUntilDone&) = delete;
  HeldUntilDone& operator=(const HeldUntilDone&) = delete;
  ~HeldUntilDone() { slot_.abandon(std::move(lease_)); }

 private:
  DeviceSlot& slot_;
  Lease lease_;
};

KernelArgument number_argument(const std::string& name, DType dtype, const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) {
    return dtype == DType::float32 ? KernelArgument(static_cast<float>(*real))
                                   : KernelArgument(*real);
  }
  const auto* flag = std::get_if<bool>(&value);
  const std::int64_t whole = flag != nullptr ? *flag : std::get<std::int64_t>(value);
  if (dtype == DType::int64) return whole;
  const std::int64_t most = dtype == DType::int32 ? std::numeric_limits<std::int32_t>::max() : 255;
  if (whole > most)
    fail(ErrorCode::too_large, "{} is {}, which the kernel's type for it cannot hold", name, whole);
  return dtype == DType::int32 ? KernelArgument(static_cast<std::int32_t>(whole))
                               : KernelArgument(static_cast<std::uint8_t>(whole));
}

DType as_stored(DType dtype) {
  return dtype == DType::boolean ? DType::uint8 : dtype;
}

/// The compiler's own words, without the driver's opening.
std::string compiler_log(std::string_view message) {
  constexpr std::size_t kLongestLog = 8000;
  const std::size_t log = message.find(": ");
  return std::string(message.substr(log == std::string_view::npos ? 0 : log + 2, kLongestLog));
}

}  // namespace

NativeKernel::NativeKernel(const KernelDefinition& definition, const Signature& signature,
                           EntryPoint entry)
    : definition_(definition), signature_(signature), entry_(std::move(entry)) {
  if (!definition.threads.empty()) signature.require_known(threads_.emplace(definition.threads));
  for (const EntryPoint::Parameter& parameter : entry_.parameters) check_parameter(parameter);
  for (const Declaration& output : signature.outputs) {
    if (std::ranges::count(entry_.parameters, output.name, &EntryPoint::Parameter::name) > 0)
      continue;
    fail(ErrorCode::invalid_argument, "line {}: {} has no parameter for the output {}", entry_.line,
         entry_.name, output.name);
  }
}

void NativeKernel::check_parameter(const EntryPoint::Parameter& parameter) const {
  const auto reject = [&](const std::string& cause) {
    fail(ErrorCode::invalid_argument, "line {}: the parameter {} of {} {}", entry_.line,
         quote(parameter.name), entry_.name, cause);
  };
  const Declaration* declared = signature_.find(parameter.name);
  if (declared == nullptr) {
    if (!signature_.has_size(parameter.name)) reject("is not in the signature");
    if (parameter.is_pointer ||
        (parameter.dtype != DType::int32 && parameter.dtype != DType::int64)) {
      reject("is a size, so it must be an integer of 32 or 64 bits");
    }
    return;
  }
  const bool is_buffer = declared->extents || std::ranges::count(signature_.outputs, declared->name,
                                                                 &Declaration::name) > 0;
  if (is_buffer != parameter.is_pointer)
    reject(is_buffer ? "must be a pointer" : "must be a number, not a pointer");
  // Only a pointer may have a type of the source's own, such as float4.
  if (parameter.dtype ? *parameter.dtype != as_stored(declared->dtype) : !is_buffer) {
    reject("does not have the signature's type, " + std::string(name_of(declared->dtype)));
  }
}

std::shared_ptr<const Program> NativeKernel::program_for(DeviceSlot& slot, Job& job) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Program>& program = programs_[&slot];
  if (program != nullptr) return program;
  std::string text = definition_.source;
  const std::string_view before = trim(std::string_view(text).substr(0, entry_.keyword));
  if (definition_.language == "cuda" && !before.ends_with("\"C\"")) {
    const bool follows_type = before.ends_with("void");
    text.insert(follows_type ? text.rfind("void", entry_.keyword) : entry_.keyword,
                "extern \"C\" ");
  }
  text.insert(0, fmt::format("#line 1 \"{}\"\n", definition_.name));
  const ProfileScope scope(job.profiler(), "compile", slot.id(), Activity::setup);
  try {
    program = slot.device().compile({definition_.name, text, definition_.language != "portable"});
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("could not compile") == std::string_view::npos) throw;
    fail(ErrorCode::bad_input, "the kernel {} does not compile for {}:\n{}", definition_.name,
         slot.id(), compiler_log(error.what()));
  }
  return program;
}

void NativeKernel::compile(Job& job) const {
  Engine& engine = Engine::of(job);
  const std::string id =
      take_kernel_device(definition_, 0, engine.list().devices, engine.sharing(), job).id;
  program_for(engine.find(id), job);
}

Values NativeKernel::run(const Values& arguments, Job& job) const {
  const Sizes sizes = signature_.sizes_of(arguments);
  std::size_t bytes = 0;
  for (const auto* list : {&signature_.inputs, &signature_.outputs}) {
    for (const Declaration& declared : *list)
      bytes += element_count(declared.shape(sizes)) * size_of(declared.dtype);
  }
  if (bytes > physical_memory_bytes() / 2) {
    fail(ErrorCode::too_large, "the arrays need {} MiB; the limit is {}", bytes / kMebibyte,
         physical_memory_bytes() / 2 / kMebibyte);
  }
  const std::size_t threads =
      threads_ ? threads_->value(sizes) : element_count(signature_.outputs[0].shape(sizes));
  if (threads > kMaxKernelThreads)
    fail(ErrorCode::too_large, "{} threads are more than the limit of {}", threads,
         kMaxKernelThreads);

  Engine& engine = Engine::of(job);
  KernelDevice taken =
      take_kernel_device(definition_, bytes, engine.list().devices, engine.sharing(), job);
  DeviceSlot& slot = engine.find(taken.id);
  const std::shared_ptr<const Program> program = program_for(slot, job);
  job.checkpoint();
  HeldUntilDone token(slot, std::move(taken.token));

  std::map<std::string, GuardedBuffer> buffers;
  const std::size_t group_size = definition_.language == "portable"
                                     ? fixed_group_size(definition_.source).value_or(kGroupSize)
                                     : kGroupSize;
  Launch launch{.kernel = entry_.name,
                .groups = ceil_div(threads, group_size),
                .group_size = group_size,
                .arguments = {},
                .keeps_thread_count = true};
  for (const EntryPoint::Parameter& parameter : entry_.parameters) {
    const Declaration* declared = signature_.find(parameter.name);
    const auto given = arguments.find(parameter.name);
    if (!parameter.is_pointer) {
      const Value value = declared != nullptr
                              ? given->second
                              : Value(static_cast<std::int64_t>(sizes.at(parameter.name)));
      launch.arguments.push_back(
          number_argument(parameter.name, parameter.dtype.value_or(DType::int64), value));
      continue;
    }

    GuardedBuffer& held =
        buffers.try_emplace(parameter.name, *declared, declared->shape(sizes), slot, job)
            .first->second;
    given != arguments.end() ? held.fill(std::get<Array>(given->second)) : held.clear();
    launch.arguments.emplace_back(held.buffer());
  }
  if (threads > 0) {
    const ProfileScope scope(job.profiler(), "kernel", "");
    try {
      slot.commands().launch_unbounded(program, launch, job);
      slot.timeline().wait(slot.timeline().flush(), job);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::device_failure) throw;
      fail(ErrorCode::bad_input, "the kernel {} failed on {}: {}", definition_.name, slot.id(),
           error.what());
    }
  }

  slot.timeline().wait(slot.timeline().flush(),
                       job);  // With no launch, the uploads may not have ended.
  for (const auto& [name, held] : buffers) held.check_guard(definition_.name);
  Values outputs;
  for (const Declaration& output : signature_.outputs)
    outputs[output.name] = buffers.at(output.name).fetch();
  job.credit(slot.id(), 1);
  return outputs;
}

}  // namespace inspan
