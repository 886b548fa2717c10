#include "test/doubles/miopen/objects.h"

#include <algorithm>
#include <set>

namespace miopen_double {
namespace {

std::set<const void*>& live_objects() {
  static std::set<const void*> objects;
  return objects;
}

bool is_packed(const Shape& shape, const std::array<int, 5>& fastest_first) {
  std::int64_t stride = 1;
  for (const int axis : fastest_first) {
    if (shape.lengths[axis] > 1 && shape.strides[axis] != stride) return false;
    stride *= shape.lengths[axis];
  }
  return true;
}

void require_one_layout(const Problem& problem) {
  const auto all_packed = [&](const std::array<int, 5>& order) {
    return is_packed(problem.x, order) && is_packed(problem.w, order) && is_packed(problem.y, order);
  };
  require(all_packed({4, 3, 2, 1, 0}) || all_packed({1, 4, 3, 2, 0}),
          "the tensors are not packed in one layout");
}

void require_matching_sizes(const Problem& problem) {
  const auto& [direction, x, w, y, geometry] = problem;
  require(x.lengths[0] == y.lengths[0], "the batch sizes of x and y differ");
  require(x.lengths[1] == w.lengths[1] * geometry.groups, "the channels of x and w do not match");
  require(y.lengths[1] == w.lengths[0], "the channels of y and w do not match");
  for (int i = 0; i < 3; ++i) {
    const std::int64_t window = (w.lengths[2 + i] - 1) * geometry.dilations[i] + 1;
    const std::int64_t room = x.lengths[2 + i] + 2 * std::int64_t{geometry.pads[i]} - window;
    require(room >= 0 && y.lengths[2 + i] == room / geometry.strides[i] + 1, "the output has the wrong size");
    require(!geometry.transposed || room % geometry.strides[i] == geometry.output_pads[i],
            "the output padding does not match the output");
  }
}

}  // namespace

Object::Object() {
  live_objects().insert(this);
}

Object::~Object() {
  live_objects().erase(this);
  if (live_objects().empty()) log_event("released all");
}

bool is_live(const void* object) {
  return live_objects().contains(object);
}

std::int64_t Shape::elements() const {
  return lengths[0] * lengths[1] * lengths[2] * lengths[3] * lengths[4];
}

std::string Problem::key() const {
  std::string key = std::to_string(direction) + '/' + std::to_string(x.type);
  const auto append = [&](const auto& numbers) {
    for (const auto number : numbers) key += '/' + std::to_string(number);
  };
  for (const auto& numbers : {x.lengths, x.strides, w.lengths}) append(numbers);
  for (const auto& numbers : {geometry.pads, geometry.strides, geometry.dilations}) append(numbers);
  return key;
}

Shape make_shape(int type, const std::vector<std::int64_t>& lengths,
                 const std::vector<std::int64_t>& strides) {
  require(type == kHalf || type == kFloat || type == kBfloat16, "unknown data type");
  require(lengths.size() == 4 || lengths.size() == 5, "a tensor needs four or five dimensions");
  Shape shape{.type = type, .rank = static_cast<int>(lengths.size()) - 2, .lengths = {1, 1, 1, 1, 1}};
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    require(lengths[i] > 0 && strides[i] > 0, "lengths and strides must be positive");
    const std::size_t axis = i < 2 ? i : i + 5 - lengths.size();
    shape.lengths[axis] = lengths[i];
    shape.strides[axis] = strides[i];
  }
  return shape;
}

Problem make_problem(Direction direction, const Shape& x, const Shape& w, const Shape& y,
                     const Geometry& geometry) {
  require(geometry.rank != 0, "the convolution descriptor was not initialised");
  for (const Shape& shape : {x, w, y}) {
    require(shape.rank == geometry.rank, "a tensor's rank differs from the convolution's");
    require(shape.type == x.type, "the tensors' types differ");
  }
  Problem problem{direction, x, w, y, geometry};
  if (geometry.transposed) {
    std::swap(problem.x, problem.y);
    if (direction != kBackwardWeights) problem.direction = direction == kForward ? kBackwardData : kForward;
  }
  require_matching_sizes(problem);
  require_one_layout(problem);
  return problem;
}

Buffers make_buffers(const Problem& problem, const void* x, const void* w, const void* y) {
  require(x != nullptr && w != nullptr && y != nullptr, "a buffer is null");
  return problem.geometry.transposed ? Buffers{y, w, x} : Buffers{x, w, y};
}

}  // namespace miopen_double
