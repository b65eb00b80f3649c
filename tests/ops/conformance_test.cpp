#include "ops/conformance.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "ops/catalog.h"
#include "schema/call.h"

namespace inspan {
namespace {

struct Case {
  const Operation* operation;
  Sample sample;
  // Filled on first need.
  Values expected{};
  Values baseline{};
};

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const Operation* operation : operations()) {
    for (Sample& sample : operation->samples()) cases.push_back({operation, std::move(sample)});
  }
  return cases;
}

struct Reference {
  Values (*outputs)(const Values& arguments);
  double tolerance = 0;  ///< Absolute, for one that is not meant to give the same bits.
};

const Reference& reference_of(const Operation& operation) {
  static const std::map<std::string, Reference> references = {
      {"hough", {hough_reference}},         {"eval", {eval_reference}},
      {"detect", {detect_reference}},       {"trend", {trend_reference}},
      {"surface", {surface_reference}},     {"rmsd", {rmsd_reference}},
      {"align", {align_reference, 2e-3}},   {"index", {index_reference}},
      {"search", {search_reference, 1e-4}}, {"grey", {grey_reference}},
      {"subtract", {subtract_reference}},   {"threshold", {threshold_reference}},
      {"blur", {blur_reference}},           {"edges", {edges_reference}},
      {"blobs", {blobs_reference}},         {"warp", {warp_reference}},
      {"stitch", {stitch_reference}},       {"card", {card_reference, 0.3}},
      {"plates", {plates_reference}},       {"cluster", {cluster_reference, 1e-4}}};
  return references.at(operation.name);
}

/// The outputs, and the fields of records, that `expected` has too.
Values restricted_to(const Values& expected, const Values& outputs) {
  using Rows = std::shared_ptr<const Records>;
  Values kept;
  for (const auto& [name, value] : expected) {
    kept[name] = outputs.at(name);
    const auto* wanted = std::get_if<Rows>(&value);
    if (wanted == nullptr || (*wanted)->size() == 0) continue;
    const Records& given = *std::get<Rows>(outputs.at(name));
    std::vector<Values> rows(given.size());
    for (std::size_t at = 0; at < rows.size(); ++at)
      rows[at] = restricted_to((*wanted)->at(0), given.at(at));
    kept[name] = records_of(std::move(rows));
  }
  return kept;
}

Values outputs_of(const Case& tested, Job& job) {
  Values outputs = tested.operation->run(tested.sample.arguments, job);
  convert_to_arrays(*tested.operation, outputs, job);
  return outputs;
}

Values reference_for(const Case& tested) {
  Values arguments;
  for (const Parameter& parameter : tested.operation->parameters) {
    const auto given = tested.sample.arguments.find(parameter.name);
    arguments[parameter.name] =
        parameter.check(given == tested.sample.arguments.end() ? Value() : given->second);
  }
  arguments.insert(tested.sample.arguments.begin(), tested.sample.arguments.end());
  return reference_of(*tested.operation).outputs(arguments);
}

}  // namespace

void expect_conformance(const RunOptions& options, Samples which, Job::Overrides overrides,
                        const std::vector<std::string>& only) {
  static std::vector<Case> cases = all_cases();
  for (Case& tested : cases) {
    if (which != Samples::all && !tested.sample.is_small) continue;
    if (!only.empty() && std::ranges::count(only, tested.operation->name) == 0) continue;
    SCOPED_TRACE(tested.operation->name + ", " + tested.sample.name + " on " + options.devices);
    if (tested.expected.empty()) {
      tested.expected = reference_for(tested);
      Job plain({.devices = "cpu"}, {.simd = SimdTarget::baseline});
      tested.baseline = outputs_of(tested, plain);
    }
    Job job(options, overrides);
    const Values outputs = outputs_of(tested, job);
    Sample beside_reference = tested.sample;
    beside_reference.absolute_tolerance += reference_of(*tested.operation).tolerance;
    EXPECT_EQ(
        first_difference(beside_reference, restricted_to(tested.expected, outputs), tested.expected)
            .value_or(""),
        "");
    EXPECT_EQ(first_difference(tested.sample, outputs, tested.baseline).value_or(""), "");
    EXPECT_EQ(job.result().warnings, std::vector<std::string>());
  }
}

namespace {

TEST(Catalog, EveryOperationHasSamples) {
  for (const Operation* operation : operations())
    EXPECT_FALSE(operation->samples().empty()) << operation->name;
}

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
