#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "schedule/tasks/task.h"

namespace inspan::lazy {

struct Node;

/// A step that is not fused: it goes from arrays in memory to any number of arrays in memory.
class Primitive {
 public:
  Primitive() = default;
  Primitive(const Primitive&) = delete;
  Primitive& operator=(const Primitive&) = delete;
  virtual ~Primitive() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  /// Whether it gives the same outputs for the same inputs.
  [[nodiscard]] virtual bool is_same_as(const Primitive& other) const = 0;
  /// It has the CPU's body and, unless its layout `is_cpu_only`, the devices'.
  [[nodiscard]] virtual std::unique_ptr<Task> task(std::vector<StoragePtr> inputs,
                                                   OutputStorages outputs,
                                                   const Job& job) const = 0;

  /// The node of each output, if there are several. Computing one gives all their storage.
  std::vector<std::weak_ptr<Node>> output_nodes;
};

/// A primitive is written as a struct of its settings, which has ==, and `name` and `task` as
/// above.
template <class Typed>
class PrimitiveOf final : public Primitive {
 public:
  explicit PrimitiveOf(Typed settings) : settings_(std::move(settings)) {}

  [[nodiscard]] std::string_view name() const override { return settings_.name(); }
  [[nodiscard]] bool is_same_as(const Primitive& other) const override {
    const auto* alike = dynamic_cast<const PrimitiveOf*>(&other);
    return alike != nullptr && alike->settings_ == settings_;
  }
  [[nodiscard]] std::unique_ptr<Task> task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                           const Job& job) const override {
    return settings_.task(std::move(inputs), std::move(outputs), job);
  }

 private:
  Typed settings_;
};

}  // namespace inspan::lazy
