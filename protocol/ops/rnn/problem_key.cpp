#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "protocol/ops/rnn/problem.h"

namespace convwatch {
namespace {

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

std::int64_t number_in(std::string_view field, std::string_view tag, std::string_view what) {
  std::int64_t value = 0;
  if (field.starts_with(tag)) {
    const char* const end = field.data() + field.size();
    const auto parsed = std::from_chars(field.data() + tag.size(), end, value);
    if (parsed.ec == std::errc() && parsed.ptr == end) return value;
  }
  throw InputError(
      fmt::format("expected the {} as {}N, found {}", what, tag, field.empty() ? "nothing" : excerpt(field)));
}

std::vector<std::int64_t> read_list(std::string_view text, std::int64_t batch) {
  std::vector<std::int64_t> lengths;
  while (!text.empty()) {
    std::string_view run = take_until(text, '_');
    const std::int64_t length = number_in(take_until(run, 'x'), "", "length");
    const std::int64_t count = run.empty() ? 1 : number_in(run, "", "count of a length");
    if (count < 1 || count > batch - std::ssize(lengths))
      throw InputError(fmt::format("the listed lengths are not those of a batch of {}", batch));
    lengths.insert(lengths.end(), static_cast<std::size_t>(count), length);
  }
  return lengths;
}

SequenceLengths read_lengths(std::string_view field, std::int64_t batch) {
  const std::string_view name = field.substr(0, field.find_first_of("0123456789"));
  field.remove_prefix(name.size());
  SequenceLengths lengths{parse_enum<LengthRule>(name, "lengths")};
  if (lengths.rule == LengthRule::listed) {
    lengths.listed = read_list(field, batch);
  } else if (lengths.rule != LengthRule::equal) {
    const std::size_t seed_at = std::min(field.size(), field.find('s'));
    lengths.shortest = number_in(field.substr(0, seed_at), "", "shortest length");
    lengths.seed = number_in(field.substr(seed_at), "s", "seed of the lengths");
  }
  return lengths;
}

RnnProblem read_fields(std::string_view rest) {
  const auto word = [&] { return take_until(rest, '-'); };
  if (word() != "rnn") throw InputError("a recurrent layer's key begins with rnn-");
  RnnProblem p;
  p.direction = parse_enum<Direction>(word(), "direction");
  p.dtype = parse_enum<DataType>(word(), "type");
  p.cell = parse_enum<RnnCell>(word(), "cell");
  p.batch = number_in(word(), "n", "batch");
  p.steps = number_in(word(), "t", "steps");
  p.input = number_in(word(), "i", "input size");
  p.hidden = number_in(word(), "h", "hidden size");
  p.layers = number_in(word(), "l", "layers");
  p.bidirectional = number_in(word(), "d", "directions (1 or 2)") > 1;
  p.bias = number_in(word(), "b", "biases (0 or 1)") > 0;
  validate(p);  // before the batch sizes a list
  if (!rest.empty()) p.lengths = read_lengths(word(), p.batch);
  validate(p);
  return p;
}

std::string write_list(const std::vector<std::int64_t>& lengths) {
  std::string text;
  for (auto run = lengths.begin(); run != lengths.end();) {
    const auto end = std::find_if(run, lengths.end(), [&](std::int64_t length) { return length != *run; });
    text += fmt::format("{}{}", text.empty() ? "" : "_", *run);
    if (end - run > 1) text += fmt::format("x{}", end - run);
    run = end;
  }
  return text;
}

}  // namespace

std::string to_key(const RnnProblem& p) {
  std::string key =
      fmt::format("rnn-{}-{}-{}-n{}-t{}-i{}-h{}-l{}-d{}-b{}", name_of(p.direction), name_of(p.dtype),
                  name_of(p.cell), p.batch, p.steps, p.input, p.hidden, p.layers, p.ways(), p.bias ? 1 : 0);
  if (!p.lengths_vary()) return key;
  key.append("-").append(name_of(p.lengths.rule));
  if (p.lengths.rule == LengthRule::listed) return key + write_list(p.lengths.listed);
  return key + fmt::format("{}s{}", p.lengths.shortest, p.lengths.seed);
}

RnnProblem parse_rnn_key(std::string_view key) {
  try {
    RnnProblem problem = read_fields(key);
    if (const std::string canonical = to_key(problem); canonical != key)
      throw InputError("it must be written " + canonical);
    return problem;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} is not a problem key: {}", excerpt(key), error.what()));
  }
}

}  // namespace convwatch
