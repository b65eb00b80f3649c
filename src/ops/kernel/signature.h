#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/operation.h"

namespace inspan {

/// The extents that a signature's names stand for in one call.
using Sizes = std::map<std::string, std::size_t, std::less<>>;

/// A product of whole numbers and names, such as "3 * n".
class Extent {
 public:
  /// Throws invalid_argument.
  explicit Extent(std::string_view text);

  /// Throws if it is beyond 2^40.
  [[nodiscard]] std::size_t value(const Sizes& sizes) const;
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool is_one_name() const { return names_.size() == 1 && factor_ == 1; }

 private:
  std::size_t factor_ = 1;
  std::vector<std::string> names_;
};

struct Declaration {
  std::string name;
  DType dtype = DType::float32;
  std::optional<std::vector<Extent>> extents{};  ///< Nothing for a number.
  std::string type_text{};
  std::optional<std::string> default_text{};

  [[nodiscard]] Shape shape(const Sizes& sizes) const;
};

/// "x: float32[n], a: float32 = 2 -> y: float32[n]"
struct Signature {
  /// Throws invalid_argument.
  explicit Signature(std::string_view text);

  /// Null if there is none.
  [[nodiscard]] const Declaration* find(std::string_view name) const;
  [[nodiscard]] bool has_size(std::string_view name) const;
  /// Throws unless the extent uses only the signature's sizes.
  void require_known(const Extent& extent) const;
  /// Throws unless each array among the arguments has its type and shape.
  [[nodiscard]] Sizes sizes_of(const Values& arguments) const;

  std::vector<Declaration> inputs;
  std::vector<Declaration> outputs;
};

/// Letters, digits and _, with no digit first, and at most 64 of them.
bool is_identifier(std::string_view text);

}  // namespace inspan
