#include "array/primitives/lapack/lapack.h"

#include <cstring>
#include <mutex>

#include "core/fail.h"
#include "core/system/installation.h"
#include "core/system/packages.h"
#include "core/system/per_process.h"
#include "core/text.h"

namespace inspan::lazy {
namespace {

std::vector<std::string> lapack_candidates() {
  if (const auto named = environment("INSPAN_LAPACK_LIBRARY")) return {*named};
  std::vector<std::string> names;
  for (const std::filesystem::path& site : site_folders()) {
    std::error_code ignored;
    for (const auto& file : std::filesystem::directory_iterator(site / "numpy.libs", ignored)) {
      if (file.path().filename().native().find("openblas") != std::string::npos)
        names.push_back(file.path());
    }
  }
  for (const std::filesystem::path& folder : library_folders())
    names.insert(names.end(), {library_in(folder, "openblas", 0), library_in(folder, "lapack", 3)});
  return names;
}

struct ThreadLimits {
  std::mutex mutex;
  int holders = 0;
  int before = 0;
};

}  // namespace

Lapack::Lapack(SharedLibrary library, std::string name, std::string prefix, std::string suffix)
    : library_(std::move(library)),
      name_(std::move(name)),
      prefix_(std::move(prefix)),
      suffix_(std::move(suffix)) {
  const auto find = [&](std::string_view verb) {
    return library_.find(
        fmt::format("{}openblas_{}_num_threads{}", prefix_, verb, suffix_).c_str());
  };
  get_threads_ = reinterpret_cast<int (*)()>(find("get"));
  set_threads_ = get_threads_ != nullptr ? reinterpret_cast<void (*)(int)>(find("set")) : nullptr;
}

const Lapack* Lapack::open() {
  for (const std::string& name : lapack_candidates()) {
    try {
      const SharedLibrary library({name});
      // NumPy's wheels rename the symbols.
      for (const auto& [prefix, suffix] :
           {std::pair{"", ""}, {"scipy_", "64_"}, {"scipy_", ""}, {"", "64_"}}) {
        if (library.find(fmt::format("{}dgesdd_{}", prefix, suffix).c_str()) != nullptr)
          return new Lapack(library, name, prefix, suffix);
      }
    } catch (const Error&) {
      continue;
    }
  }
  return nullptr;
}

const Lapack* Lapack::find() {
  static const Lapack* const found = open();
  return found;
}

const Lapack& Lapack::get() {
  if (const Lapack* found = find()) return *found;
  fail_for_lack(ErrorCode::not_found, "decompositions of matrices need LAPACK, which was not found",
                Package::lapack);
}

void* Lapack::symbol(std::string_view routine) const {
  const std::string name = fmt::format("{}{}_{}", prefix_, routine, suffix_);
  if (void* address = library_.find(name.c_str())) return address;
  fail_for_lack(ErrorCode::not_found, fmt::format("{} lacks {}", quote(name_), name),
                Package::lapack);
}

std::size_t Lapack::read(const Integers& numbers, std::size_t at) const {
  std::uint32_t low = 0;
  std::memcpy(&low, reinterpret_cast<const char*>(numbers.data()) + at * (suffix_.empty() ? 4 : 8),
              sizeof low);
  return low;
}

Lapack::ThreadLimit::ThreadLimit(const Lapack& lapack, int threads) : lapack_(lapack) {
  if (lapack.set_threads_ == nullptr) return;
  auto& limits = per_process<ThreadLimits>();
  const std::scoped_lock lock(limits.mutex);
  const int now = lapack.get_threads_();
  if (limits.holders++ == 0) limits.before = now;
  if (threads < now) lapack.set_threads_(threads);
}

Lapack::ThreadLimit::~ThreadLimit() {
  if (lapack_.set_threads_ == nullptr) return;
  auto& limits = per_process<ThreadLimits>();
  const std::scoped_lock lock(limits.mutex);
  if (--limits.holders == 0 && lapack_.get_threads_() != limits.before)
    lapack_.set_threads_(limits.before);
}

std::string describe_lapack() {
  return std::filesystem::path(Lapack::get().name()).filename();
}

}  // namespace inspan::lazy
