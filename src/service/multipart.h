#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inspan {

struct FormPart {
  std::string name;
  std::string file_name;  ///< Only ever a label, never a path here.
  std::string_view content;
};

/// Reads a multipart/form-data body (RFC 7578). The parts refer into it.
std::vector<FormPart> parse_form(std::string_view content_type, std::string_view body);

}  // namespace inspan
