#include <gtest/gtest.h>

#include "io/base64.h"

namespace inspan {

namespace {

std::string to_base64(std::string_view bytes) {
  std::string text;
  append_base64(text, bytes);
  return text;
}

TEST(Base64, GivesTheVectorsOfRfc4648WithOrWithoutPadding) {
  const std::vector<std::string> texts = {"",         "Zg==",     "Zm8=",    "Zm9v",
                                          "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
  for (std::size_t length = 0; length < texts.size(); ++length) {
    const std::string bytes("foobar", length);
    EXPECT_EQ(to_base64(bytes), texts[length]);
    EXPECT_EQ(from_base64(texts[length]), bytes);
    EXPECT_EQ(from_base64(texts[length].substr(0, texts[length].find('='))), bytes);
  }
}

TEST(Base64, KeepsEveryByteOfALongInput) {
  std::string bytes(7'000'001, '\0');
  for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<char>(at * 7 % 257);
  EXPECT_TRUE(from_base64(to_base64(bytes)) == bytes);
}

TEST(Base64, RefusesOtherText) {
  for (const char* text : {"Z", "Zg==Zg==", "Zm9v    ", "Zm9v\n", "Zm9v----", "Zm_v", "Zm9\xC3"})
    EXPECT_EQ(from_base64(text), std::nullopt) << text;
}

}  // namespace

}  // namespace inspan
