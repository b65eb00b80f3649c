// The library that REAL_ONNXRUNTIME names, with a CUDA provider that is really the CPU's. It prints
// the options that the provider gets. With CUDA_PROVIDER_FAILS, adding the provider fails.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

struct ApiBase {
  void* const* (*api)(std::uint32_t);
  const char* (*version)();
};

std::array<void*, 209> table;

void* available_providers(const char*** names, int* count) {
  static std::array listed = {"CUDAExecutionProvider", "CPUExecutionProvider"};
  *names = listed.data();
  *count = listed.size();
  return nullptr;
}

void* update_options(void* /*options*/, const char* const* keys, const char* const* values,
                     std::size_t count) {
  for (std::size_t at = 0; at < count; ++at) std::fprintf(stderr, "%s=%s\n", keys[at], values[at]);
  return nullptr;
}

void* append_provider() {
  if (std::getenv("CUDA_PROVIDER_FAILS") == nullptr) return nullptr;
  return reinterpret_cast<void* (*)(int, const char*)>(table[0])(1, "libcudnn is missing");
}

void* succeed() {
  return nullptr;
}

void* const* api(std::uint32_t version) {
  void* real = dlopen(std::getenv("REAL_ONNXRUNTIME"), RTLD_NOW);
  const auto base = reinterpret_cast<const ApiBase* (*)()>(dlsym(real, "OrtGetApiBase"));
  std::copy_n(base()->api(version), table.size(), table.begin());
  table[125] = reinterpret_cast<void*>(available_providers);
  table[204] = reinterpret_cast<void*>(append_provider);
  table[206] = reinterpret_cast<void*>(update_options);
  table[126] = table[205] = table[208] = reinterpret_cast<void*>(succeed);
  return table.data();
}

}  // namespace

extern "C" const void* OrtGetApiBase() {  // NOLINT(readability-identifier-naming)
  static constexpr ApiBase kBase{api, [] { return "a double"; }};
  return &kBase;
}
