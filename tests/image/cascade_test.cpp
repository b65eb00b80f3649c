#include <gtest/gtest.h>

#include <random>

#include "core/text.h"
#include "image/cascade/synthetic.h"
#include "inspan/detect.h"
#include "ops/conformance.h"
#include "ops/detect/detect.h"
#include "schema/selftest.h"
#include "support/expect_error.h"

namespace inspan {
namespace {

constexpr std::string_view kNewFormat = R"(<?xml version="1.0"?>
<opencv_storage><cascade><stageType>BOOST</stageType><featureType>HAAR</featureType>
<height>8</height><width>10</width><featureParams><maxCatCount>0</maxCatCount></featureParams>
<stages><_><stageThreshold>0.25</stageThreshold><weakClassifiers><_>
  <internalNodes>1 0 0 0.01 -1 -2 1 -0.02</internalNodes><leafValues>0.5 -1. 0.75</leafValues>
</_></weakClassifiers></_></stages>
<features>
  <_><rects><_>0 0 10 8 -1.</_><_>0 0 5 8 2.</_></rects></_>
  <_><rects><_>4 0 4 4 -1.</_><_>4 0 2 4 2.</_></rects><tilted>1</tilted></_>
</features></cascade></opencv_storage>)";

constexpr std::string_view kOldFormat = R"(<opencv_storage><plate type_id="opencv-haar-classifier">
<size>10 8</size><stages><_><trees><_>
  <_><!-- root --><feature><rects><_>0 0 10 8 -1.</_><_>0 0 5 8 2.</_></rects><tilted>0</tilted></feature>
    <threshold>0.01</threshold><left_node>1</left_node><right_val>0.5</right_val></_>
  <_><feature><rects><_>4 0 4 4 -1.</_><_>4 0 2 4 2.</_></rects><tilted>1</tilted></feature>
    <threshold>-0.02</threshold><left_val>-1.</left_val><right_val>0.75</right_val></_>
</_></trees><stage_threshold>0.25</stage_threshold><parent>-1</parent><next>-1</next></_></stages>
</plate></opencv_storage>)";

std::string edited(std::string_view xml, std::string_view from, std::string_view to) {
  return std::string(xml).replace(xml.find(from), from.size(), to);
}

Values boxes_with(std::string_view xml) {
  const DetectResult found =
      detect(clouds(40, 30, 1), {.cascade = Cascade::parse(xml), .neighbors = 0});
  EXPECT_GT(found.votes.size(), 50U);
  return {{"boxes", found.boxes}, {"scores", found.scores}};
}

TEST(CascadeFile, BothFormatsAndWaysOfSavingGiveTheSameBoxes) {
  const Values expected = boxes_with(kNewFormat);
  std::string wide = "\xFF\xFE";
  for (const char letter : kNewFormat) wide += {letter, '\0'};
  for (const std::string& xml :
       {std::string(kOldFormat), "\xEF\xBB\xBF" + std::string(kNewFormat), wide,
        replace_all(kNewFormat, '\n', '\r'), edited(kNewFormat, "1 0 0 ", "1 0 <!-- 7 --> 0 ")}) {
    EXPECT_TRUE(identical(boxes_with(xml), expected));
  }
}

