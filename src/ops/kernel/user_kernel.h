#pragma once

#include <optional>

#include "inspan/kernel.h"
#include "ops/kernel/native_kernel.h"

namespace inspan {

/// A user's kernel or expression as an operation. Any thread may call it.
class UserKernel {
 public:
  static constexpr std::size_t kLongestSource = kMebibyte;

  /// Throws if the definition is wrong. It compiles and runs nothing.
  explicit UserKernel(KernelDefinition definition);
  UserKernel(const UserKernel&) = delete;
  UserKernel& operator=(const UserKernel&) = delete;
  ~UserKernel() = default;

  [[nodiscard]] const KernelDefinition& definition() const { return definition_; }
  [[nodiscard]] const Operation& operation() const { return operation_; }
  [[nodiscard]] bool is_native() const { return native_.has_value(); }

  /// Throws what a first call would say of the source.
  void check(Job& job) const;

 private:
  void choose_entry_point();
  void describe();
  [[nodiscard]] Expr expression_of(const Values& arguments) const;
  Values run(const Values& arguments, Job& job) const;

  KernelDefinition definition_;
  Signature signature_;
  std::optional<NativeKernel> native_;
  Operation operation_;
};

}  // namespace inspan
