#include "terrain/formats/gdal_api.h"

#include <vector>

#include "core/fail.h"
#include "core/system/shared_library.h"
#include "core/text.h"

namespace inspan::gdal {
namespace {

thread_local std::string first_failure;

Api load() {
  std::vector<std::string> names = {"libgdal.so"};
  for (int version = 45; version >= 26; --version)
    names.push_back(fmt::format("libgdal.so.{}", version));
  if (const auto chosen = environment("INSPAN_GDAL_LIBRARY")) names = {*chosen};
  const SharedLibrary library(names);
  Api functions;
#define INSPAN_BIND(result, name, ...) library.bind(functions.name, #name);
  INSPAN_GDAL_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
  functions.GDALAllRegister();
  return functions;
}

}  // namespace

const Api& api() {
  try {
    static const Api functions = load();
    return functions;
  } catch (const Error& error) {
    fail(ErrorCode::unsupported_format, "rasters need GDAL 3 (Debian's libgdal32), but {}",
         error.what());
  }
}

ErrorCapture::ErrorCapture() {
  first_failure.clear();
  api().CPLPushErrorHandler([](int level, int /*number*/, const char* text) {
    if (level < kFailure || !first_failure.empty()) return;
    // It repeats the names that it was given.
    for (const std::string_view word : split(trim(text), ' '))
      first_failure.append(first_failure.empty() ? "" : " ").append(without_secrets(word));
  });
}

ErrorCapture::~ErrorCapture() {
  api().CPLPopErrorHandler();
}

const std::string& ErrorCapture::failure() {
  return first_failure;
}

}  // namespace inspan::gdal
