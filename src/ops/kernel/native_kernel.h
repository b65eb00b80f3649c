#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "inspan/kernel.h"
#include "ops/kernel/entry_point.h"
#include "ops/kernel/signature.h"
#include "schedule/device_slot.h"

namespace inspan {

/// A user's source for a driver's compiler. Any thread may call it.
class NativeKernel {
 public:
  /// Throws unless the entry point's parameters are the signature's. Both must outlive it.
  NativeKernel(const KernelDefinition& definition, const Signature& signature, EntryPoint entry);

  /// Throws bad_input with the compiler's words.
  void compile(Job& job) const;
  Values run(const Values& arguments, Job& job) const;

 private:
  void check_parameter(const EntryPoint::Parameter& parameter) const;
  std::shared_ptr<const Program> program_for(DeviceSlot& slot, Job& job) const;

  const KernelDefinition& definition_;
  const Signature& signature_;
  EntryPoint entry_;
  std::optional<Extent> threads_;
  mutable std::mutex mutex_;
  mutable std::map<const DeviceSlot*, std::shared_ptr<const Program>> programs_;
};

}  // namespace inspan
