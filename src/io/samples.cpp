#include "io/samples.h"

#include <algorithm>

#include "core/element_types.h"
#include "core/memory/buffer_pool.h"

namespace inspan {

std::optional<DType> SampleType::dtype() const {
  return dtype_with(static_cast<NumberKind>(kind), bytes);
}

Array load_samples(std::string_view stored, SampleType type, Shape shape) {
  const DType dtype = type.dtype().value_or(DType::uint8);
  std::shared_ptr<void> memory = acquire_memory(stored.size());
  auto* const first = static_cast<char*>(memory.get());
  if (dtype == DType::boolean) {
    std::ranges::transform(stored, first, [](char byte) { return static_cast<char>(byte != 0); });
  } else {
    std::ranges::copy(stored, first);
  }
  visit_width(size_of(real_type(dtype)), [&]<class Word>(Word) {
    for (std::size_t at = 0; type.is_big_endian && at + sizeof(Word) <= stored.size();
         at += sizeof(Word))
      std::reverse(first + at, first + at + sizeof(Word));
  });
  return {dtype, std::move(shape), std::move(memory)};
}

}  // namespace inspan
