#include "test/doubles/faulty/products.h"

#include <algorithm>

namespace convwatch::test {
namespace {

struct Tensor {
  std::int64_t channels;
  Extent size;
  bool channels_last;

  std::int64_t offset(std::int64_t outer, std::int64_t channel, const Extent& at) const {
    if (channels_last)
      return (((outer * size[0] + at[0]) * size[1] + at[1]) * size[2] + at[2]) * channels + channel;
    return (((outer * channels + channel) * size[0] + at[0]) * size[1] + at[1]) * size[2] + at[2];
  }
};

template <class Visit>
void for_each_position(const Extent& size, Visit visit) {
  for (std::int64_t d = 0; d < size[0]; ++d) {
    for (std::int64_t h = 0; h < size[1]; ++h) {
      for (std::int64_t w = 0; w < size[2]; ++w) visit(Extent{d, h, w});
    }
  }
}

}  // namespace

void for_each_product(const ConvProblem& p, const std::function<void(const Product&)>& visit) {
  const bool last = is_channels_last(p.layout);
  const Tensor x{p.c, p.input, last};
  const Tensor y{p.k, p.output(), last};
  // The filter slides over the wide tensor, a stride for each position of the narrow one.
  const Tensor& wide = p.transposed ? y : x;
  const Tensor& narrow = p.transposed ? x : y;
  const Tensor w{wide.channels / p.groups, p.filter, last};

  const auto visit_channels = [&](std::int64_t n, const Extent& from, const Extent& tap) {
    Extent to{};
    for (int i = 0; i < 3; ++i) to[i] = from[i] * p.stride[i] - p.padding[i] + tap[i] * p.dilation[i];
    if (to[0] < 0 || to[0] >= wide.size[0] || to[2] < 0 || to[2] >= wide.size[2]) return;
    const bool padding_row = to[1] < 0 || to[1] >= wide.size[1];
    to[1] = std::clamp<std::int64_t>(to[1], 0, wide.size[1] - 1);
    for (std::int64_t filter = 0; filter < narrow.channels; ++filter) {
      const std::int64_t group = filter / (narrow.channels / p.groups);
      for (std::int64_t channel = 0; channel < w.channels; ++channel) {
        const std::int64_t in_wide = wide.offset(n, group * w.channels + channel, to);
        const std::int64_t in_narrow = narrow.offset(n, filter, from);
        visit({p.transposed ? in_narrow : in_wide, w.offset(filter, channel, tap),
               p.transposed ? in_wide : in_narrow, padding_row});
      }
    }
  };
  for (std::int64_t n = 0; n < p.n; ++n) {
    for_each_position(narrow.size, [&](const Extent& from) {
      for_each_position(p.filter, [&](const Extent& tap) { visit_channels(n, from, tap); });
    });
  }
}

}  // namespace convwatch::test
