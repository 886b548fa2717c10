#pragma once

#include <cstdint>
#include <cstring>

#include "protocol/random_word.h"

// Number formats and the seeded inputs.
namespace convwatch::agent {

// tf32 is stored as fp32. Its inputs are rounded to 11 bits beforehand, so that products are exact.
enum class Format { fp32, tf32, fp16, bf16, int8 };

CONVWATCH_PORTABLE std::int64_t format_bytes(Format format) {
  if (format == Format::int8) return 1;
  return format == Format::fp16 || format == Format::bf16 ? 2 : 4;
}

// Outputs are prefilled with this byte: a NaN, or for int8 the value -128, which no sum of ours reaches.
CONVWATCH_PORTABLE std::uint8_t prefill_byte(Format format) {
  return format == Format::int8 ? 0x80 : 0xff;
}

CONVWATCH_PORTABLE std::uint32_t bits_of(float value) {
  std::uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

CONVWATCH_PORTABLE float float_of(std::uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// Rounds a finite value to nearest even, clearing its `dropped` lowest bits.
CONVWATCH_PORTABLE std::uint32_t round_bits(std::uint32_t bits, int dropped) {
  const std::uint32_t mask = (1u << dropped) - 1;
  return (bits + (mask >> 1) + ((bits >> dropped) & 1)) & ~mask;
}

CONVWATCH_PORTABLE float from_bf16(std::uint16_t bits) {
  return float_of(static_cast<std::uint32_t>(bits) << 16);
}

CONVWATCH_PORTABLE std::uint16_t to_bf16(float value) {
  const std::uint32_t bits = bits_of(value);
  if ((bits & 0x7fffffff) > 0x7f800000) return 0x7fff;
  return static_cast<std::uint16_t>(round_bits(bits, 16) >> 16);
}

CONVWATCH_PORTABLE float from_fp16(std::uint16_t bits) {
  const std::uint32_t sign = (bits & 0x8000u) << 16;
  const std::uint32_t magnitude = bits & 0x7fffu;
  if (magnitude >= 0x7c00) return float_of(sign | 0x7f800000 | (magnitude << 13));
  if (magnitude < 0x400) return float_of(sign | bits_of(static_cast<float>(magnitude) * 0x1p-24f));
  return float_of(sign | ((magnitude << 13) + (112u << 23)));
}

CONVWATCH_PORTABLE std::uint16_t to_fp16(float value) {
  const std::uint32_t sign = (bits_of(value) >> 16) & 0x8000;
  const std::uint32_t magnitude = bits_of(value) & 0x7fffffff;
  if (magnitude > 0x7f800000) return 0x7fff;  // without its sign, which would make it the prefill
  std::uint32_t half = 0x7c00;
  if (magnitude < 0x38800000) {
    // Subnormal: adding 0.5 rounds to a multiple of 2^-24.
    half = bits_of(float_of(magnitude) + 0.5f) - bits_of(0.5f);
  } else if (magnitude < 0x477ff000) {
    half = (round_bits(magnitude, 13) - (112u << 23)) >> 13;
  }
  return static_cast<std::uint16_t>(sign | half);
}

CONVWATCH_PORTABLE float load(const void* data, Format format, std::int64_t index) {
  if (format == Format::fp16) return from_fp16(static_cast<const std::uint16_t*>(data)[index]);
  if (format == Format::bf16) return from_bf16(static_cast<const std::uint16_t*>(data)[index]);
  if (format == Format::int8) return static_cast<const std::int8_t*>(data)[index];
  return static_cast<const float*>(data)[index];
}

// An int8 value must be in range.
CONVWATCH_PORTABLE void store(void* data, Format format, std::int64_t index, float value) {
  if (format == Format::fp16) {
    static_cast<std::uint16_t*>(data)[index] = to_fp16(value);
  } else if (format == Format::bf16) {
    static_cast<std::uint16_t*>(data)[index] = to_bf16(value);
  } else if (format == Format::int8) {
    static_cast<std::int8_t*>(data)[index] = static_cast<std::int8_t>(value);
  } else {
    static_cast<float*>(data)[index] = value;
  }
}

// An output element. One that still holds the prefill has these bits, in every format.
inline constexpr std::uint32_t kUnwrittenBits = 0xffffffff;

CONVWATCH_PORTABLE float load_output(const void* data, Format format, std::int64_t index) {
  if (format == Format::fp16 || format == Format::bf16) {
    if (static_cast<const std::uint16_t*>(data)[index] == 0xffff) return float_of(kUnwrittenBits);
  } else if (format == Format::int8) {
    if (static_cast<const std::uint8_t*>(data)[index] == 0x80) return float_of(kUnwrittenBits);
  }
  return load(data, format, index);
}

// An input tensor. Devices fill it with store(data, fill.format, i, fill.value(i)).
struct Fill {
  Format format = Format::fp32;
  std::uint64_t seed = 0;
  bool sparse = false;  // -2, -1, 1 or 2 with probability `density`, else 0; otherwise uniform in [-1, 1]
  float density = 1;
  bool even = false;  // sparse values are -2 or 2 only
  float scale = 1;    // uniform values lie within this of `offset`
  float offset = 0;

  CONVWATCH_PORTABLE float value(std::int64_t index) const {
    const std::uint64_t word = random_word(seed, index);
    const auto high = static_cast<std::uint32_t>(word >> 32);
    if (sparse) {
      if (static_cast<float>(high) * 0x1p-32f >= density) return 0;
      return (even || (word & 1) != 0 ? 2.0f : 1.0f) * ((word & 2) != 0 ? -1.0f : 1.0f);
    }
    const float unit = static_cast<float>(static_cast<std::int32_t>(high)) * 0x1p-31f;
    // The product is exact in a double, so that a device which fuses it with the sum gets the same value.
    const float uniform =
        offset == 0 ? unit * scale : static_cast<float>(static_cast<double>(unit) * scale + offset);
    return format == Format::tf32 ? float_of(round_bits(bits_of(uniform), 13)) : uniform;
  }
};

}  // namespace convwatch::agent
