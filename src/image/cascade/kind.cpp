#include "image/cascade/kind.h"

#include "core/text.h"
#include "image/cascade/cascade.h"

namespace inspan {

namespace {

constexpr std::size_t kLongestName = 4096;

Value load_cascade(std::span<const Source> sources, const LoadContext& /*context*/) {
  const Source& source = sources[0];
  if (const auto* path = source.path()) return Object(Cascade::load(*path));
  const std::string_view text = source.bytes().view;
  const bool is_xml = source.file_name || text.find('<') != std::string_view::npos;
  return Object(is_xml ? parse_cascade(text, source.label())
                       : installed_cascade(trim(text.substr(0, kLongestName))));
}

}  // namespace

constexpr DataKind kCascade{
    .name = "cascade",
    .load = load_cascade,
    .holds = [](const Value& value) { return object_if<Cascade>(value) != nullptr; },
    .expectation = "a cascade's name or file",
    .names_file = is_cascade_file,
};

}  // namespace inspan