TEST(CascadeFile, EachFaultIsRefusedWithItsCause) {
  struct Fault {
    std::string_view from, to, cause;
    std::string_view xml = kNewFormat;
    ErrorCode code = ErrorCode::bad_input;
  };
  const std::string lbp = SyntheticCascade{.window = {3, 3}, .is_lbp = true}.xml();
  for (const Fault& fault : std::initializer_list<Fault>{
           {"0 0 5 8", "6 0 5 8", "feature 0: the rectangle 6 0 5 8 lies outside the 10 x 8"},
           {"0 0 5 8", "0 -1 5 8", "lies outside"},
           {"0 0 5 8", "5 0 -2 8", "lies outside"},
           {"4 0 2 4", "3 0 2 4", "the tilted rectangle 3 0 2 4 lies outside"},
           {"4 0 2 4", "4 3 2 4", "the tilted rectangle"},
           {"0 0 1 1", "0 0 2 1", "lies outside", lbp},
           {"0 0 5 8 2.", "0 0 5 8", "has 4 numbers, not 5"},
           {"0 0 5 8", "0 0 4.5 8", "whole number"},
           {"1 0 0 0.01", "1 0 2 0.01", "stage 0: tree 0: a feature's index is 2"},
           {"1 0 0 0.01", "2 0 0 0.01", "a child's index is 2"},
           {"-1 -2 1", "-1 -3 1", "a child's index is -3"},
           {"-1 -2 1", "1 -2 1", "cycle: node 1 is reached twice"},
           {"1 0 0 0.01", "-1 0 0 0.01", "cannot be reached"},
           {"0.01", "nan", "not a finite number"},
           {"0.01", "1e39", "not a finite number"},
           {"0.01", "0,01", "'0,01'"},
           {"0.5 -1. 0.75", "0.5 -1.", "<leafValues> has 2 numbers, not 3"},
           {"<stageThreshold>0.25</stageThreshold>", "", "<stageThreshold> is missing"},
           {"<height>8", "<height>0", "the window's height is 0"},
           {"</opencv_storage>", "", "not whole XML"},
           {"<height>8", "<height>99999", "the limit is 256", kNewFormat, ErrorCode::too_large},
           {"HAAR", "HOG", "'HOG'", kNewFormat, ErrorCode::unsupported_format},
           {"<left_node>1", "<left_node>0", "cycle", kOldFormat},
           {"<left_node>1", "<left_node>2", "left_node is 2", kOldFormat},
           {"<left_val>-1.</left_val>", "<left_node>1</left_node>", "cycle", kOldFormat},
           {"0 0 5 8", "0 1 5 8", "lies outside", kOldFormat},
           {"x", "", "empty", "x"},
           {"x", "<html><body/></html>", "web page", "x"},
           {"x", "<opencv_storage><m>1</m></opencv_storage>", "holds no cascade", "x"},
       }) {
    EXPECT_TRUE(fails(fault.code, fault.cause, [&] {
      Cascade::parse(edited(fault.xml, fault.from, fault.to));
    })) << fault.to;
  }
}

std::string mutated_xml(std::string xml, std::mt19937& random) {
  static const std::vector<std::string_view> words =
      split("0 1 2 3 -1 -2 7 255 256 0.5 1e-30 -1e-6 1e6 3e38 -3e38 2147483647 <_> </_> &", ' ');
  for (auto edits = 1 + random() % 3; edits > 0 && !xml.empty(); --edits) {
    const std::size_t at = random() % xml.size();
    const auto kind = random() % 12;
    if (kind == 0) xml[at] = static_cast<char>(random());
    if (kind == 1) xml.erase(at, random() % 60);
    if (kind == 2) xml.insert(at, xml.substr(random() % xml.size(), random() % 200));
    const std::size_t digit = xml.find_first_of("-0123456789", at);
    if (kind < 3 || digit == std::string::npos) continue;
    xml.replace(digit, xml.find_first_of(" <", digit) - digit, words[random() % words.size()]);
  }
  return xml;
}

TEST(CascadeFile, AMutantIsRefusedOrGivesThePlainResult) {
  const std::vector<std::string> seeds = {
      std::string(kNewFormat), std::string(kOldFormat),
      SyntheticCascade{.window = {9, 9}, .is_lbp = true, .stages = 2, .trees = 2, .nodes = 2}.xml(),
      SyntheticCascade{.window = {24, 20}, .has_tilted = true, .stages = 2, .trees = 3}.xml()};
  const Array image = clouds(44, 30, 2);
  const auto rounds = parse_number<unsigned>(environment("INSPAN_FUZZ_ROUNDS").value_or("3000"));
  unsigned loaded = 0;
  for (unsigned seed = 0; seed < rounds.value_or(0); ++seed) {
    std::mt19937 random(seed);
    const std::string xml = mutated_xml(seeds[seed % seeds.size()], random);
    Values arguments = {{"image", image}, {"scale", 1.4}, {"neighbors", 0}};
    try {
      arguments["cascade"] = Object(Cascade::parse(xml));
    } catch (const Error& error) {
      ASSERT_LE(error.code(), ErrorCode::too_large) << error.what();
      continue;
    }
    ++loaded;
    Job job({.devices = "cpu", .threads = 1});
    const Values outputs = detect_operation().run(arguments, job);
    for (const auto& [name, expected] : detect_reference(arguments)) {
      ASSERT_TRUE(identical({{name, outputs.at(name)}}, {{name, expected}})) << xml;
    }
  }
  EXPECT_GT(loaded, rounds.value_or(0) / 10);
}

}  // namespace
}  // namespace inspan
