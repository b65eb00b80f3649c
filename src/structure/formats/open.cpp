#include <fcntl.h>

#include <algorithm>

#include "core/elements.h"
#include "core/fail.h"
#include "core/files/mapped_file.h"
#include "core/text.h"
#include "core/text_decoder.h"
#include "io/gzip.h"
#include "io/npy.h"
#include "structure/formats/files.h"
#include "structure/formats/formats.h"
#include "structure/index/index_files.h"
#include "structure/index/index_format.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestInMemory = 2048 * kMebibyte;

/// What is known but not read gets the command that converts it.
void refuse_if_known(std::string_view bytes) {
  const auto refuse = [](const char* format, const char* command) {
    fail(ErrorCode::unsupported_format, "it is {}; convert it with: {}", format, command);
  };
  // A TPR begins with a version, as an XDR string with two lengths.
  if (bytes.starts_with('\0') && bytes.size() > 16 && bytes.substr(8, 8) == "VERSION ")
    refuse("a GROMACS run input (TPR)", "gmx editconf -f topol.tpr -o topol.gro");
  if (bytes.starts_with("\x89HDF")) {
    refuse("HDF5 or NetCDF-4",
           "nccopy -k 64-bit-offset in.nc out.nc, or for MDTraj's .h5: mdconvert in.h5 -o out.xtc");
  }
  if (bytes.starts_with("BZh")) refuse("compressed with bzip2", "bunzip2 --keep FILE");
  if (bytes.starts_with(index_format::kMagic))
    fail(ErrorCode::unsupported_format, "it is an index, which only search and cluster take");
}

std::shared_ptr<Ensemble> read_text(std::string_view text, std::size_t max_frames, Job& job) {
  const std::string_view start = text.substr(0, 65536);
  if (start.substr(0, 4096).find('\0') != std::string_view::npos)
    fail(ErrorCode::unsupported_format, "it is none of {}, plain or gzipped", kStructureFormats);
  if (is_psf(text)) return read_psf(text, job);
  if (is_prmtop(text)) return read_prmtop(text, job);
  if (is_gro(text)) return read_gro(text, max_frames, job);
  if (start.find("[ moleculetype ]") != std::string_view::npos ||
      start.find("[ molecules ]") != std::string_view::npos) {
    fail(ErrorCode::unsupported_format,
         "it is a GROMACS force-field topology; give the system's .gro or .pdb file instead");
  }
  if (!is_mmcif(text)) return read_pdb(text, max_frames, job);
  if (text.size() > kLargestInMemory)
    fail(ErrorCode::too_large, "an mmCIF file may have {} MiB", kLargestInMemory / kMebibyte);
  return read_mmcif(text, max_frames, job);
}

std::shared_ptr<Ensemble> read_bytes(std::string_view bytes, std::shared_ptr<const void> owner,
                                     std::size_t max_frames, Job& job) {
  if (is_gzip(bytes)) {
    const auto contents = std::make_shared<const std::string>(gunzip(bytes, kLargestInMemory, job));
    bytes = *contents;
    owner = contents;
  }
  if (bytes.empty()) fail(ErrorCode::bad_input, "the file is empty");
  if (bytes.starts_with(kNpyMagic)) return ensemble_of_array(widened(decode_npy(bytes, owner)), "");
  if (is_xtc(bytes)) return read_xtc(bytes, owner, job);
  if (is_dcd(bytes)) return read_dcd(bytes, owner);
  if (is_trr(bytes)) return read_trr(bytes, owner, job);
  if (is_netcdf(bytes)) return read_netcdf(bytes, owner);
  refuse_if_known(bytes);
  TextDecoder decoder;
  return read_text(decoder.decode(bytes), max_frames, job);
}

/// For formats that have no mark of their own, and so are known by their extensions.
std::string_view advice_for(const fs::path& file) {
  const std::string extension = extension_of(file);
  for (const std::string_view known : {".rst7", ".rst", ".inpcrd", ".mdcrd", ".crd", ".coor"}) {
    if (extension == known) return "; convert it with: cpptraj -p TOPOLOGY -y FILE -x out.nc";
  }
  return "";
}

