#include "ops/catalog.h"

#include "core/fail.h"
#include "core/text.h"
#include "ops/align/align.h"
#include "ops/card/card.h"
#include "ops/detect/detect.h"
#include "ops/eval/eval.h"
#include "ops/hough/hough.h"
#include "ops/plates/plates.h"
#include "ops/rmsd/rmsd.h"
#include "ops/search/search.h"
#include "ops/stages/stages.h"
#include "ops/stitch/stitch.h"
#include "ops/trend/trend.h"

namespace inspan {

const std::vector<const Operation*>& operations() {
  static const std::vector<const Operation*> all = {
      &hough_operation(),  &detect_operation(),   &card_operation(),      &stitch_operation(),
      &plates_operation(), &trend_operation(),    &surface_operation(),   &rmsd_operation(),
      &align_operation(),  &index_operation(),    &search_operation(),    &eval_operation(),
      &grey_operation(),   &subtract_operation(), &threshold_operation(), &blur_operation(),
      &edges_operation(),  &blobs_operation(),    &warp_operation(),
  };
  return all;
}

const Operation& find_operation(std::string_view name) {
  std::vector<std::string> names;
  for (const Operation* operation : operations()) {
    if (operation->name == name) return *operation;
    names.push_back(operation->name);
  }
  fail(ErrorCode::not_found, "there is no operation {}; there are: {}", quote(name),
       join(names, ", "));
}

}  // namespace inspan
