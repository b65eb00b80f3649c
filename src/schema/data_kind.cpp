#include "schema/data_kind.h"

#include "core/elements.h"
#include "core/files/files.h"
#include "core/files/staging.h"
#include "io/pair_table.h"

namespace inspan {

namespace {

Value load_text(std::span<const Source> sources, const LoadContext& /*context*/) {
  const Source& source = sources[0];
  return source.path() != nullptr ? read_document(*source.path()) : source.bytes().text();
}

void write_text(const Value& value, const std::filesystem::path& target, StagedOutputs& staged,
                Job& /*job*/) {
  staged.add_file(target, std::get<std::string>(value));
}

Value load_pairs(std::span<const Source> sources, const LoadContext& /*context*/) {
  const Source& source = sources[0];
  if (const Array* array = source.array()) return widened(*array);
  if (const auto* path = source.path()) return load_pair_table_file(*path);
  return load_pair_table(source.bytes().view, source.label());
}

}  // namespace

constexpr DataKind kText{.name = "text", .load = load_text};

constexpr DataKind kDocument{
    .name = "document", .load = load_text, .formats = ".json", .write = write_text};

constexpr DataKind kPairTable{.name = "table", .load = load_pairs, .holds = [](const Value& value) {
                                return std::holds_alternative<Array>(value);
                              }};

}  // namespace inspan
