#include "image/synthetic.h"

#include <random>

#include "core/memory/buffer.h"

namespace inspan {
namespace {

std::size_t scrambled(std::uint64_t bits) {
  for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 29U)) * 0x9E3779B97F4A7C15;
  return bits >> 32U;
}

}  // namespace

Array noise_image(const ImageSize& size, std::uint32_t seed) {
  std::mt19937 random(seed);
  Buffer<std::uint8_t> samples(size.pixels() * size.channels);
  for (std::uint8_t& sample : samples.span()) sample = static_cast<std::uint8_t>(random());
  return std::move(samples).into_array(size.shape());
}

Array patchwork(const ImageSize& size, std::uint32_t seed, std::uint32_t left, std::uint32_t top) {
  Buffer<std::uint8_t> samples(size.pixels() * size.channels);
  for (std::size_t at = 0; at < samples.size(); ++at) {
    const std::size_t x = at / size.channels % size.width + left;
    const std::size_t y = at / size.channels / size.width + top;
    std::size_t level = at % size.channels * 9;
    for (const std::size_t side : {3UL, 7UL, 17UL, 41UL}) {
      level += scrambled(x / side + (y / (side + 1) << 20U) + ((side + 64UL * seed) << 40U)) % 58;
    }
    samples[at] = static_cast<std::uint8_t>(level);
  }
  return std::move(samples).into_array(size.shape());
}

}  // namespace inspan
