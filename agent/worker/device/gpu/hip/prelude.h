#pragma once

// hiprtc has no standard headers, and each release declares other parts of std in their place. Our kernels
// are all in namespace convwatch, so they find these first, whatever the release.
namespace convwatch {
namespace std {
using int8_t = signed char;
using uint8_t = unsigned char;
using int16_t = short;
using uint16_t = unsigned short;
using int32_t = int;
using uint32_t = unsigned;
using int64_t = long;
using uint64_t = unsigned long;
using size_t = unsigned long;

template <bool Condition, class Then, class Else>
struct conditional {
  using type = Then;
};
template <class Then, class Else>
struct conditional<false, Then, Else> {
  using type = Else;
};
template <bool Condition, class Then, class Else>
using conditional_t = typename conditional<Condition, Then, Else>::type;
}  // namespace std
}  // namespace convwatch

#define memcpy __builtin_memcpy
#ifndef INT64_MAX
#define INT64_MAX __INT64_MAX__
#endif
