#include <cstdint>
#include <vector>

#include "core/memory/buffer_pool.h"
#include "inspan/array.h"
#include "support/expect_error.h"

namespace inspan {
namespace {

TEST(Array, CopyOwnsAndBorrowDoesNot) {
  std::vector<float> values = {1, 2, 3, 4, 5, 6};
  const Array copied = Array::copy(values, {2, 3});
  const Array borrowed = Array::borrow(values, {2, 3});
  EXPECT_TRUE(copied.identical_to(borrowed));
  EXPECT_FALSE(copied.identical_to(borrowed.reshape({3, 2})));
  EXPECT_EQ(borrowed.values<float>().data(), values.data());
  values[5] = 0;
  EXPECT_EQ(copied.values<float>()[5], 6);
}

TEST(Array, NamesMistakesOfShapeAndType) {
  const std::vector<std::int32_t> values(6);
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "6 values do not fit the shape (4, 2)",
                    [&] { Array::borrow(values, {4, 2}); }));
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "holds int32, not float64",
                    [&] { std::ignore = Array::borrow(values, {6}).values<double>(); }));
  EXPECT_TRUE(fails(ErrorCode::too_large, "too many elements",
                    [&] { Array::borrow(values, {1UL << 40, 1UL << 40}); }));
  EXPECT_TRUE(
      fails(ErrorCode::invalid_argument, "no data", [] { Array(DType::uint8, {1}, nullptr); }));
}

TEST(Error, CodesAreStable) {
  int number = 0;
  for (const char* name : {"invalid_argument", "not_found", "bad_input", "unsupported_format",
                           "too_large", "unknown_device", "io_failure", "device_failure",
                           "out_of_memory", "cancelled", "internal"}) {
    const auto code = static_cast<ErrorCode>(++number);
    EXPECT_STREQ(name_of(code), name);
    EXPECT_EQ(is_callers_fault(code), number <= 6);
  }
}

TEST(BufferPool, ReusesAlignedBlocks) {
  BufferPool pool;
  const void* first = pool.acquire(1000000).get();
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(first) % BufferPool::kAlignment, 0);
  const auto again = pool.acquire(999000);
  EXPECT_EQ(again.get(), first);
  EXPECT_NE(pool.acquire(999000).get(), first);
}

TEST(BufferPool, KeepsNoMoreThanItsLimit) {
  BufferPool pool(3 * kMebibyte);
  std::vector<std::shared_ptr<void>> blocks(5);
  for (auto& block : blocks) block = pool.acquire(kMebibyte);
  blocks.push_back(pool.acquire(4 * kMebibyte));
  blocks.clear();
  EXPECT_EQ(pool.idle_bytes(), 3 * kMebibyte);
  EXPECT_TRUE(fails(ErrorCode::out_of_memory, "cannot allocate", [&] { pool.acquire(SIZE_MAX); }));
}

}  // namespace
}  // namespace inspan
