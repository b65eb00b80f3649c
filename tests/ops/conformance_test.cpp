#include "ops/conformance.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "ops/catalog.h"

namespace inspan {
namespace {

struct Case {
  const Operation* operation;
  Sample sample;
  Values expected;  // Filled on first need.
};

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const Operation* operation : operations()) {
    for (Sample& sample : operation->samples()) cases.push_back({operation, std::move(sample), {}});
  }
  return cases;
}

Values reference_for(const Case& tested) {
  // An operation that is missing here fails every conformance test.
  const std::map<std::string, Values (*)(const Values&)> references = {
      {"hough", hough_reference},
      {"eval", eval_reference},
      {"detect", detect_reference},
      {"trend", trend_reference},
      {"rmsd", rmsd_reference},
      {"align", align_reference},
      {"grey", grey_reference},
      {"subtract", subtract_reference},
      {"threshold", threshold_reference},
      {"blur", blur_reference},
      {"edges", edges_reference},
      {"blobs", blobs_reference},
      {"warp", warp_reference},
      {"stitch", stitch_reference},
      {"card", card_reference}};
  Values arguments;
  for (const Parameter& parameter : tested.operation->parameters) {
    const auto given = tested.sample.arguments.find(parameter.name);
    arguments[parameter.name] =
        parameter.check(given == tested.sample.arguments.end() ? Value() : given->second);
  }
  arguments.insert(tested.sample.arguments.begin(), tested.sample.arguments.end());
  return references.at(tested.operation->name)(arguments);
}

}  // namespace

void expect_conformance(const RunOptions& options, Samples which, Job::Overrides overrides,
                        const std::vector<std::string>& only) {
  static std::vector<Case> cases = all_cases();
  for (Case& tested : cases) {
    if (which != Samples::all && !tested.sample.is_small) continue;
    if (!only.empty() && std::ranges::count(only, tested.operation->name) == 0) continue;
    SCOPED_TRACE(tested.operation->name + ", " + tested.sample.name + " on " + options.devices);
    if (tested.expected.empty()) tested.expected = reference_for(tested);
    Job job(options, overrides);
    const Values outputs = tested.operation->run(tested.sample.arguments, job);
    for (const auto& [name, expected] : tested.expected) {
      EXPECT_TRUE(agree(tested.sample, {{name, outputs.at(name)}}, {{name, expected}})) << name;
    }
    EXPECT_EQ(job.result().warnings, std::vector<std::string>());
  }
}

namespace {

class Conformance : public testing::TestWithParam<SimdTarget> {};

TEST_P(Conformance, OnTheCpu) {
  if (GetParam() > supported_simd_targets().back()) {
    GTEST_SKIP() << "this processor lacks the target";
  }
  for (const int threads : {1, 3}) {
    expect_conformance({.devices = "cpu", .threads = threads}, Samples::all, {.simd = GetParam()});
  }
}

INSTANTIATE_TEST_SUITE_P(, Conformance,
                         testing::Values(SimdTarget::baseline, SimdTarget::sse4, SimdTarget::avx2,
                                         SimdTarget::avx512),
                         [](const auto& target) { return name_of(target.param); });

}  // namespace
}  // namespace inspan
