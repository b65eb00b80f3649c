#include "ops/plates/samples.h"

#include "draw/text.h"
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
  draw_text(canvas, kPlate.x + 16, kPlate.y + 7, "KTE4737", kBlack, 3);
  return {{.name = "one plate",
           .arguments = {{"image", std::move(canvas).finish()},
                         {"min_confidence", 0.0},
                         {"reader", std::string("tesseract")}},
           .is_small = false,
           .require = [] { tesseract_reader({}); }}};
}

}  // namespace inspan
