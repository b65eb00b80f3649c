#pragma once

#include "ops/plates/characters.h"

namespace inspan {

/// What Tesseract and the glyphs' own shapes say together.
Votes recognised(const Characters& characters);

}  // namespace inspan
