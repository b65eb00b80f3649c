#pragma once

#include "schema/data_kind.h"

namespace inspan {

/// A NeuralModel. Over HTTP it is a name or an uploaded file, never a path.
extern const DataKind kModel;

/// Whether bytes that came for it name an installed model. Any others are a network of the
/// caller's.
bool is_model_name(std::string_view text);

}  // namespace inspan
