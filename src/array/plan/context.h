#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "core/job.h"

namespace inspan::lazy {

/// Where the thread's work may go.
enum class Reach : std::uint8_t {
  host,
  either,  ///< "auto" has a device open.
  device,  ///< One is named, or a policy asks for it.
};

/// Supplies the Job whenever a thread has arrays to compute, which building an expression may
/// also need. While one lives, it is its thread's current context.
class Context {
 public:
  Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context();

  /// Runs the work in the thread's current context; without one, with the default options.
  /// `home` takes the place of "auto"; see home_device.h.
  static Result run_here(const std::function<void(Job&)>& work, std::uint8_t home = 0);
  static Reach reach(std::uint8_t home);

  /// What work that needs no job of its own must know.
  struct Brief {
    Reach reach;
    int threads;  ///< As RunOptions has them.
  };
  /// Nothing if all work must be a job's: to be profiled or cancelled, or as part of one.
  static std::optional<Brief> brief(std::uint8_t home);

 protected:
  virtual Result run(const std::function<void(Job&)>& work, std::uint8_t home) = 0;
  /// They last as long as the context.
  virtual const RunOptions& options() = 0;
  [[nodiscard]] virtual bool has_job() const { return false; }
  static RunOptions with_home(RunOptions options, std::uint8_t home);

 private:
  Context* outer_;
};

/// Does all work as part of one job.
class JobContext final : public Context {
 public:
  explicit JobContext(Job& job) : job_(job) {}

 private:
  Result run(const std::function<void(Job&)>& work, std::uint8_t /*home*/) override {
    work(job_);
    return {};
  }
  const RunOptions& options() override { return job_.options(); }
  [[nodiscard]] bool has_job() const override { return true; }

  Job& job_;
};

}  // namespace inspan::lazy
