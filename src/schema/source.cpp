#include "schema/source.h"

#include "core/fail.h"
#include "core/text.h"

namespace inspan {

const Bytes& Source::bytes() const {
  if (array() != nullptr)
    fail(ErrorCode::invalid_argument,
         "{} cannot be an array or a number; give a file or its contents", name);
  return std::get<Bytes>(contents);
}

std::string Source::label() const {
  const std::string file = file_name.value_or("");
  const std::string called = key ? quote(*key) : name;
  return file.empty() ? called : fmt::format("{} {}", called, quote(file));
}

}  // namespace inspan
