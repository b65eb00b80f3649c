#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "core/job.h"
#include "core/system/fork_safe_mutex.h"
#include "neural/models.h"
#include "neural/onnx_runtime.h"

namespace inspan {

class DeviceSlot;

/// A model, with its sessions on the CPU and on each card. Any thread may call it.
class Network {
 public:
  /// The process keeps the last few, so a second call costs nothing. Errors name the model.
  static std::shared_ptr<Network> load(const std::filesystem::path& file);
  /// One for each of its files.
  static std::vector<std::shared_ptr<Network>> load(const NamedModel& model);
  static std::shared_ptr<Network> parse(std::string_view onnx, const std::string& name);

  Network(std::string onnx, std::string name);

  /// As messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// For its shapes, names and metadata.
  [[nodiscard]] const OnnxSession& session() const { return *plain_; }
  /// Whether it has YuNet's outputs. It then takes any multiple of 32 pixels a side.
  [[nodiscard]] bool is_yunet() const;

  /// On a CUDA device that the job allows and that gives a token, or else on `threads` of the CPU.
  std::vector<Array> run(const Array& input, std::span<const std::string> outputs, Job& job,
                         int threads = 1);

 private:
  struct Card {
    std::shared_ptr<OnnxSession>
        session;  ///< Null until its first answer has agreed with the CPU's.
    std::string fault;
  };

  std::vector<DeviceSlot*> cards_for(Job& job);
  std::optional<std::vector<Array>> run_on(DeviceSlot& slot, const Array& input,
                                           std::span<const std::string> outputs, Job& job);
  std::shared_ptr<OnnxSession> trusted_on(const DeviceSlot& slot, const Array& input,
                                          std::span<const std::string> outputs);
  std::shared_ptr<OnnxSession> on_cpu(int threads);

  std::string onnx_;
  std::string name_;
  std::shared_ptr<OnnxSession> plain_;  // With one thread, the caller's.
  std::atomic<double> cpu_seconds_{0};
  std::atomic<std::size_t> turns_{0};

  ForkSafeMutex mutex_;
  std::map<std::string, Card> cards_;
  struct Threaded {
    int threads = 0;
    unsigned generation = 0;  ///< Of forks.
    std::shared_ptr<OnnxSession> session{};
  } threaded_;
};

}  // namespace inspan
