#include "schema/sample.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"

namespace inspan {

namespace {

template <class Real>
bool are_close(const Sample& sample, std::span<const Real> given, std::span<const Real> expected) {
  double largest = 0;
  for (const Real value : expected) {
    if (std::isfinite(value)) largest = std::max<double>(largest, std::abs(value));
  }
  const double bound = sample.absolute_tolerance + sample.relative_tolerance * largest;
  return std::ranges::equal(given, expected, [&](double x, double y) {
    return x == y || std::abs(x - y) <= bound || (std::isnan(x) && std::isnan(y));
  });
}

bool is_exact(const Sample& sample) {
  return sample.relative_tolerance == 0 && sample.absolute_tolerance == 0;
}

bool arrays_agree(const Sample& sample, const Array& given, const Array& expected) {
  if (is_exact(sample)) return given.identical_to(expected);
  if (given.dtype() != expected.dtype() || given.shape() != expected.shape()) return false;
  return visit_elements(expected, [&]<class Element>(std::span<const Element> values) {
    if constexpr (std::is_floating_point_v<Element>) {
      return are_close(sample, given.values<Element>(), values);
    } else {
      return given.identical_to(expected);
    }
  });
}

bool records_agree(const Sample& sample, const Records& given, const Records& expected) {
  if (given.size() != expected.size()) return false;
  for (std::size_t at = 0; at < given.size(); ++at) {
    if (!agree(sample, given.at(at), expected.at(at))) return false;
  }
  return true;
}

bool values_agree(const Sample& sample, const Value& given, const Value& expected) {
  if (given.index() != expected.index() || std::holds_alternative<Object>(given)) return false;
  if (const auto* real = std::get_if<double>(&given); real != nullptr && !is_exact(sample)) {
    return are_close<double>(sample, {real, 1}, {&std::get<double>(expected), 1});
  }
  if (const auto* array = std::get_if<Array>(&given)) {
    return arrays_agree(sample, *array, std::get<Array>(expected));
  }
  if (const auto* arrays = std::get_if<std::vector<Array>>(&given)) {
    return std::ranges::equal(
        *arrays, std::get<std::vector<Array>>(expected),
        [&](const Array& one, const Array& other) { return arrays_agree(sample, one, other); });
  }
  using Rows = std::shared_ptr<const Records>;
  if (const auto* rows = std::get_if<Rows>(&given)) {
    return records_agree(sample, **rows, *std::get<Rows>(expected));
  }
  return to_text(given) == to_text(expected);
}

}  // namespace

std::optional<std::string> first_difference(const Sample& sample, const Values& given,
                                            const Values& expected) {
  for (const auto& [name, value] : expected) {
    const auto found = given.find(name);
    if (found == given.end()) return name;
    if (std::ranges::count(sample.unchecked, name) > 0) continue;
    if (!values_agree(sample, found->second, value)) return name;
  }
  for (const auto& [name, value] : given) {
    if (!expected.contains(name)) return name;
  }
  return std::nullopt;
}

}  // namespace inspan
