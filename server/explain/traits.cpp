#include "server/explain/traits.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <set>

#include "protocol/ops/conv/problem.h"

namespace convwatch::server {
namespace {

constexpr int kMostTraits = 3;
constexpr std::int64_t kTwoTo31 = std::int64_t{1} << 31;

struct Trait {
  std::string phrase;
  std::function<bool(const ConvProblem&)> holds;
  bool is_limit = false;  // a 32-bit limit: telling even for one layer
};

std::string sizes(const ConvProblem& problem, const Extent& extent) {
  std::string text;
  for (const std::int64_t size : std::span(extent).last(static_cast<std::size_t>(problem.spatial_rank()))) {
    text.append(text.empty() ? "" : "x").append(std::to_string(size));
  }
  return text;
}

template <class Value>
Trait same_as(const ConvProblem& model, Value ConvProblem::*member, std::string phrase) {
  return {std::move(phrase), [=](const ConvProblem& p) { return p.*member == model.*member; }};
}

// What `model` might share with others, the most telling first.
std::vector<Trait> candidate_traits(const ConvProblem& model) {
  using P = ConvProblem;
  constexpr Extent kOnes{1, 1, 1};
  return {
      {"a tensor above 2^31 elements",
       [](const P& p) { return p.largest_tensor_bytes() / element_bytes(p.dtype) >= kTwoTo31; }, true},
      {"a tensor above 2^32 bytes", [](const P& p) { return p.largest_tensor_bytes() >= 2 * kTwoTo31; },
       true},
      {"a tensor above 2^31 bytes", [](const P& p) { return p.largest_tensor_bytes() >= kTwoTo31; }, true},
      same_as(model, &P::direction, "direction " + std::string(name_of(model.direction))),
      same_as(model, &P::dtype, "type " + std::string(name_of(model.dtype))),
      same_as(model, &P::layout, "layout " + std::string(name_of(model.layout))),
      same_as(model, &P::filter, "a " + sizes(model, model.filter) + " filter"),
      same_as(model, &P::stride, "stride " + sizes(model, model.stride)),
      {"a filter larger than 1x1", [=](const P& p) { return p.filter != kOnes; }},
      {"a stride above 1", [=](const P& p) { return p.stride != kOnes; }},
      {"dilation", [=](const P& p) { return p.dilation != kOnes; }},
      {"more than one group", [](const P& p) { return p.groups > 1; }},
      {"a transposed convolution", [](const P& p) { return p.transposed; }},
      same_as(model, &P::n, "batch " + std::to_string(model.n)),
      same_as(model, &P::input, "a " + sizes(model, model.input) + " input"),
  };
}

unsigned traits_of(const ConvProblem& problem, const std::vector<Trait>& traits) {
  unsigned set = 0;
  for (std::size_t i = 0; i < traits.size(); ++i) set |= static_cast<unsigned>(traits[i].holds(problem)) << i;
  return set;
}

// The smallest subset of `shared` that none of `others` contains, with the earliest traits; or 0.
unsigned smallest_separator(unsigned shared, const std::set<unsigned>& others) {
  for (int size = 1; size <= kMostTraits; ++size) {
    for (unsigned subset = shared & -shared; subset != 0; subset = (subset - shared) & shared) {
      if (std::popcount(subset) != size) continue;
      if (std::ranges::none_of(others, [&](unsigned other) { return (other & subset) == subset; }))
        return subset;
    }
  }
  return 0;
}

}  // namespace

std::vector<std::string> separating_traits(std::span<const std::string_view> affected,
                                           std::span<const std::string_view> unaffected) {
  const auto model = affected.empty() ? std::nullopt : parse_problem_key(affected.front());
  if (!model) return {};
  const std::vector<Trait> traits = candidate_traits(*model);
  unsigned shared = ~0U;
  for (const std::string_view key : affected) {
    const auto problem = parse_problem_key(key);
    shared &= problem ? traits_of(*problem, traits) : 0;
  }
  std::set<unsigned> others;
  for (const std::string_view key : unaffected) {
    if (const auto problem = parse_problem_key(key)) others.insert(traits_of(*problem, traits));
  }
  if (others.empty()) return {};

  const unsigned chosen = smallest_separator(shared, others);
  std::vector<std::string> phrases;
  bool has_limit = false;
  for (std::size_t i = 0; i < traits.size(); ++i) {
    if ((chosen >> i & 1U) == 0) continue;
    phrases.push_back(traits[i].phrase);
    has_limit = has_limit || traits[i].is_limit;
  }
  // As many traits as layers would set any layers apart, by chance.
  if (phrases.size() - static_cast<std::size_t>(has_limit) >= affected.size()) phrases.clear();
  return phrases;
}

}  // namespace convwatch::server
