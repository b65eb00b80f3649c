#pragma once

#include <any>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "inspan/array.h"
#include "inspan/box.h"

namespace inspan {

class Records;

/// A value of a type that only its own kind of data knows.
class Object {
 public:
  template <class Type>
    requires(!std::is_same_v<Type, Object>)
  explicit Object(Type value) : held_(std::make_shared<const std::any>(std::move(value))) {}

  /// Null if it is of another type.
  template <class Type>
  [[nodiscard]] const Type* get_if() const {
    return std::any_cast<Type>(held_.get());
  }
  template <class Type>
  [[nodiscard]] const Type& get() const {
    return std::any_cast<const Type&>(*held_);
  }

 private:
  std::shared_ptr<const std::any> held_;
};

/// monostate: not given, or not asked for.
struct Value
    : std::variant<std::monostate, bool, std::int64_t, double, std::string, Size, Box, Array,
                   std::vector<Array>, std::vector<std::int64_t>, std::vector<double>,
                   std::vector<std::string>, std::shared_ptr<const Records>, Object> {
  using variant::variant;

  // Not inline, as they take seconds to compile wherever they are used.
  Value() = default;
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();
};

using Values = std::map<std::string, Value, std::less<>>;

/// As std::get_if and std::get, for the type that an Object holds.
template <class Type>
const Type* object_if(const Value& value) {
  const auto* object = std::get_if<Object>(&value);
  return object != nullptr ? object->get_if<Type>() : nullptr;
}
template <class Type>
const Type& object_in(const Value& value) {
  return std::get<Object>(value).get<Type>();
}

/// A list of structs, each of which can be seen as named values.
class Records {
 public:
  Records() = default;
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  virtual ~Records() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;
  [[nodiscard]] virtual Values at(std::size_t index) const = 0;
};

/// For a struct that has a function `Values fields_of(const Row&)`.
template <class Row>
class RecordsOf final : public Records {
 public:
  explicit RecordsOf(std::vector<Row> given) : rows(std::move(given)) {}

  [[nodiscard]] std::size_t size() const override { return rows.size(); }
  [[nodiscard]] Values at(std::size_t index) const override { return fields_of(rows[index]); }

  static const std::vector<Row>& in(const Records& records) {
    return dynamic_cast<const RecordsOf&>(records).rows;
  }

  std::vector<Row> rows;
};

/// Records that came from another process, and so have no struct.
class PlainRecords final : public Records {
 public:
  [[nodiscard]] std::size_t size() const override { return rows.size(); }
  [[nodiscard]] Values at(std::size_t index) const override { return rows[index]; }

  std::vector<Values> rows;
};

/// As a person would type it. Empty for monostate.
std::string to_text(const Value& value);

}  // namespace inspan
