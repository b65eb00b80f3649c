#pragma once

#include <optional>

#include "inspan/box.h"
#include "structure/alignment/alignment.h"
#include "structure/chains.h"

namespace inspan {

/// Both chains as superposed, from the side that shows the target widest; pale where not aligned.
Array draw_alignment(const Chain& query, const Chain& target, const Alignment& alignment,
                     std::optional<Size> size = {});

}  // namespace inspan
