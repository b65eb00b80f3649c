#include "device/device.h"

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <numeric>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr std::string_view kPrelude =
#include "device/prelude.cl.inc"
    ;

std::string_view prelude_between(std::string_view before, std::string_view after) {
  const std::size_t first = kPrelude.find(before) + before.size();
  return trim(kPrelude.substr(first, kPrelude.rfind(after) - first));
}

}  // namespace

std::pair<std::size_t, std::size_t> Launch::within(std::size_t most) const {
  if (!keeps_thread_count || most >= group_size) return {groups, std::min(most, group_size)};
  const std::size_t threads = std::gcd(group_size, std::bit_floor(most));
  return {groups * (group_size / threads), threads};
}

std::unique_ptr<DeviceBuffer> Device::wrap(std::span<std::byte> /*memory*/, bool /*is_written*/) {
  fail(ErrorCode::internal, "{} does not share the host's memory", info().id);
}

const std::string& card_of(const DeviceInfo& device) {
  return device.uuid.empty() ? device.pci_address : device.uuid;
}

std::string uuid_text(std::span<const unsigned char, 16> bytes) {
  std::string text = fmt::format("{:02x}", fmt::join(bytes, ""));
  for (const std::size_t at : {20U, 16U, 12U, 8U}) text.insert(at, "-");
  return text;
}

std::string with_prelude(const KernelSource& source) {
  if (source.is_native) return std::string(source.text);
  return fmt::format("{}\n#line 1\n{}", kPrelude, source.text);
}

std::string_view prelude_for(std::string_view language) {
  if (language == "cuda") return prelude_between("#ifdef __CUDACC__", "#else");
  if (language == "opencl") return prelude_between("#else", "#endif");
  fail(ErrorCode::invalid_argument, "the language must be 'opencl' or 'cuda', not {}",
       quote(language));
}

}  // namespace inspan
