#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "array/fused/argument_table.h"

namespace inspan::lazy {

/// Writes the C that finds a load's element, and names the words of the table that it uses. The
/// text needs the types Position and Offset, and the position `at`.
class Indexing {
 public:
  Indexing(const Kernel& kernel, const KernelForm& form) : form_(form), table_(kernel) {}

  [[nodiscard]] const TableLayout& table() const { return table_; }
  /// The name of a word, which is an i64.
  std::string word(std::size_t index);
  /// Those that were named, in order.
  [[nodiscard]] const std::vector<std::size_t>& words() const { return words_; }

  /// Lines that define the coordinates i0, i1 and so on, if any load needs them.
  std::string coordinates();
  /// The index for the position that is `along` past `at` on the last axis.
  std::string index_of(std::size_t load, std::string_view along);
  /// Where the pack begins that a packed load would read at `at`, were it not nudged along it.
  std::string pack_index_of(std::size_t load);
  /// The macro that gives a map's slot its position.
  std::string position_macro();

 private:
  std::string offset(std::size_t index) { return "(Offset)" + word(index); }
  std::string quotient(std::string_view dividend, std::size_t divisor);
  std::string index(std::size_t load, std::string_view along, bool has_last_edge);
  /// What an edged step adds to the coordinate.
  std::string move_of(std::size_t load, std::size_t axis, const std::string& coordinate);

  const KernelForm& form_;
  TableLayout table_;
  std::map<std::size_t, std::size_t> numbers_;
  std::vector<std::size_t> words_;
};

}  // namespace inspan::lazy
