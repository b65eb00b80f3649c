#pragma once

#include "schema/operation.h"

namespace inspan {

/// An operation's plain version: the outputs that it gives for a sample's arguments.
Values hough_reference(const Values& arguments);
Values eval_reference(const Values& arguments);
Values detect_reference(const Values& arguments);
Values trend_reference(const Values& arguments);
Values rmsd_reference(const Values& arguments);
Values align_reference(const Values& arguments);
Values grey_reference(const Values& arguments);
Values subtract_reference(const Values& arguments);
Values threshold_reference(const Values& arguments);
Values blur_reference(const Values& arguments);
Values edges_reference(const Values& arguments);
Values blobs_reference(const Values& arguments);
Values warp_reference(const Values& arguments);
Values stitch_reference(const Values& arguments);
Values card_reference(const Values& arguments);
Values plates_reference(const Values& arguments);
Values surface_reference(const Values& arguments);
Values index_reference(const Values& arguments);
Values search_reference(const Values& arguments);
Values cluster_reference(const Values& arguments);

/// A reference may leave out fields, as it may outputs.
inline Value records_of(std::vector<Values> rows) {
  auto records = std::make_shared<PlainRecords>();
  records->rows = std::move(rows);
  return records;
}

enum class Samples : std::uint8_t { small, all };

/// Runs every operation on its samples, and expects each reference's outputs, and all of
/// the plainest SIMD target's as the sample asks, with no work left to the CPU by a device. If
/// `only` names some, the others are left out.
void expect_conformance(const RunOptions& options, Samples which, Job::Overrides overrides = {},
                        const std::vector<std::string>& only = {});

}  // namespace inspan
