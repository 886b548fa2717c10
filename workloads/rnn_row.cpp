#include "workloads/rnn_row.h"

#include <fmt/format.h>

#include <algorithm>

#include "protocol/ops/rnn/observed_lengths.h"
#include "workloads/input/scan.h"

namespace convwatch {
namespace {

using input::lower_case;

// PyTorch calls the plain cells RNN_TANH and RNN_RELU, and a bare RNN is the first.
RnnCell parse_cell(std::string_view text) {
  const std::string word = lower_case(text);
  std::string_view name = word;
  input::consume(name, "rnn_");
  return name == "rnn" ? RnnCell::tanh : parse_enum<RnnCell>(name, "cell");
}

double parse_rate(std::string_view text) {
  std::string plain(input::trim(text, " %"));
  std::ranges::replace(plain, ',', '.');
  const double rate = input::to_real(plain).value_or(-1) / (text.ends_with('%') ? 100 : 1);
  if (rate >= 0 && rate <= 1) return rate;
  throw InputError("dropout: " + excerpt(text) + " is not a share from 0 to 1");
}

std::optional<LengthRule> find_rule(std::string_view text) {
  const std::optional<LengthRule> rule = find_enum<LengthRule>(text.empty() ? "equal" : lower_case(text));
  return rule == LengthRule::listed ? std::nullopt : rule;
}

// "(10,7,4)", "[10, 7, 4]" or "10 7 4".
std::vector<std::int64_t> parse_list(std::string_view text) {
  std::string words(input::trim(text, "()[] "));
  std::ranges::replace_if(
      words, [](char c) { return c == ',' || c == ';'; }, ' ');
  std::vector<std::int64_t> lengths;
  for (std::string_view rest = words; !rest.empty() || lengths.empty(); rest = input::trim(rest)) {
    const std::string_view word = input::take_until(rest, ' ');
    // "1,024" is not two lengths.
    lengths.push_back(word.starts_with('0') ? 0 : to_whole(word).value_or(0));
    if (lengths.back() < 1) {
      throw InputError("lengths: " + excerpt(text) +
                       " is not equal, uniform, skewed or a list such as (10,7,4)");
    }
  }
  return lengths;
}

// Checks a value on the line that holds it, which for a setting is not the line that uses it.
void check(RnnColumn column, std::string_view text) {
  using enum RnnColumn;
  if (column == cell) {
    parse_cell(text);
  } else if (column == bidirectional || column == bias || column == batch_first) {
    parse_yes_or_no(name_of(column), text);
  } else if (column == dropout) {
    parse_rate(text);
  } else if (column == lengths) {
    if (!find_rule(text)) parse_list(text);
  } else if (const int least = column == seed || column == projection ? 0 : 1;
             parse_whole(name_of(column), text) < least) {
    throw InputError(fmt::format("{} is {}, but must be at least {}", name_of(column), text, least));
  }
}

}  // namespace

std::optional<RnnColumn> find_rnn_column(std::string_view heading) {
  using enum RnnColumn;
  constexpr std::pair<std::string_view, RnnColumn> kOtherNames[] = {
      {"mode", cell},           {"cell_type", cell}, {"input_size", features},   {"hidden_size", hidden},
      {"num_layers", layers},   {"seq_len", steps},  {"sequence_length", steps}, {"time_steps", steps},
      {"proj_size", projection}};
  const std::string name = plain_heading(heading);
  for (const auto& [other, column] : kOtherNames) {
    if (name == other) return column;
  }
  return find_enum<RnnColumn>(name);
}

void RnnRow::set(RnnColumn column, std::string_view text) {
  if (text.empty() || text == "-") return;
  check(column, text);
  cells_.at(static_cast<std::size_t>(column)) = text;
}

std::int64_t RnnRow::number(RnnColumn column, std::optional<std::int64_t> otherwise) const {
  if (has(column)) return parse_whole(name_of(column), (*this)[column]);
  if (otherwise) return *otherwise;
  throw InputError(fmt::format("the layer has no value for {}", name_of(column)));
}

bool RnnRow::is_on(RnnColumn column, bool otherwise) const {
  return has(column) ? parse_yes_or_no(name_of(column), (*this)[column]) : otherwise;
}

std::optional<std::string> RnnRow::key(const RnnRow& defaults, const Shared& shared,
                                       const WarnOfLayer& warn) const {
  using enum RnnColumn;
  RnnRow row = defaults;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (!cells_.at(i).empty()) row.cells_.at(i) = cells_.at(i);
  }
  if (!row.has(cell)) throw InputError("the layer has no value for cell");
  RnnProblem p{.dtype = shared.dtype,
               .cell = parse_cell(row[cell]),
               .batch = shared.batch,
               .input = row.number(features),
               .hidden = row.number(hidden),
               .layers = row.number(layers, 1),
               .bidirectional = row.is_on(bidirectional, false),
               .bias = row.is_on(bias, true)};
  if (const std::optional<LengthRule> rule = find_rule(row[lengths])) {
    p.steps = row.number(steps);
    if (rule == LengthRule::equal && number(shortest, p.steps) != p.steps)
      throw InputError("shortest needs lengths that are uniform or skewed");
    if (rule != LengthRule::equal && row.number(shortest, 1) > p.steps)
      throw InputError(fmt::format("shortest is {}, but steps is {}", row[shortest], p.steps));
    draw_lengths(p, *rule, row.number(shortest, 1), row.number(seed, 1));
    validate(p);
  } else {
    if (!observe_lengths(p, parse_list(row[lengths]))) warn(kLengthsWereDrawn, "");
    if (shared.is_own_batch && shared.batch != p.batch)
      throw InputError(fmt::format("batch is {}, but lengths lists {}", shared.batch, p.batch));
    if (number(steps, p.steps) < p.steps)
      throw InputError(fmt::format("steps is {}, but the longest of lengths is {}", row[steps], p.steps));
  }
  if (row.number(projection, 0) > 0) {
    warn("left out a layer with a projection, which has no problem key", "");
    return std::nullopt;
  }
  if (p.layers > 1 && row.has(dropout) && parse_rate(row[dropout]) > 0)
    warn("dropout has no problem key; the nearest is the layer without it", "");
  return to_key(p);
}

}  // namespace convwatch
