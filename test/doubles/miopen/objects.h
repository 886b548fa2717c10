#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "test/doubles/miopen/settings.h"

// The double shares no declaration with the adapter, so that one misreading of the API does not hide itself.
namespace miopen_double {

enum Status { kSuccess = 0, kBadParm = 3, kNotImplemented = 6, kUnknownError = 7 };
enum Type { kHalf = 0, kFloat = 1, kBfloat16 = 5 };
enum Direction { kForward, kBackwardData, kBackwardWeights };
enum FindMode { kNormal = 1, kDynamicHybrid = 5 };

struct Release {
  std::array<std::size_t, 3> version;
  bool has_tf32;
};
extern const Release kRelease;

// An error that MIOpen reports with a status, and with a line on stderr.
struct Error {
  Status status;
  std::string cause;
};

template <class Body>
int api_call(Body body) {
  try {
    body();
    return kSuccess;
  } catch (const Error& error) {
    std::fprintf(stderr, "MIOpen Error: %s\n", error.cause.c_str());
    return error.status;
  }
}

// What the API's opaque pointers point to.
struct Object {
  Object();
  Object(const Object&) = delete;
  virtual ~Object();
};
bool is_live(const void* object);

template <class T>
T& as(void* pointer) {
  require(is_live(pointer), "an argument is not a live MIOpen object");
  T* object = dynamic_cast<T*>(static_cast<Object*>(pointer));
  require(object != nullptr, "an object is of the wrong kind for its argument");
  return *object;
}

template <class T>
int create(void** object) {
  *object = static_cast<Object*>(new T);
  return kSuccess;
}

template <class T>
int destroy(void* object) {
  delete &as<T>(object);
  return kSuccess;
}

// N, C, D, H, W. A 2D tensor has depth 1.
struct Shape {
  int type = kFloat;
  int rank = 0;
  std::array<std::int64_t, 5> lengths{};
  std::array<std::int64_t, 5> strides{};

  std::int64_t elements() const;
  std::int64_t bytes() const { return elements() * (type == kFloat ? 4 : 2); }
};

// D, H, W.
struct Geometry {
  int rank = 0;
  bool transposed = false;
  int groups = 1;
  std::array<int, 3> pads{0, 0, 0};
  std::array<int, 3> strides{1, 1, 1};
  std::array<int, 3> dilations{1, 1, 1};
  std::array<int, 3> output_pads{0, 0, 0};
  bool tf32 = kRelease.has_tf32;
  int find_mode = kDynamicHybrid;
};

// A checked problem. In transposed mode x and y, and forward and backward data, have traded places.
struct Problem {
  Direction direction;
  Shape x, w, y;
  Geometry geometry;

  std::string key() const;
};

struct Buffers {
  const void *x, *w, *y;
};

struct Handle : Object {
  // Whether the kernel of a problem key and solver id uses TF32. As in MIOpen, the key lacks the math type.
  std::map<std::pair<std::string, std::uint64_t>, bool> compiled;
};
struct Tensor : Object {
  Shape shape;
  std::vector<std::int64_t> plain_lengths;  // below rank 4, for recurrent layers; `shape` has only the type
};
struct Convolution : Object {
  Geometry geometry;
};

Shape make_shape(int type, const std::vector<std::int64_t>& lengths,
                 const std::vector<std::int64_t>& strides);
Problem make_problem(Direction direction, const Shape& x, const Shape& w, const Shape& y,
                     const Geometry& geometry);
Buffers make_buffers(const Problem& problem, const void* x, const void* w, const void* y);

}  // namespace miopen_double