/// Names the file in errors.
class Unopened : public StructureSource {
 public:
  using StructureSource::StructureSource;

  [[nodiscard]] EnsemblePtr open(Job& job, std::size_t max_frames) const final {
    const ProfileScope scope(job.profiler(), "read");
    const std::string name = file_name.empty() && !is_file ? "the structure" : quote(file_name);
    try {
      const std::shared_ptr<Ensemble> ensemble = read(std::max<std::size_t>(max_frames, 1), job);
      if (ensemble->frames == 0 && max_frames > 0) {
        fail(ErrorCode::bad_input,
             "it names atoms but has no coordinates; give it as the topology of a trajectory");
      }
      ensemble->name = name;
      return ensemble;
    } catch (const Error& error) {
      job.checkpoint();
      fail(error.code(), "{}: {}{}", name, error.what(),
           error.code() == ErrorCode::not_found ? "" : advice_for(file_name));
    }
  }

 private:
  virtual std::shared_ptr<Ensemble> read(std::size_t max_frames, Job& job) const = 0;
};

class InMemory final : public Unopened {
 public:
  InMemory(std::string_view contents, std::string name)
      : Unopened(std::move(name)), contents_(contents) {}

  [[nodiscard]] std::optional<StructureIndex> index() const override {
    if (!contents_.starts_with(index_format::kMagic)) return std::nullopt;
    return StructureIndex::from_bytes(std::string(contents_));
  }

 private:
  std::shared_ptr<Ensemble> read(std::size_t max_frames, Job& job) const override {
    return read_bytes(contents_, nullptr, max_frames, job);
  }

  std::string_view contents_;
};

class OnDisk final : public Unopened {
 public:
  OnDisk(const fs::path& path, bool is_member) : Unopened(path), is_member_(is_member) {
    is_file = true;
  }

  [[nodiscard]] std::optional<std::vector<Structure>> members(Job& job) const override {
    std::error_code ignored;
    if (!fs::is_directory(file_name, ignored)) return std::nullopt;
    std::vector<Structure> files;
    add_members(file_name, files, job);
    return files;
  }

  [[nodiscard]] std::optional<StructureIndex> index() const override {
    return holds_index(file_name) ? std::optional(StructureIndex::open(file_name)) : std::nullopt;
  }

 private:
  /// Hidden names are left out. What cannot be entered is a member, which will say so when read.
  static void add_members(const fs::path& folder, std::vector<Structure>& files, Job& job) {
    job.checkpoint();
    std::error_code failure;
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator next(folder, failure); !failure && next != fs::directory_iterator();
         next.increment(failure)) {
      if (!next->path().filename().native().starts_with('.')) entries.push_back(*next);
    }
    if (failure) files.emplace_back(std::make_shared<OnDisk>(folder, true));
    std::ranges::sort(entries, {}, [](const fs::directory_entry& entry) -> const std::string& {
      return entry.path().native();
    });
    for (const fs::directory_entry& entry : entries) {
      if (entry.is_directory(failure) && !entry.is_symlink(failure)) {
        add_members(entry, files, job);
      } else {
        files.emplace_back(std::make_shared<OnDisk>(entry, true));
      }
    }
  }

  std::shared_ptr<Ensemble> read(std::size_t max_frames, Job& job) const override {
    std::error_code ignored;
    if (fs::is_other(file_name, ignored)) {
      if (is_member_) fail(ErrorCode::bad_input, "it is not a regular file");
      const auto contents =
          std::make_shared<const std::string>(read_file(file_name, kLargestInMemory));
      return read_bytes(*contents, contents, max_frames, job);
    }
    const MappedFilePtr pages = job.map(FileDescriptor(file_name, O_RDONLY), file_name);
    return read_bytes(pages->bytes(), pages, max_frames, job);
  }

  bool is_member_;
};

}  // namespace

Structure Structure::file(const fs::path& path) {
  return Structure(std::make_shared<OnDisk>(path, false));
}

Structure structure_of_bytes(std::string_view contents, std::string file_name) {
  return Structure(std::make_shared<InMemory>(contents, std::move(file_name)));
}

}  // namespace inspan
