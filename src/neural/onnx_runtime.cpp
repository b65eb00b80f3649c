#include "neural/onnx_runtime.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/elements.h"
#include "core/fail.h"
#include "core/float16.h"
#include "core/memory/buffer.h"
#include "core/system/installation.h"
#include "core/system/packages.h"
#include "core/system/shared_library.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr std::uint32_t kApiVersion = 18;  // Of 1.18, the first that reads PP-OCR's files.
constexpr int kFloatTensor = 1;            // ONNXTensorElementDataType
constexpr int kHalfTensor = 10;
constexpr int kOnlyFatalLogs = 4;  // OrtLoggingLevel

using Handle = void*;
using Status = void*;

/// A function of OrtApi, by its place there. That table only ever grows at its end, and few systems
/// have its header.
template <class Signature>
struct Entry {
  std::size_t place;
};
using Release = Entry<void(Handle)>;
using GetName = Entry<Status(Handle, std::size_t, Handle, char**)>;
using GetCount = Entry<Status(Handle, std::size_t*)>;
using GetPart = Entry<Status(Handle, Handle*)>;
using Create = Entry<Status(Handle*)>;

constexpr Entry<const char*(Status)> kGetErrorMessage{2};
constexpr Entry<Status(int, const char*, Handle*)> kCreateEnv{3};
constexpr Entry<Status(Handle, const void*, std::size_t, Handle, Handle*)> kCreateSessionFromArray{
    8};
constexpr Entry<Status(Handle, Handle, const char* const*, const Handle*, std::size_t,
                       const char* const*, std::size_t, Handle*)>
    kRun{9};
constexpr Create kCreateSessionOptions{10};
constexpr Entry<Status(Handle)> kDisableMemPattern{17};
constexpr Entry<Status(Handle, int)> kSetSessionLogSeverityLevel{22};
constexpr Entry<Status(Handle, int)> kSetIntraOpNumThreads{24};
constexpr GetCount kSessionGetInputCount{30};
constexpr GetCount kSessionGetOutputCount{31};
constexpr Entry<Status(Handle, std::size_t, Handle*)> kSessionGetInputTypeInfo{33};
constexpr GetName kSessionGetInputName{36};
constexpr GetName kSessionGetOutputName{37};
constexpr Entry<Status(Handle, const void*, std::size_t, const std::int64_t*, std::size_t, int,
                       Handle*)>
    kCreateTensorWithDataAsOrtValue{49};
constexpr GetPart kGetTensorMutableData{51};
constexpr GetPart kCastTypeInfoToTensorInfo{55};
constexpr Entry<Status(Handle, int*)> kGetTensorElementType{60};
constexpr GetCount kGetDimensionsCount{61};
constexpr Entry<Status(Handle, std::int64_t*, std::size_t)> kGetDimensions{62};
constexpr GetPart kGetTensorTypeAndShape{65};
constexpr Entry<Status(int, int, Handle*)> kCreateCpuMemoryInfo{69};
constexpr Entry<Status(Handle, void*)> kAllocatorFree{76};
constexpr Create kGetAllocatorWithDefaultOptions{78};
constexpr Release kReleaseStatus{93};
constexpr Release kReleaseSession{95};
constexpr Release kReleaseValue{96};
constexpr Release kReleaseTypeInfo{98};
constexpr Release kReleaseTensorTypeAndShapeInfo{99};
constexpr Release kReleaseSessionOptions{100};
constexpr GetPart kSessionGetModelMetadata{111};
constexpr Entry<Status(Handle, Handle, const char*, char**)> kModelMetadataLookupCustomMetadataMap{
    116};
constexpr Release kReleaseModelMetadata{118};
constexpr Entry<Status(char***, int*)> kGetAvailableProviders{125};
constexpr Entry<Status(char**, int)> kReleaseAvailableProviders{126};
constexpr Entry<Status(Handle, const char*, const char*)> kAddSessionConfigEntry{130};
constexpr Entry<Status(Handle, Handle)> kSessionOptionsAppendCudaProvider{204};
constexpr Create kCreateCudaProviderOptions{205};
constexpr Entry<Status(Handle, const char* const*, const char* const*, std::size_t)>
    kUpdateCudaProviderOptions{206};
constexpr Release kReleaseCudaProviderOptions{208};

