#pragma once

#include <string>

#include "array/graph/node.h"
#include "schedule/stored_task.h"

namespace inspan::lazy {

/// Its inputs are the array, the int64 indices and the values. Order matters, so it is one item.
class ScatterTask final : public StoredTask {
 public:
  ScatterTask(DType dtype, const Scattering& scattering, std::vector<StoragePtr> inputs,
              StoragePtr output);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] KernelSource kernel() const override { return {"scatter", source_}; }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;
  [[nodiscard]] Range writes(Range /*items*/) const override { return {0, output()->bytes()}; }
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  DType dtype_;
  Scattering scattering_;
  std::string source_;
};

}  // namespace inspan::lazy
