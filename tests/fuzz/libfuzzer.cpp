#include <fmt/format.h>

#include <cstdint>

#include "core/text.h"
#include "fuzz/parsers.h"

// For the other files; CMakeLists.txt says why.
template void fmt::detail::vformat_to(buffer<char>&, string_view, format_args, locale_ref);

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inspan;
  static const Parser parser = parsers().at(environment("INSPAN_PARSER").value_or(""));
  feed(parser, {reinterpret_cast<const char*>(data), size});
  return 0;
}
