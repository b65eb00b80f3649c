#include "array/primitives/primitives.h"

#include "array/primitives/concatenate_task.h"
#include "array/primitives/matmul_task.h"
#include "array/primitives/scatter_task.h"
#include "array/primitives/sort_task.h"

namespace inspan::lazy {

std::unique_ptr<StoredTask> primitive_task(const Node& node, DType operand_type,
                                           std::vector<StoragePtr> inputs, StoragePtr output,
                                           const Job& job) {
  switch (node.op) {
    case Op::concatenate:
      return std::make_unique<ConcatenateTask>(node.dtype, node.settings, std::move(inputs),
                                               std::move(output));
    case Op::sort:
    case Op::argsort:
      return std::make_unique<SortTask>(node.op, operand_type, node.shape.back(),
                                        std::move(inputs[0]), std::move(output));
    case Op::scatter:
      return std::make_unique<ScatterTask>(node.dtype, node.settings_as<Scattering>(),
                                           std::move(inputs), std::move(output));
    case Op::matmul:
      return std::make_unique<MatmulTask>(node.dtype, node.settings_as<Product>(), job.threads(),
                                          std::move(inputs), std::move(output));
    default:
      return nullptr;
  }
}

}  // namespace inspan::lazy
