#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <span>
#include <type_traits>
#include <vector>

#include "array/graph/op.h"
#include "array/graph/scalar.h"
#include "array/graph/settings.h"
#include "core/memory/small_vector.h"

namespace inspan {
class Storage;
}

namespace inspan::lazy {

constexpr std::size_t kMaxAxes = 32;
constexpr std::size_t kMaxElements = std::size_t{1} << 40;

class Primitive;
struct Node;
using NodePtr = std::shared_ptr<Node>;
using Operands = SmallVector<NodePtr, 3>;

/// A constant's bits; a view's first index in its operand and then its strides; the bytes of each
/// output of a primitive that has several; an output's place among them; or else a struct of
/// settings.h.
using Settings = SmallVector<std::int64_t, 3>;

template <class T>
  requires std::has_unique_object_representations_v<T>
Settings to_settings(const T& value) {
  Settings words(sizeof value / sizeof(std::int64_t));
  std::memcpy(words.data(), &value, sizeof value);
  return words;
}

/// One step of an expression. The operands of an elementwise node have its size or just one
/// element; any other broadcast is a view.
struct Node {
  Op op = Op::stored;
  DType dtype = DType::float64;
  bool is_weak = false;     ///< A plain number, which gives way to an array's type.
  bool is_inexact = false;  ///< Devices may not agree on its last bits.
  /// It stands for memory that its owner may change, and so never keeps what it has shown.
  bool is_borrowed = false;
  std::uint8_t home = 0;  ///< The device that it was put on; see home_device.h.
  unsigned round = 0;     ///< Of its thread's loop; see carried.h.
  Shape shape;
  std::size_t size = 0;
  Settings settings;
  std::shared_ptr<const Primitive> primitive;  ///< Of Op::primitive.

  // Under graph_mutex(). Once a node has been computed it has storage and no operands.
  Operands operands;
  std::shared_ptr<Storage> storage;
  bool was_fused = false;  ///< An evaluation has computed it without storing it.
  std::size_t visit = 0;   ///< A hint to where a walk of the graph has noted it.

  // Upper bounds on the steps still to be computed in a row, and on the bytes that they keep alive.
  std::atomic<std::size_t> depth{0};
  std::atomic<std::size_t> held_bytes{0};

  [[nodiscard]] std::size_t bytes() const { return size * element_type(dtype).bytes; }
  [[nodiscard]] bool has_several_outputs() const {
    return op == Op::primitive && !settings.empty();
  }
  /// Of Op::output.
  [[nodiscard]] std::size_t output_index() const { return static_cast<std::size_t>(settings[0]); }

  template <class T>
  [[nodiscard]] T settings_as() const {
    T value;
    std::memcpy(static_cast<void*>(&value), settings.data(), sizeof value);
    return value;
  }
};

/// Held only briefly. Nodes must not be destroyed under it: that may call into Python.
std::mutex& graph_mutex();

/// Gives computed nodes their storage. It holds the graph's lock.
class Publisher {
 public:
  void keep(Node& node, const std::shared_ptr<Storage>& storage);

 private:
  SmallVector<NodePtr, 8> dropped_;  // Destroyed after the lock is given up.
  std::scoped_lock<std::mutex> lock_{graph_mutex()};
};

/// An empty result becomes a constant, so no kernel ever meets one. Throws if the shape is beyond
/// the limits.
NodePtr make_node(Op op, DType dtype, Shape shape, Operands operands = {}, Settings settings = {});
NodePtr make_constant(DType dtype, Bits bits, Shape shape = {});
NodePtr make_stored(DType dtype, Shape shape, std::shared_ptr<Storage> storage);

struct ArrayType {
  DType dtype;
  Shape shape;
};

/// A node for each output.
std::vector<NodePtr> make_primitive(const std::shared_ptr<Primitive>& primitive, Operands operands,
                                    std::span<const ArrayType> outputs);

/// The storage of a node that has been computed and is not borrowed, if the host has all of it.
std::shared_ptr<Storage> settled_storage(const Node& node);

/// A function may give its operand back. If that is borrowed, this gives a node of its own for the
/// result, which stays as it is once computed.
NodePtr as_result(NodePtr node);

/// The node that a chain should be cut at by computing it, lest the chain grow too deep for the
/// stack or keep too many arrays alive. Null if there is no need.
NodePtr materialization_point(const NodePtr& node);

}  // namespace inspan::lazy
