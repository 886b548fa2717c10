#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/ops/terms.h"

// Outside an operation's own folders a problem is its key, and this is what can be learnt from one.
// A key is OPERATION-FIELDS, with the direction as its first field if it has one, or bench:NAME.
// Every function here throws InputError for a key that check_problem_key() refuses.
namespace convwatch {

inline constexpr std::string_view kBenchOperation = "bench";

struct NamedValue {
  std::string_view name;  // lives as long as the program: "filter"
  std::string value;      // "3x3"

  bool operator==(const NamedValue&) const = default;
};

struct ProblemFacts {
  std::string operation;  // "conv", kBenchOperation, or whatever begins the key
  std::string label;  // the shape in short, "3×3 s2 · 64→128 · 56×56"; a benchmark's name; or else the key
  std::optional<Direction> direction;

  // The rest is filled only for an operation that this release knows.
  bool known = false;
  std::optional<DataType> dtype;
  std::optional<Layout> layout;
  std::optional<std::int64_t> batch;
  std::optional<double> flops;  // two for each multiply-add
  std::optional<std::int64_t> largest_tensor_bytes;
  std::vector<NamedValue> values;  // the operation's own parameters, in the order in which to show them
};

// Accepts the canonical key of a valid problem, bench:NAME, and any key of an unknown operation that is
// printable ASCII without spaces, so that a newer agent's run is not refused. The error names the cause.
// An rnn- key that this release cannot read counts as one of an unknown operation; vary() says what is amiss.
void check_problem_key(std::string_view key);

// What begins the key, as a view of it. It checks nothing.
std::string_view operation_of(std::string_view key);

// Whether the text begins as a key of an operation that this release knows. It checks nothing more.
bool is_of_known_operation(std::string_view key);

ProblemFacts facts_of(std::string_view key);

// Something that a problem has, and that might set it apart from others.
struct Trait {
  std::string phrase;     // completes "has ...": "stride 2x2"
  std::string id;         // two problems share a trait if they have one of the same id
  bool is_limit = false;  // past a 32-bit limit, which is telling even of one problem
};

inline constexpr std::size_t kMostTraits = 32;

// At most kMostTraits, the most telling first. None unless the operation is known.
std::vector<Trait> traits_of(std::string_view key);

// Each value that is given replaces the problem's own, where the operation has such a thing.
struct Variation {
  std::optional<Direction> direction;
  std::optional<std::int64_t> batch;
  std::optional<DataType> dtype;
  std::optional<Layout> layout;  // only channels first or last counts
};

// The key of the varied problem. Throws InputError if there is none, or if the operation is not known.
std::string vary(std::string_view key, const Variation& variation);

}  // namespace convwatch
