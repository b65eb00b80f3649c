#include <gtest/gtest.h>

#include "core/text_decoder.h"

namespace inspan {

namespace {

std::string utf16_file(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : u"\uFEFF" + std::u16string(text)) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(TextDecoder, KeepsEveryCharacterWhereverThePartsAreCut) {
  const std::string text = "x;h\u00F6he;\u9AD8\U0001F600\n";
  const std::u16string wide = u"x;h\u00F6he;\u9AD8\U0001F600\n";
  for (const std::string& file :
       {text, "\uFEFF" + text, utf16_file(wide, false), utf16_file(wide, true)}) {
    for (std::size_t cut = 3; cut <= file.size(); ++cut) {
      TextDecoder decoder;
      std::string decoded(decoder.decode(std::string_view(file).substr(0, cut)));
      decoded += decoder.decode(std::string_view(file).substr(cut));
      EXPECT_EQ(decoded, text) << cut;
    }
  }
}

TEST(TextDecoder, MarksHalfASurrogatePair) {
  TextDecoder decoder;
  EXPECT_EQ(decoder.decode(utf16_file(std::u16string{u'a', 0xD83D, u'b'}, false)), "a\uFFFDb");
}

}  // namespace

}  // namespace inspan
