#include "structure/index/index_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/fail.h"
#include "core/system/cpu.h"
#include "core/text.h"
#include "io/json_tree.h"
#include "structure/index/index_reader.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

constexpr const char* kShardList = "shards.json";

std::shared_ptr<const IndexReader> reader_owning(std::string contents, std::string name) {
  const auto owner = std::make_shared<const std::string>(std::move(contents));
  return std::make_shared<IndexReader>(*owner, owner, std::move(name));
}

/// As inspan.spark.index writes it.
std::shared_ptr<const IndexReader> reader_of_shards(const fs::path& folder) {
  const Json list = parse_json_object(read_file(folder / kShardList, 64 * kMebibyte), kShardList);
  const auto is = [&](const char* key, const Json& value) {
    return list.contains(key) && list[key] == value;
  };
  if (!is("format", "inspan-shards") || !is("version", 1) || !list.contains("shards") ||
      !list["shards"].is_array() || !std::ranges::all_of(list["shards"], &Json::is_string)) {
    fail(ErrorCode::unsupported_format, "{} is not a list of shards of version 1", kShardList);
  }
  std::vector<std::shared_ptr<const IndexReader>> shards;
  for (const Json& name : list["shards"]) {
    const fs::path file = folder / fs::path(name.get<std::string>()).filename();
    shards.push_back(IndexReader::of_file(FileDescriptor(file, O_RDONLY), file));
  }
  return std::make_shared<IndexReader>(std::move(shards), quote(folder.native()));
}

}  // namespace

bool holds_index(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return fs::is_regular_file(path / kShardList, ignored);
  std::array<char, index_format::kMagic.size()> magic{};
  return pread(FileDescriptor(path, O_RDONLY).number(), magic.data(), magic.size(), 0) > 0 &&
         std::ranges::equal(magic, index_format::kMagic);
}

StructureIndex StructureIndex::open(const fs::path& path) {
  std::string name = quote(path.native());
  try {
    std::error_code ignored;
    if (fs::is_other(path, ignored))
      return StructureIndex(reader_owning(read_file(path, physical_memory_bytes() / 2), name));
    if (fs::exists(path / kShardList, ignored)) return StructureIndex(reader_of_shards(path));
    return StructureIndex(IndexReader::of_file(FileDescriptor(path, O_RDONLY), path));
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(name)) throw;
    fail(error.code(), "{}: {}", name, error.what());
  }
}

StructureIndex StructureIndex::from_bytes(std::string contents) {
  return StructureIndex(reader_owning(std::move(contents), "the data given as index"));
}

}  // namespace inspan