class Runtime {
 public:
  Runtime() try {
    // Microsoft's builds report their use over the network, and only this stops all of it.
    setenv("ORT_DISABLE_TELEMETRY", "1", 0);  // NOLINT(concurrency-mt-unsafe)
    struct ApiBase {
      void* const* (*api)(std::uint32_t);
      const char* (*version)();
    };
    const SharedLibrary library(onnx_runtime_files());
    const ApiBase* (*api_base)() = nullptr;
    library.bind(api_base, "OrtGetApiBase");
    description = fmt::format("{} in {}", api_base()->version(), library.folder().native());
    table_ = api_base()->api(kApiVersion);
    if (table_ == nullptr) fail(ErrorCode::device_failure, "{} is too old", description);
    call(kCreateEnv, kOnlyFatalLogs, "inspan", &environment);
    call(kGetAllocatorWithDefaultOptions, &allocator);
    call(kCreateCpuMemoryInfo, 0, 0, &host_memory);
    char** providers = nullptr;
    int count = 0;
    call(kGetAvailableProviders, &providers, &count);
    has_cuda =
        std::count(providers, providers + count, std::string_view("CUDAExecutionProvider")) > 0;
    call(kReleaseAvailableProviders, providers, count);
  } catch (const Error& error) {
    fail_for_lack(
        ErrorCode::unsupported_format,
        fmt::format("a model needs ONNX Runtime 1.{} or later, but {}", kApiVersion, error.what()),
        Package::onnx_runtime);
  }

  template <class... Parameters>
  void call(Entry<Status(Parameters...)> entry,
            std::type_identity_t<Parameters>... arguments) const {
    Status status = function(entry)(arguments...);
    if (status == nullptr) return;
    const std::shared_ptr<void> held = owned(status, kReleaseStatus);
    constexpr std::size_t kLongestCause = 400;
    fail(ErrorCode::bad_input, "{}",
         printable(trim(function(kGetErrorMessage)(status)).substr(0, kLongestCause)));
  }

  /// Of a function whose last argument takes a new object.
  template <class Signature, class... Arguments>
  [[nodiscard]] std::shared_ptr<void> make(Release release, Entry<Signature> entry,
                                           Arguments... arguments) const {
    Handle made = nullptr;
    call(entry, arguments..., &made);
    return owned(made, release);
  }

  [[nodiscard]] std::shared_ptr<void> owned(Handle handle, Release release) const {
    return {handle, function(release)};
  }

  /// Frees it.
  [[nodiscard]] std::string taken(char* text) const {
    std::string copy = text;
    call(kAllocatorFree, allocator, text);
    return copy;
  }

  std::string description;
  Handle environment = nullptr;
  Handle allocator = nullptr;
  Handle host_memory = nullptr;
  bool has_cuda = false;

 private:
  template <class Signature>
  [[nodiscard]] Signature* function(Entry<Signature> entry) const {
    return reinterpret_cast<Signature*>(table_[entry.place]);
  }

  void* const* table_ = nullptr;
};

const Runtime& runtime() {
  static const Runtime& loaded = *new Runtime;  // Sessions may outlive the statics.
  return loaded;
}

struct TensorType {
  explicit TensorType(Handle info) {
    std::size_t axes = 0;
    runtime().call(kGetTensorElementType, info, &element);
    runtime().call(kGetDimensionsCount, info, &axes);
    shape.resize(axes);
    runtime().call(kGetDimensions, info, shape.data(), axes);
    if (element != kFloatTensor && element != kHalfTensor)
      fail(ErrorCode::bad_input, "its input and its output must be float32 or float16");
  }

  int element = 0;
  std::vector<std::int64_t> shape;
};

Array floats_of(const std::shared_ptr<void>& value) {
  const TensorType type(
      runtime().make(kReleaseTensorTypeAndShapeInfo, kGetTensorTypeAndShape, value.get()).get());
  const Shape shape(type.shape.begin(), type.shape.end());
  void* elements = nullptr;
  runtime().call(kGetTensorMutableData, value.get(), &elements);
  Buffer<float> floats(element_count(shape));
  if (type.element == kFloatTensor) {
    std::copy_n(static_cast<const float*>(elements), floats.size(), floats.data());
  } else {
    std::ranges::transform(std::span(static_cast<const std::uint16_t*>(elements), floats.size()),
                           floats.data(), float_of_half);
  }
  return std::move(floats).into_array(shape);
}

void add_cuda_provider(Handle options, int device) {
  const std::string number = std::to_string(device);
  // TF32 keeps ten bits, and the default search of algorithms is repeated for each new shape.
  const std::array keys = {"device_id", "use_tf32", "cudnn_conv_algo_search",
                           "arena_extend_strategy"};
  const std::array values = {number.c_str(), "0", "HEURISTIC", "kSameAsRequested"};
  const auto cuda = runtime().make(kReleaseCudaProviderOptions, kCreateCudaProviderOptions);
  runtime().call(kUpdateCudaProviderOptions, cuda.get(), keys.data(), values.data(), keys.size());
  runtime().call(kSessionOptionsAppendCudaProvider, options, cuda.get());
}

}  // namespace

std::string describe_onnx_runtime() {
  return runtime().description + (runtime().has_cuda ? ", with CUDA" : "");
}

bool onnx_runtime_has_cuda() {
  return runtime().has_cuda;
}

