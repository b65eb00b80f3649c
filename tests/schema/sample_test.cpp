#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "ops/conformance.h"

namespace inspan {

namespace {

template <class Element>
Value row_of(Element first, Element second) {
  return Array::copy(std::array{first, second}, {2});
}

bool agrees(const Sample& sample, const Value& given, const Value& expected) {
  return agree(sample, {{"x", given}}, {{"x", expected}});
}

const Sample kRelative{.name = "", .arguments = {}, .relative_tolerance = 1e-3};
const Sample kAbsolute{.name = "", .arguments = {}, .absolute_tolerance = 1e-2};

TEST(Agree, RealNumbersMayDifferByTheToleranceAndNoMore) {
  for (const Sample& sample : {kRelative, kAbsolute}) {
    for (const double off : {0.005, 0.02, static_cast<double>(NAN), HUGE_VAL}) {
      const bool is_close = off == 0.005;
      EXPECT_EQ(agrees(sample, 10 + off, 10.0), is_close);
      EXPECT_EQ(agrees(sample, row_of(10.0, off), row_of(10.0, 0.0)), is_close);
      EXPECT_EQ(agrees(sample, row_of(10.F, static_cast<float>(off)), row_of(10.F, 0.F)), is_close);
      EXPECT_EQ(agrees(sample, records_of({{{"y", 10 + off}}}), records_of({{{"y", 10.0}}})),
                is_close);
    }
  }
}

TEST(Agree, AllElseMustBeEqualWhateverTheTolerance) {
  const Sample loose{.name = "", .arguments = {}, .absolute_tolerance = 100};
  const Array pair = std::get<Array>(row_of(1.0, 2.0));
  EXPECT_FALSE(agrees(loose, row_of(1, 2), row_of(1, 3)));
  EXPECT_FALSE(agrees(loose, row_of(1.F, 2.F), pair));
  EXPECT_FALSE(agrees(loose, pair.reshape({2, 1}), pair));
  EXPECT_FALSE(agrees(loose, std::int64_t{1}, std::int64_t{2}));
  EXPECT_FALSE(agrees(loose, std::string("a"), std::string("b")));
  EXPECT_FALSE(agrees(loose, records_of({}), records_of({Values()})));
  EXPECT_FALSE(agrees(loose, Object(1), Object(2)));
  EXPECT_FALSE(agree(loose, {}, {{"x", true}}));
  EXPECT_FALSE(agree(loose, {{"x", true}}, {}));
}

TEST(Agree, WithoutAToleranceTheBitsMustBeTheSame) {
  EXPECT_TRUE(agrees({}, row_of(1.0, 2.0), row_of(1.0, 2.0)));
  EXPECT_FALSE(agrees({}, std::nextafter(1.0, 2.0), 1.0));
  const auto images = [](std::uint8_t level) {
    return std::vector{std::get<Array>(row_of(level, level))};
  };
  EXPECT_FALSE(agrees({}, images(1), images(2)));
}

}  // namespace

}  // namespace inspan
