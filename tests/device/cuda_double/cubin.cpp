#include "device/cuda_double/cubin.h"

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <string_view>

namespace cuda_double {
namespace {

template <class T>
T read(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

/// A kernel's section is a list of records: format, attribute, and a 16-bit value or length.
std::vector<ParameterSlot> parameters_in(const char* record, const char* end) {
  constexpr char kHasLength = 4;
  constexpr char kParameterInfo = 0x17;
  std::vector<ParameterSlot> slots;
  for (; record < end;
       record += 4 + (record[0] == kHasLength ? read<std::uint16_t>(record + 2) : 0)) {
    if (record[0] != kHasLength || record[1] != kParameterInfo) continue;
    const std::size_t ordinal = read<std::uint16_t>(record + 8);
    if (slots.size() <= ordinal) slots.resize(ordinal + 1);
    slots[ordinal] = {read<std::uint16_t>(record + 10), read<std::uint32_t>(record + 12) >> 18U};
  }
  return slots;
}

}  // namespace

std::optional<Cubin> read_cubin(const void* image) {
  constexpr std::string_view kKernelSection = ".nv.info.";
  constexpr std::string_view kCodeSection = ".text.";
  constexpr std::size_t kInstructionBytes = 16;
  const auto* bytes = static_cast<const char*>(image);
  if (std::strncmp(bytes, ELFMAG, SELFMAG) != 0) return std::nullopt;
  const auto header = read<Elf64_Ehdr>(bytes);
  const auto section = [&](std::size_t index) {
    return read<Elf64_Shdr>(bytes + header.e_shoff + index * header.e_shentsize);
  };

  Cubin cubin;
  cubin.architecture =
      static_cast<int>(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8U : 0U) & 0xFFU);
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr described = section(index);
    const std::string name = bytes + section(header.e_shstrndx).sh_offset + described.sh_name;
    if (name.starts_with(kCodeSection))
      cubin.instructions[name.substr(kCodeSection.size())] = described.sh_size / kInstructionBytes;
    if (!name.starts_with(kKernelSection)) continue;
    const char* first = bytes + described.sh_offset;
    cubin.kernels[name.substr(kKernelSection.size())] =
        parameters_in(first, first + described.sh_size);
  }
  return cubin;
}

}  // namespace cuda_double
