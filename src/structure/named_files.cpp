#include "structure/named_files.h"

#include <set>

#include "core/text.h"

namespace inspan {

std::string NamedFile::name() const {
  static const std::set<std::string> known = {".gz",  ".pdb", ".ent",  ".cif", ".mmcif", ".pdbx",
                                              ".atm", ".npy", ".pdb1", ".txt", ".gro"};
  std::filesystem::path rest = std::filesystem::path(file).filename();
  while (known.contains(lower_case(rest.extension().native()))) rest = rest.stem();
  return rest;
}

std::vector<NamedFile> files_among(const std::vector<Structure>& given,
                                   const std::optional<std::string>& left_out, Job& job) {
  const auto in_full = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::absolute(path, ignored).lexically_normal();
  };
  std::set<std::filesystem::path> seen;
  if (left_out) seen.insert(in_full(*left_out));
  std::vector<NamedFile> files;
  for (const Structure& structure : given) {
    const std::optional<std::vector<Structure>> members = structure.source().members(job);
    for (const Structure& one : members.value_or(std::vector{structure})) {
      const StructureSource& source = one.source();
      if (source.is_file && !seen.insert(in_full(source.file_name)).second) continue;
      files.push_back({one,
                       source.file_name.empty() ? std::to_string(files.size()) : source.file_name,
                       !members});
    }
  }
  return files;
}

}  // namespace inspan
