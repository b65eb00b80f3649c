#include "ops/plates/decoding.h"

#include <gtest/gtest.h>

#include <cmath>

#include "support/expect_error.h"

namespace inspan {
namespace {

Votes votes_for(const std::vector<std::string>& texts) {
  Votes votes;
  for (const std::string& text : texts) {
    PlateReading reading;
    for (const char sign : text) reading.emplace_back().at(kPlateSigns.find(sign)) = 1;
    votes.add(reading, 1);
  }
  return votes;
}

std::string spelt(const char* formats, const std::vector<std::string>& texts) {
  return PlateFormats(formats).decode(votes_for(texts)).value_or(DecodedText{"none"}).text;
}

TEST(PlateFormats, TurnASignIntoTheOneThatLooksLikeIt) {
  EXPECT_EQ(spelt("", {"0B5I"}), "0B5I");
  EXPECT_EQ(spelt("@#-@ #", {"0B5I"}), "O8S1");
  EXPECT_EQ(spelt("[a-d]?5#", {"0B5I"}), "DB51");
  EXPECT_EQ(spelt("####, @@@@,@@##", {"XY12"}), "XY12");
}

TEST(PlateFormats, DropAStrayAtAnEndButNothingElse) {
  EXPECT_EQ(spelt("@@###", {"XY1234"}), "XY123");
  EXPECT_EQ(spelt("@@###", {"3XY123"}), "XY123");
  EXPECT_EQ(spelt("@@###", {"XY12"}), "none");
  EXPECT_EQ(spelt("@@###", {"XYXYX"}), "none");
}

TEST(PlateFormats, SpellWhatMostReadingsSayOfEachPlace) {
  EXPECT_EQ(spelt("", {"XB12", "A812", "AB72", "AB123"}), "AB12");
  const auto confidence = [](const std::vector<std::string>& texts) {
    return PlateFormats("").decode(votes_for(texts)).value_or(DecodedText()).confidence;
  };
  EXPECT_EQ(confidence({"AB12", "AB12"}), 1);
  EXPECT_NEAR(confidence({"AB12", "AB13"}), std::sqrt(0.5), 1e-6);
}

TEST(PlateFormats, NameWhatIsWrongWithThem) {
  for (const auto& [format, cause] : {std::pair{"@@[AB", "lacks a ]"},
                                      {"@@[]#", "empty brackets"},
                                      {"@@[Z-A]", "backwards"},
                                      {"@@*##", "no plate"},
                                      {"@#", "3 to 12"},
                                      {"#############", "3 to 12"}}) {
    EXPECT_TRUE(fails(ErrorCode::invalid_argument, cause, [text = format] { PlateFormats{text}; }));
  }
}

}  // namespace
}  // namespace inspan
