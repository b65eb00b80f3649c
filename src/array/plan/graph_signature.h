#pragma once

#include <cstdint>
#include <string_view>

#include "array/graph/node.h"

namespace inspan::lazy {

/// All that planning looks at in a small graph. Graphs with equal signatures differ only in their
/// arrays' elements, their numbers and their primitives' settings.
class GraphSignature {
 public:
  struct Entry {
    NodePtr node;
    std::shared_ptr<Storage> storage;  ///< If it is computed already.
    long outside_owners;
  };

  explicit GraphSignature(const NodePtr& root);

  /// False if the graph is too large, or reads what the host lacks. The rest is then unfinished.
  [[nodiscard]] bool is_complete() const { return is_complete_; }
  /// Operands come before their users, so the root is last.
  [[nodiscard]] SmallVector<Entry, 16>& entries() { return entries_; }
  void add_word(std::int64_t word) { words_.push_back(word); }
  [[nodiscard]] std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(std::int64_t)};
  }
  /// The first entry that is a constant with these bits.
  [[nodiscard]] std::size_t first_constant(Bits bits) const;

 private:
  std::size_t visit(const NodePtr& node);

  SmallVector<Entry, 16> entries_;
  SmallVector<std::int64_t, 128> words_;
  bool is_complete_ = true;
};

}  // namespace inspan::lazy
