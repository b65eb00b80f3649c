#include <gtest/gtest.h>

#include "core/files/files.h"
#include "fuzz/parsers.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

// Each file is named PARSER.WHAT_IT_SHOWED.
TEST(Fuzzing, WhatOnceBrokeAParserIsNowTakenOrRefused) {
  std::size_t count = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(FINDINGS)) {
    EXPECT_NO_THROW(feed(parsers().at(file.path().stem()), read_document(file))) << file;
    ++count;
  }
  EXPECT_GT(count, 0U);
}

}  // namespace
}  // namespace inspan
