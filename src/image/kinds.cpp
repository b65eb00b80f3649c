#include "image/kinds.h"

#include <fcntl.h>
#include "core/elements.h"
#include "core/fail.h"
#include "core/files/mapped_file.h"
#include "core/files/staging.h"
#include "core/system/cpu.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "image/pixels.h"
#include "inspan/eval.h"
#include "inspan/functions.h"
#include "io/array_text.h"
#include "io/npy.h"
#include "schema/operation.h"

namespace inspan {

namespace {

constexpr std::size_t kLongestNumber = 4096;

bool is_table(const std::filesystem::path& path) {
  return extension_of(path) == ".csv" || extension_of(path) == ".tsv";
}

/// Mapped if it is a regular file, so that only what is used is read.
Bytes array_file(const std::filesystem::path& path, Job& job) {
  try {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
      return read_file(path, physical_memory_bytes(), require_known_format);
    const MappedFilePtr pages = job.map(FileDescriptor(path, O_RDONLY), path);
    return {pages->bytes(), pages};
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", quote(path.native()), error.what());
  }
}

/// With `decode` for a .npy file.
Array decode_array(const Source& source, Job& job,
                   const std::function<Array(const Bytes&)>& decode) {
  if (const Array* array = source.array()) return *array;
  const auto* path = source.path();
  const Bytes bytes = path != nullptr ? array_file(*path, job) : source.bytes();
  const std::string name = path != nullptr ? quote(path->native()) : source.label();
  if (!bytes.view.starts_with(kNpyMagic)) return load_image(bytes.view, name, job);
  return read_named(name, job, [&] { return decode(bytes); });
}

Array load_array(const Source& source, Job& job) {
  return widened(decode_array(
      source, job, [](const Bytes& file) { return widened(decode_npy(file.view, file.owner)); }));
}

/// A column-major file stays as it lies, under a view.
Expr load_lazy_array(const Source& source, Job& job) {
  bool is_transposed = false;
  const Expr stored = decode_array(source, job, [&](const Bytes& file) {
    NpyHeader header(file.view);
    is_transposed = std::exchange(header.is_column_major, false);
    if (is_transposed) std::ranges::reverse(header.shape);
    return header.decode(file.view.substr(header.bytes), file.owner);
  });
  return is_transposed ? transpose(stored) : stored;
}

Value load_images(std::span<const Source> sources, const LoadContext& context) {
  std::vector<Array> images;
  for (const Source& source : sources) images.push_back(load_image(source, context.job));
  return images;
}

Value load_named_arrays(std::span<const Source> sources, const LoadContext& context) {
  NamedArrays arrays;
  const auto given = context.arguments.find(sources[0].name);
  if (given != context.arguments.end()) arrays = object_in<NamedArrays>(given->second);
  for (const Source& source : sources) {
    const std::string name = source.key.value_or("");
    if (arrays.contains(name)) fail(ErrorCode::invalid_argument, "{} is given twice", quote(name));
    const auto* bytes = std::get_if<Bytes>(&source.contents);
    const bool may_be_number = bytes != nullptr && bytes->view.size() <= kLongestNumber;
    const std::optional<Expr> number = may_be_number ? plain_number(bytes->view) : std::nullopt;
    arrays.emplace(name, number ? *number : load_lazy_array(source, context.job));
  }
  return Object(std::move(arrays));
}

void write_array(const Value& value, const std::filesystem::path& target, StagedOutputs& staged,
                 Job& /*job*/) {
  staged.add_file(target, encode_array(std::get<Array>(value), target));
}

void stage_image(const Value& value, const std::filesystem::path& target, StagedOutputs& staged,
                 Job& job) {
  staged.add_file(target, encode_image(std::get<Array>(value), extension_of(target),
                                       noted_colour_profile(job)));
}

void write_images(const Value& value, const std::filesystem::path& target, StagedOutputs& staged,
                  Job& job) {
  add_images(staged.folder(target), "", std::get<std::vector<Array>>(value),
             noted_colour_profile(job));
}

}  // namespace

constexpr DataKind kImage{
    .name = "image",
    .load = [](std::span<const Source> sources, const LoadContext& context) -> Value {
      return load_image(sources[0], context.job);
    },
    .holds = [](const Value& value) { return std::holds_alternative<Array>(value); },
    .formats = ".png,.jpg,.webp,.tif,.bmp,.pnm,.npy",
    .require_extension = require_image_extension,
    .write = stage_image,
};

constexpr DataKind kImages{.name = "images",
                           .arity = DataKind::Arity::list,
                           .load = load_images,
                           .formats = ".png",
                           .write = write_images};

constexpr DataKind kArray{
    .name = "array",
    .load = [](std::span<const Source> sources, const LoadContext& context) -> Value {
      return load_array(sources[0], context.job);
    },
    .formats = ".npy,.csv,.tsv,.png,.tif",
    .require_extension =
        [](const std::filesystem::path& file) {
          if (!is_table(file)) require_image_extension(file);
        },
    .write = write_array,
};

constexpr DataKind kNamedArrays{
    .name = "named_arrays", .arity = DataKind::Arity::named, .load = load_named_arrays};

const DataKind* file_kind_of(const Output& output) {
  const bool is_array = output.kind == Output::Kind::value || output.kind == Output::Kind::table;
  return is_array ? &kArray : output.kind.data;
}

Array load_image(const Source& source, Job& job) {
  if (const Array* array = source.array()) return widened(*array);
  if (const auto* path = source.path()) return load_image_file(*path, job);
  return load_image(source.bytes().view, source.label(), job);
}

std::string encode_array(const Array& array, const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (is_table(path)) {
    const bool is_deep = array.ndim() > 2 && !array.empty();
    return delimited_array(
        is_deep ? array.reshape({array.shape()[0], array.size() / array.shape()[0]}) : array,
        extension == ".csv" ? ',' : '\t');
  }
  const bool is_counts = array.dtype() != DType::uint8 && is_image_extension(extension);
  return encode_image(is_counts ? scaled_to_grey(widened(array)) : array, extension);
}

void add_images(StagedFolder& folder, std::string_view prefix, const std::vector<Array>& images,
                std::string_view profile) {
  for (std::size_t at = 0; at < images.size(); ++at) {
    folder.add(fmt::format("{}{:03}.png", prefix, at), encode_image(images[at], ".png", profile));
  }
}

}  // namespace inspan