std::vector<std::string> onnx_runtime_files() {
  if (const auto chosen = environment("INSPAN_ONNXRUNTIME_LIBRARY")) return {*chosen};
  std::vector<std::filesystem::path> folders = site_folders();
  for (std::filesystem::path& folder : folders) folder /= "onnxruntime/capi";
  folders.push_back(private_library_folder());
  std::ranges::copy(library_folders(), std::back_inserter(folders));
  folders.insert(folders.end(), {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu"});
  // Wheels and Debian have only a name with the release's own number.
  std::vector<std::string> files;
  for (const std::filesystem::path& folder : folders) {
    std::error_code ignored;
    for (const std::filesystem::directory_entry& file :
         std::filesystem::directory_iterator(folder, ignored)) {
      if (file.path().filename().native().starts_with("libonnxruntime.so.1"))
        files.push_back(file.path());
    }
  }
  files.emplace_back("libonnxruntime.so.1");
  return files;
}

OnnxSession::OnnxSession(std::string_view onnx, Placement placement) {
  const Runtime& ort = runtime();
  const auto options = ort.make(kReleaseSessionOptions, kCreateSessionOptions);
  ort.call(kSetIntraOpNumThreads, options.get(), placement.threads);
  ort.call(kSetSessionLogSeverityLevel, options.get(), kOnlyFatalLogs);
  ort.call(kAddSessionConfigEntry, options.get(), "session.intra_op.allow_spinning", "0");
  ort.call(kDisableMemPattern, options.get());  // It would keep a plan for every shape.
  if (placement.cuda_device) add_cuda_provider(options.get(), *placement.cuda_device);
  session_ = ort.make(kReleaseSession, kCreateSessionFromArray, ort.environment,
                      static_cast<const void*>(onnx.begin()), onnx.size(), options.get());
  read_input();
  std::size_t count = 0;
  ort.call(kSessionGetOutputCount, session_.get(), &count);
  for (std::size_t at = 0; at < count; ++at) {
    char* name = nullptr;
    ort.call(kSessionGetOutputName, session_.get(), at, ort.allocator, &name);
    output_names_.push_back(ort.taken(name));
  }
  if (count == 0) fail(ErrorCode::bad_input, "it has no output");
}

void OnnxSession::read_input() {
  const Runtime& ort = runtime();
  std::size_t count = 0;
  ort.call(kSessionGetInputCount, session_.get(), &count);
  if (count != 1)
    fail(ErrorCode::bad_input, "it must have one input, the image, and has {}", count);
  char* name = nullptr;
  ort.call(kSessionGetInputName, session_.get(), 0, ort.allocator, &name);
  input_name_ = ort.taken(name);
  const auto described = ort.make(kReleaseTypeInfo, kSessionGetInputTypeInfo, session_.get(), 0U);
  Handle tensor = nullptr;
  ort.call(kCastTypeInfoToTensorInfo, described.get(), &tensor);
  if (tensor == nullptr) fail(ErrorCode::bad_input, "its input is no tensor");
  TensorType type(tensor);
  input_shape_ = std::move(type.shape);
  takes_halves_ = type.element == kHalfTensor;
}

std::optional<std::string> OnnxSession::metadata(const char* key) const {
  const Runtime& ort = runtime();
  const auto all = ort.make(kReleaseModelMetadata, kSessionGetModelMetadata, session_.get());
  char* value = nullptr;
  ort.call(kModelMetadataLookupCustomMetadataMap, all.get(), ort.allocator, key, &value);
  return value != nullptr ? std::optional(ort.taken(value)) : std::nullopt;
}

std::vector<Array> OnnxSession::run(const Array& input,
                                    std::span<const std::string> outputs) const {
  const Runtime& ort = runtime();
  std::vector<std::uint16_t> halves(takes_halves_ ? input.size() : 0);
  for (std::size_t at = 0; at < halves.size(); ++at)
    halves[at] = half_of(input.values<float>()[at]);
  const std::span bytes = takes_halves_ ? std::as_bytes(std::span(halves)) : input.bytes();
  const std::vector<std::int64_t> shape(input.shape().begin(), input.shape().end());
  const auto tensor = ort.make(kReleaseValue, kCreateTensorWithDataAsOrtValue, ort.host_memory,
                               bytes.data(), bytes.size(), shape.data(), shape.size(),
                               takes_halves_ ? kHalfTensor : kFloatTensor);

  std::vector<const char*> names(outputs.size());
  std::ranges::transform(outputs, names.begin(), &std::string::c_str);
  const std::array input_names = {input_name_.c_str()};
  const std::array inputs = {tensor.get()};
  std::vector<Handle> made(outputs.size());
  ort.call(kRun, session_.get(), nullptr, input_names.data(), inputs.data(), 1, names.data(),
           names.size(), made.data());
  std::vector<std::shared_ptr<void>> values(made.size());
  std::ranges::transform(made, values.begin(),
                         [&](Handle value) { return ort.owned(value, kReleaseValue); });
  std::vector<Array> results(values.size());
  std::ranges::transform(values, results.begin(), floats_of);
  return results;
}

}  // namespace inspan
