#pragma once

#include <functional>

#include "core/job.h"

namespace inspan::lazy {

/// Supplies the Job whenever a thread has arrays to compute, which building an expression may
/// also need. While one lives, it is its thread's current context.
class Context {
 public:
  Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context();

  /// Runs the work in the thread's current context; without one, with the default options.
  static Result run_here(const std::function<void(Job&)>& work);

 protected:
  virtual Result run(const std::function<void(Job&)>& work) = 0;

 private:
  Context* outer_;
};

/// Does all work as part of one job.
class JobContext final : public Context {
 public:
  explicit JobContext(Job& job) : job_(job) {}

 private:
  Result run(const std::function<void(Job&)>& work) override {
    work(job_);
    return {};
  }

  Job& job_;
};

}  // namespace inspan::lazy
