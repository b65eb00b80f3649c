#include "ops/plates/tesseract.h"

#include <cmath>
#include <memory>
#include <mutex>

#include "core/fail.h"
#include "core/system/installation.h"
#include "core/system/packages.h"
#include "core/system/per_process.h"
#include "core/system/shared_library.h"
#include "core/text.h"

namespace inspan {
namespace {

// From Tesseract's capi.h, versions 4 and 5. Its handles are all pointers to opaque types.
constexpr int kLstmOnly = 1;
constexpr int kSingleLine = 7;
constexpr int kSymbol = 4;

#define INSPAN_TESSERACT_FUNCTIONS(X)                                           \
  X(const char*, TessVersion, void)                                             \
  X(void*, TessBaseAPICreate, void)                                             \
  X(void, TessBaseAPIDelete, void*)                                             \
  X(int, TessBaseAPIInit2, void*, const char*, const char*, int)                \
  X(int, TessBaseAPISetVariable, void*, const char*, const char*)               \
  X(void, TessBaseAPISetPageSegMode, void*, int)                                \
  X(void, TessBaseAPISetImage, void*, const unsigned char*, int, int, int, int) \
  X(void, TessBaseAPISetSourceResolution, void*, int)                           \
  X(int, TessBaseAPIRecognize, void*, void*)                                    \
  X(void*, TessBaseAPIGetIterator, void*)                                       \
  X(void, TessResultIteratorDelete, void*)                                      \
  X(int, TessResultIteratorNext, void*, int)                                    \
  X(char*, TessResultIteratorGetUTF8Text, const void*, int)                     \
  X(float, TessResultIteratorConfidence, const void*, int)                      \
  X(void, TessDeleteText, const char*)

struct Api {
#define INSPAN_DECLARE(result, name, ...) result (*name)(__VA_ARGS__) = nullptr;
  INSPAN_TESSERACT_FUNCTIONS(INSPAN_DECLARE)
#undef INSPAN_DECLARE
  std::filesystem::path folder;
  // Null if it was built without OpenMP.
  int (*omp_get_max_active_levels)() = nullptr;
  void (*omp_set_max_active_levels)(int) = nullptr;
};

Api load() {
  std::vector<std::string> names = library_names("tesseract", 5, 4);
  names.emplace_back("libtesseract.so");
  if (const auto chosen = environment("INSPAN_TESSERACT_LIBRARY")) names = {*chosen};
  const SharedLibrary library(names);
  Api functions;
#define INSPAN_BIND(result, name, ...) library.bind(functions.name, #name);
  INSPAN_TESSERACT_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
  functions.folder = library.folder();
  try {
    library.bind(functions.omp_get_max_active_levels, "omp_get_max_active_levels");
    library.bind(functions.omp_set_max_active_levels, "omp_set_max_active_levels");
  } catch (const Error&) {
    functions.omp_get_max_active_levels = nullptr;
  }
  return functions;
}

const Api& api() {
  try {
    static const Api functions = load();
    return functions;
  } catch (const Error& error) {
    fail_for_lack(ErrorCode::unsupported_format,
                  fmt::format("plates need Tesseract 4 or 5, but {}", error.what()),
                  Package::tesseract);
  }
}

/// Tesseract would start four spinning threads for a line that one reads sooner.
class WithoutOpenMp {
 public:
  WithoutOpenMp() {
    if (api().omp_get_max_active_levels == nullptr) return;
    before_ = api().omp_get_max_active_levels();
    restore_ = api().omp_set_max_active_levels;
    restore_(0);
  }
  WithoutOpenMp(const WithoutOpenMp&) = delete;
  WithoutOpenMp& operator=(const WithoutOpenMp&) = delete;
  ~WithoutOpenMp() {
    if (restore_ != nullptr) restore_(before_);
  }

 private:
  int before_ = 0;
  void (*restore_)(int) = nullptr;
};

using Handle = std::unique_ptr<void, void (*)(void*)>;

/// A recogniser takes a tenth of a second to load, and serves one thread at a time.
class Recognisers {
 public:
  Handle take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return open();
    Handle handle = std::move(idle_.back());
    idle_.pop_back();
    return handle;
  }

  void release(Handle handle) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(handle));
  }

 private:
  static Handle open() {
    Handle handle(api().TessBaseAPICreate(), api().TessBaseAPIDelete);
    const auto set = [&](const char* name, const std::string& value) {
      api().TessBaseAPISetVariable(handle.get(), name, value.c_str());
    };
    set("debug_file", "/dev/null");
    // Words that it knows must not pull a plate's text towards them.
    for (const char* words :
         {"load_system_dawg", "load_freq_dawg", "load_punc_dawg", "load_number_dawg"})
      set(words, "0");
    if (api().TessBaseAPIInit2(handle.get(), nullptr, "eng", kLstmOnly) != 0) {
      fail_for_lack(
          ErrorCode::unsupported_format, "Tesseract lacks its model eng.traineddata",
          "set TESSDATA_PREFIX to its folder, or: " + install_command(Package::tesseract));
    }
    set("tessedit_char_whitelist", std::string(kPlateSigns) + " ");
    set("tessedit_do_invert", "0");
    api().TessBaseAPISetPageSegMode(handle.get(), kSingleLine);
    return handle;
  }

  std::mutex mutex_;
  std::vector<Handle> idle_;
};

PlateReading symbols_of(void* recogniser) {
  PlateReading reading;
  const Handle symbols(api().TessBaseAPIGetIterator(recogniser), api().TessResultIteratorDelete);
  for (bool has_more = symbols != nullptr; has_more;
       has_more = api().TessResultIteratorNext(symbols.get(), kSymbol) != 0) {
    const std::unique_ptr<const char, void (*)(const char*)> text(
        api().TessResultIteratorGetUTF8Text(symbols.get(), kSymbol), api().TessDeleteText);
    const std::size_t sign = text == nullptr ? std::string_view::npos : kPlateSigns.find(*text);
    if (sign == std::string_view::npos) continue;
    // It reports 100 + 5 ln p, for the probability p.
    reading.emplace_back().at(sign) =
        std::exp((api().TessResultIteratorConfidence(symbols.get(), kSymbol) - 100) / 5);
  }
  return reading;
}

}  // namespace

void require_tesseract() {
  auto& all = per_process<Recognisers>();
  all.release(all.take());
}

std::string describe_tesseract() {
  require_tesseract();
  return fmt::format("{} in {}", api().TessVersion(), api().folder.native());
}

PlateReading read_line(const Array& line) {
  auto& all = per_process<Recognisers>();
  Handle recogniser = all.take();
  const WithoutOpenMp alone;
  const auto width = static_cast<int>(line.shape()[1]);
  api().TessBaseAPISetImage(recogniser.get(), line.values<std::uint8_t>().data(), width,
                            static_cast<int>(line.shape()[0]), 1, width);
  api().TessBaseAPISetSourceResolution(recogniser.get(), 300);
  PlateReading reading = api().TessBaseAPIRecognize(recogniser.get(), nullptr) == 0
                             ? symbols_of(recogniser.get())
                             : PlateReading();
  all.release(std::move(recogniser));
  return reading;
}

}  // namespace inspan
