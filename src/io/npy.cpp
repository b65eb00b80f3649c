#include "io/npy.h"

#include <algorithm>
#include <cstring>

#include "core/element_types.h"
#include "core/elements.h"
#include "core/memory/buffer_pool.h"
#include "core/text.h"
#include "io/byte_reader.h"
#include "io/samples.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxAxes = 64;

/// What follows `'key':` in the header, a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(fmt::format("'{}'", key)));
  if (colon == std::string_view::npos) {
    fail_damaged(".npy", fmt::format("its header lacks '{}'", key));
  }
  return trim(header.substr(colon + 1));
}

SampleType type_in(std::string_view header) {
  const std::string_view value = value_of(header, "descr");
  const std::string_view code =
      value.starts_with('\'') ? value.substr(1, value.find('\'', 1) - 1) : "records";
  if (code.size() >= 3 && std::string_view("<>|=").find(code[0]) != std::string_view::npos) {
    const SampleType type{code[1], parse_number<std::size_t>(code.substr(2)).value_or(0),
                          code[0] == '>'};
    if (type.dtype()) return type;
  }
  fail(ErrorCode::unsupported_format,
       "the .npy file holds {}; only booleans and numbers of up to 64 bits, or pairs of those, can "
       "be read",
       quote(code));
}

Shape shape_in(std::string_view header) {
  const std::string_view value = value_of(header, "shape");
  const std::size_t close = value.find(')');
  if (!value.starts_with('(') || close == std::string_view::npos) {
    fail_damaged(".npy", "its shape is not a tuple");
  }
  std::vector<std::string_view> parts = split(value.substr(1, close - 1), ',');
  if (parts.back().empty()) parts.pop_back();
  Shape shape;
  for (std::string_view part : parts) {
    if (part.ends_with('L')) part.remove_suffix(1);  // Written by Python 2.
    const auto extent = parse_number<std::size_t>(part);
    if (!extent || shape.size() == kMaxAxes) {
      fail_damaged(".npy", "its shape is " + quote(value.substr(0, close + 1)));
    }
    shape.push_back(*extent);
  }
  return shape;
}

/// The array holds its elements with the first axis changing fastest.
Array from_column_major(const Array& stored) {
  const Shape& shape = stored.shape();
  const std::size_t bytes = size_of(stored.dtype());
  Shape steps(shape.size(), 1);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    steps[axis] = steps[axis - 1] * shape[axis - 1];
  }
  std::shared_ptr<void> memory = acquire_memory(stored.bytes().size());
  const std::byte* from = stored.bytes().data();
  Shape index(shape.size());
  std::size_t source = 0;
  for (std::size_t at = 0; at < stored.size(); ++at) {
    std::memcpy(static_cast<std::byte*>(memory.get()) + at * bytes, from + source * bytes, bytes);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      source += steps[axis];
      if (++index[axis] < shape[axis]) break;
      source -= steps[axis] * std::exchange(index[axis], 0);
    }
  }
  return {stored.dtype(), shape, std::move(memory)};
}

}  // namespace

NpyHeader::NpyHeader(std::string_view file) {
  const ByteReader reader{file, ".npy"};
  if (!file.starts_with(kNpyMagic)) fail(ErrorCode::unsupported_format, "this is not a .npy file");
  const unsigned version = reader.number(kNpyMagic.size(), 1);
  if (version < 1 || version > 3) {
    fail(ErrorCode::unsupported_format, "the .npy version {} is unknown", version);
  }
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  const std::size_t start = kNpyMagic.size() + 2 + length_bytes;
  const std::string text = replace_all(
      reader.slice(start, reader.number(start - length_bytes, length_bytes)), '"', '\'');
  type = type_in(text);
  shape = shape_in(text);
  is_column_major = value_of(text, "fortran_order").starts_with("True");
  bytes = start + text.size();
}

void NpyHeader::require_elements(std::string_view elements) const {
  const std::size_t needed = element_count(shape) * type.bytes;
  if (elements.size() >= needed) return;
  fail(ErrorCode::bad_input,
       "the .npy file is truncated: its shape {} needs {} bytes, and it has {}", to_text(shape),
       needed, elements.size());
}

Array NpyHeader::decode(std::string_view elements, const std::shared_ptr<const void>& owner) const {
  require_elements(elements);
  // Booleans are copied, as a file may hold other bytes than 0 and 1.
  const DType read = dtype();
  const bool is_ready = owner != nullptr && !type.is_big_endian && read != DType::boolean &&
                        reinterpret_cast<std::uintptr_t>(elements.begin()) % type.bytes == 0;
  const Array array =
      is_ready ? Array(read, shape, {owner, elements.begin()})
               : load_samples(elements.substr(0, element_count(shape) * type.bytes), type, shape);
  return is_column_major ? from_column_major(array) : array;
}

Array decode_npy(std::string_view file, const std::shared_ptr<const void>& owner) {
  const NpyHeader header(file);
  return header.decode(file.substr(header.bytes), owner);
}

Array decode_npy(std::string_view header, std::string_view elements,
                 const std::shared_ptr<const void>& owner) {
  return NpyHeader(header).decode(elements, owner);
}

std::string npy_header(DType dtype, const Shape& shape) {
  return npy_header(SampleType{static_cast<char>(kind_of(dtype)), size_of(dtype)}, shape);
}

std::string npy_header(SampleType type, const Shape& shape) {
  constexpr std::size_t kAlignment = 64;
  std::string extents;
  for (const std::size_t extent : shape) extents += fmt::format("{}, ", extent);
  std::string header = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                   type.bytes == 1 ? '|' : '<', type.kind, type.bytes, extents);
  std::string file(kNpyMagic);
  append_little_endian(file, 1, 2);
  const std::size_t header_start = file.size() + 2;
  header.resize(round_up(header_start + header.size() + 1, kAlignment) - header_start - 1, ' ');
  append_little_endian(file, header.size() + 1, 2);
  return file.append(header).append("\n");
}

std::string encode_npy(const Array& array) {
  return npy_header(array.dtype(), array.shape()).append(as_text(array.bytes()));
}

}  // namespace inspan
