// The few fields of onnx.proto that are read or changed here.

#include "neural/onnx_file.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/fail.h"

namespace inspan {
namespace {

constexpr std::uint64_t kGraphOfModel = 7;
constexpr std::uint64_t kInitializerOfGraph = 5;
constexpr std::uint64_t kInputOfGraph = 11;
constexpr std::uint64_t kOutputOfGraph = 12;
constexpr std::uint64_t kValueInfoOfGraph = 13;
constexpr std::uint64_t kTypeOfValue = 2;
constexpr std::uint64_t kTensorOfType = 1;
constexpr std::uint64_t kShapeOfTensorType = 2;
constexpr std::uint64_t kExternalDataOfTensor = 13;

enum WireType : std::uint8_t { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };

[[noreturn]] void refuse_file() {
  fail(ErrorCode::bad_input, "it is no ONNX file, or is cut short");
}

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  refuse_file();
}

void append_varint(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  bytes += static_cast<char>(value);
}

struct ProtoField {
  std::uint64_t number;
  std::string_view contents;
  std::string_view whole;  ///< With its tag.
};

std::vector<ProtoField> fields_in(std::string_view message) {
  std::vector<ProtoField> fields;
  while (!message.empty()) {
    const std::string_view start = message;
    const std::uint64_t tag = take_varint(message);
    const std::uint64_t type = tag & 7U;
    std::uint64_t size = type == kFixed64 ? 8 : (type == kFixed32 ? 4 : 0);
    if (type == kVarint) take_varint(message);
    if (type == kSized) size = take_varint(message);
    if (tag < 8 || (type > kSized && type != kFixed32) || size > message.size()) refuse_file();
    fields.push_back({tag >> 3U, message.substr(0, size),
                      start.substr(0, start.size() - message.size() + size)});
    message.remove_prefix(size);
  }
  return fields;
}

/// Without the fields at the end of a path through nested messages.
std::string without(std::string_view message, const std::vector<std::uint64_t>& path,
                    std::size_t depth = 0) {
  std::string kept;
  for (const ProtoField& field : fields_in(message)) {
    if (field.number != path[depth]) {
      kept += field.whole;
    } else if (depth + 1 < path.size()) {
      const std::string inner = without(field.contents, path, depth + 1);
      append_varint(kept, field.number << 3U | kSized);
      append_varint(kept, inner.size());
      kept += inner;
    }
  }
  return kept;
}

bool has_field(std::string_view message, const std::vector<std::uint64_t>& path,
               std::size_t depth = 0) {
  return std::ranges::any_of(fields_in(message), [&](const ProtoField& field) {
    return field.number == path[depth] &&
           (depth + 1 == path.size() || has_field(field.contents, path, depth + 1));
  });
}

}  // namespace

std::string without_shapes(std::string_view onnx) {
  std::string model = without(onnx, {kGraphOfModel, kValueInfoOfGraph});
  for (const std::uint64_t side : {kInputOfGraph, kOutputOfGraph})
    model = without(model, {kGraphOfModel, side, kTypeOfValue, kTensorOfType, kShapeOfTensorType});
  return model;
}

bool has_external_data(std::string_view onnx) {
  if (!has_field(onnx, {kGraphOfModel})) refuse_file();
  return has_field(onnx, {kGraphOfModel, kInitializerOfGraph, kExternalDataOfTensor});
}

}  // namespace inspan
