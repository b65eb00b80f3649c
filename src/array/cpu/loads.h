#pragma once

#include <cstddef>
#include <memory>

#include "array/cpu/moves.h"
#include "array/plan/access.h"

namespace inspan::lazy {

/// Brings one of a kernel's loads into row-major blocks.
class Loader {
 public:
  /// Without `elements`, each value is its own index, as an int64.
  Loader(const Access& access, const Shape& space, const std::byte* elements, std::size_t length,
         std::size_t element_bytes, std::byte* buffer, const Moves& moves);

  /// The values at these positions, with padding that may be read: in place if they lie in a row
  /// there, else in the buffer.
  const void* load(Range positions);
  /// Whether positions that need no padding are always given in place.
  [[nodiscard]] bool is_in_place() const { return is_dense_ && elements_ != nullptr; }

 private:
  template <class T, class Source>
  const void* load(Range positions, const Source& source);

  /// For rows whose elements lie far apart while their neighbours in the next row lie beside them.
  template <class T>
  const void* load_from_panel(std::int64_t row_start, std::size_t rows_left, std::size_t column);

  /// For short rows that are all the same, as in a matrix less its means.
  template <class T>
  const void* load_repeated_rows(Range positions);

  const Access& access_;
  const Shape& space_;
  const std::byte* elements_;
  std::size_t length_;
  std::size_t element_bytes_;
  std::byte* buffer_;
  const Moves& moves_;
  bool is_dense_;
  // The buffer holds this many copies of the element at this index.
  std::size_t repeats_ = 0;
  std::int64_t repeated_ = 0;
  // Whole rows, from the one that starts at this index on.
  std::shared_ptr<void> panel_;
  std::int64_t panel_start_ = 0;
  std::size_t panel_rows_ = 0;
  bool is_transposed_;
  bool repeats_rows_;
};

}  // namespace inspan::lazy
