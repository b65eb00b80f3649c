#include "image/kinds.h"

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/system/cpu.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "image/pixels.h"
#include "inspan/eval.h"
#include "io/array_text.h"
#include "io/npy.h"

namespace inspan {

namespace {

constexpr std::size_t kLongestNumber = 4096;

bool is_table(const std::filesystem::path& path) {
  return extension_of(path) == ".csv" || extension_of(path) == ".tsv";
}

Array load_array_file(const std::filesystem::path& file, Job& job) {
  const std::string name = quote(file.native());
  const auto contents = std::make_shared<std::string>();
  const Array array = read_named(name, job, [&] {
    *contents = read_file(file, physical_memory_bytes(), require_known_format);
    return contents->starts_with(kNpyMagic) ? decode_npy(*contents, contents) : Array();
  });
  return contents->starts_with(kNpyMagic) ? array : load_image(*contents, name, job);
}

Array load_array(const Source& source, Job& job) {
  if (const Array* array = source.array()) return *array;
  if (const auto* path = source.path()) return load_array_file(*path, job);
  const Bytes& bytes = source.bytes();
  if (!bytes.view.starts_with(kNpyMagic)) return load_image(source, job);
  return read_named(source.label(), job, [&] { return decode_npy(bytes.view, bytes.owner); });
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
    arrays.emplace(name, number ? *number : Expr(load_array(source, context.job)));
  }
  return Object(std::move(arrays));
}

void write_array(const Value& value, const std::filesystem::path& target, StagedOutputs& staged,
                 Job& /*job*/) {
  staged.add_file(target, encode_array(std::get<Array>(value), target));
}

void write_images(const Value& value, const std::filesystem::path& target, StagedOutputs& staged,
                  Job& /*job*/) {
  add_images(staged.folder(target), "", std::get<std::vector<Array>>(value));
}

}  // namespace

constexpr DataKind kImage{
    .name = "image",
    .load = [](std::span<const Source> sources, const LoadContext& context) -> Value {
      return load_image(sources[0], context.job);
    },
    .holds = [](const Value& value) { return std::holds_alternative<Array>(value); },
    .require_extension = require_image_extension,
    .write = write_array,
};

constexpr DataKind kImages{
    .name = "images", .arity = DataKind::Arity::list, .load = load_images, .write = write_images};

constexpr DataKind kArray{
    .name = "array",
    .load = [](std::span<const Source> sources, const LoadContext& context) -> Value {
      return load_array(sources[0], context.job);
    },
    .require_extension =
        [](const std::filesystem::path& file) {
          if (!is_table(file)) require_image_extension(file);
        },
    .write = write_array,
};

constexpr DataKind kNamedArrays{
    .name = "named_arrays", .arity = DataKind::Arity::named, .load = load_named_arrays};

Array load_image(const Source& source, Job& job) {
  if (const Array* array = source.array()) return *array;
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
  return encode_image(is_counts ? scaled_to_grey(array) : array, extension);
}

void add_images(StagedFolder& folder, std::string_view prefix, const std::vector<Array>& images) {
  for (std::size_t at = 0; at < images.size(); ++at) {
    folder.add(fmt::format("{}{:03}.png", prefix, at), encode_image(images[at], ".png"));
  }
}

}  // namespace inspan
