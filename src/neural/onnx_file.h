#pragma once

#include <string>
#include <string_view>

namespace inspan {

/// The model without the shapes that it declares, so that a network of convolutions takes an image
/// of any size. Throws if it is no protocol buffer.
std::string without_shapes(std::string_view onnx);

/// Whether a tensor's numbers lie in another file. Throws likewise.
bool has_external_data(std::string_view onnx);

}  // namespace inspan
