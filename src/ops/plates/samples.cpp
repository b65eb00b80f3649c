#include "ops/plates/samples.h"

#include "draw/font.h"
#include "ops/plates/reader.h"

namespace inspan {

/// A white plate with a black rim, on grey. Its letters are dots, and read with little confidence.
std::vector<Sample> plates_samples() {
  constexpr Colour kBlack = {20, 20, 20};
  constexpr Box kPlate{50, 40, 156, 36};
  Canvas canvas(Size{256, 116});
  canvas.fill({0, 0, 256, 116}, {90, 90, 90});
  canvas.fill(kPlate, {245, 245, 245});
  canvas.draw_box(kPlate, kBlack, 2);
  Font(30).write(canvas, centre_of(kPlate), "KTE4737", kBlack, {.anchor = 0.5});
  return {{.name = "one plate",
           .arguments = {{"image", std::move(canvas).finish()},
                         {"min_confidence", 0.0},
                         {"reader", std::string("tesseract")}},
           .is_small = false,
           .require = [] { tesseract_reader({}); }}};
}

}  // namespace inspan
