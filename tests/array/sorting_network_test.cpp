// The networks of AVX-512's width, which the compiler can also build from narrower vectors. So they
// are tested on any processor.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "array/primitives/sort/sorting_network-inl.h"

namespace inspan {
namespace {

template <class T, std::size_t kRows, std::size_t kLanes>
void expect_to_sort() {
  std::mt19937_64 random(1);
  std::vector<T> keys(kRows * kLanes);
  for (int round = 0; round < 200; ++round) {
    std::ranges::generate(keys,
                          [&] { return static_cast<T>(round % 2 == 0 ? random() : random() % 3); });
    std::vector<T> expected = keys;
    std::ranges::sort(expected);
    lazy::HWY_NAMESPACE::SortingNetwork<T, kRows, kLanes>::sort(keys.data());
    ASSERT_EQ(keys, expected);
  }
}

TEST(SortingNetwork, SortsWithWideVectors) {
  expect_to_sort<std::int32_t, 16, 16>();
  expect_to_sort<std::int64_t, 16, 8>();
}

}  // namespace
}  // namespace inspan
