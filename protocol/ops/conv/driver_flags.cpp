#include "protocol/ops/conv/driver_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include "protocol/input_error.h"
#include "protocol/text.h"

namespace convwatch {
namespace {

struct Flag {
  char letter;  // 0 where it is not known
  std::string_view name;
};

// The sizes come first, up to -g.
// clang-format off
constexpr Flag kFlags[] = {
    {'!', "in_d"}, {'H', "in_h"}, {'W', "in_w"},
    {'@', "fil_d"}, {'y', "fil_h"}, {'x', "fil_w"},
    {'$', "pad_d"}, {'p', "pad_h"}, {'q', "pad_w"},
    {'#', "conv_stride_d"}, {'u', "conv_stride_h"}, {'v', "conv_stride_w"},
    {'^', "dilation_d"}, {'l', "dilation_h"}, {'j', "dilation_w"},
    {'%', "trans_output_pad_d"}, {'Y', "trans_output_pad_h"}, {'X', "trans_output_pad_w"},
    {'n', "batchsize"}, {'c', "in_channels"}, {'k', "out_channels"}, {'g', "group_count"},
    {'_', "spatial_dim"}, {'F', "forw"}, {'m', "mode"}, {'z', "pad_mode"}, {'M', "math_type"},
    {'I', "in_layout"}, {'f', "fil_layout"}, {'O', "out_layout"},
    {'Z', "tensor_vect"}, {'L', "vector_length"},
    {'U', "in_cast_type"}, {'R', "wei_cast_type"}, {'T', "out_cast_type"},
    {'S', "solution"}, {'s', "search"}, {'t', "time"}, {'w', "wall"}, {'i', "iter"}, {'V', "verify"},
    {'b', "bias"}, {'G', "gpualloc"}, {'r', "pad_val"}, {'P', "printconv"}, {'o', "dump_output"},
    {'C', "verification_cache"}, {'d', "in_data"}, {'e', "weights"}, {'a', "in_bias"}, {'D', "dout_data"},
    {'N', "init_output_nan"}, {'&', "tuning_policy"}, {0, "gpubuffer_check"}, {0, "use_hip_graph"},
};
// clang-format on

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kOperators = "|;&<>)`";

bool is_one_of(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

const Flag* find_flag(std::string_view word) {
  if (word.size() < 2 || word[0] != '-') return nullptr;
  const Flag* known = std::ranges::find_if(kFlags, [&](const Flag& flag) {
    return word[1] == '-' ? word.substr(2) == flag.name : flag.letter != 0 && word[1] == flag.letter;
  });
  return known == std::end(kFlags) ? nullptr : known;
}

// Not "-3.1", "->" or "--".
bool is_flag(std::string_view word) {
  const std::size_t name = word.find_first_not_of('-');
  return find_flag(word) != nullptr ||
         ((name == 1 || name == 2) && std::isalpha(static_cast<unsigned char>(word[name])) != 0);
}

// Of sh, make or cmd.
bool is_variable(std::string_view word) {
  return word.size() > 1 && (word[0] == '$' || (word[0] == '%' && word.ends_with('%')));
}

// The length of the $(...) or ${...} that begins `text`, or 0.
std::size_t bracketed_length(std::string_view text) {
  if (!text.starts_with("$(") && !text.starts_with("${")) return 0;
  const std::size_t close = text.find(text[1] == '(' ? ')' : '}');
  return close == std::string_view::npos ? 0 : close + 1;
}

// Word processors turn "-n" and "--in_d" into a dash and a name.
std::string take_dash(std::string_view& text) {
  if (!text.starts_with("–") && !text.starts_with("—")) return "";
  text.remove_prefix(std::string_view("–").size());
  return text.size() > 1 && !is_one_of(text[1], kSpace) ? "--" : "-";
}

// Takes the next word off `text` without its quotes and Markdown's stars, or nothing at the end of the
// command. The driver echoes its arguments unquoted, so the letter of a short flag such as -& is never an
// operator. A variable or a CSV's next cell may be joined to a number.
std::optional<std::string> take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  if (text.starts_with('#') || text.starts_with("//")) text = {};
  if (text.empty() || is_one_of(text[0], kOperators)) return std::nullopt;
  std::string word = take_dash(text);
  while (!text.empty() && !is_one_of(text[0], kSpace)) {
    if (is_one_of(text[0], kOperators) && word != "-") break;
    if (is_one_of(text[0], "$,") && !word.empty() && is_digit(word[0])) break;
    const std::string_view piece = text.substr(0, std::max<std::size_t>(bracketed_length(text), 1));
    const bool multiplies = !word.empty() && text.size() > 1 && is_digit(text[1]);
    const bool is_markup = piece == "*" && word != "$" && !multiplies;
    if (!is_markup && !is_one_of(piece[0], "'\"\\")) word += piece;
    text.remove_prefix(piece.size());
  }
  return word;
}

}  // namespace

DriverFlags::DriverFlags(std::string_view arguments) : rest_(arguments) {
  std::string last_flag;
  for (std::string_view text = rest_; const std::optional<std::string> word = take_word(rest_);
       text = rest_) {
    if (word->size() == 1 && rest_.starts_with('>')) break;  // 2>file
    if (word->empty()) continue;
    if (is_variable(*word)) {
      variables_.push_back(*word);
      continue;
    }
    if (!is_flag(*word)) {
      take_remark(*word, text, last_flag);
      break;
    }
    if (word->find('=') != std::string::npos) {
      throw InputError(excerpt(*word) + ": MIOpenDriver takes a space before a value, not =");
    }
    std::optional<std::string> value = take_word(rest_);
    if (!value) throw InputError(excerpt(*word) + " has no value");
    set(*word, std::move(*value));
    last_flag = *word;
  }
}

// `text` begins with `word`, which is no flag. It is a slip rather than a remark unless it follows all flags,
// or if it is a number right behind a size, as in "-H 56 56" and "-n 1,024".
void DriverFlags::take_remark(const std::string& word, std::string_view text, std::string_view last_flag) {
  const Flag* last = find_flag(last_flag);
  const bool follows_size = last != nullptr && last <= find_flag("-g");
  const bool is_close = text.size() > 1 && is_one_of(text[0], " ,") && is_digit(text[1]);
  bool is_slip = follows_size && is_close && word.find_first_not_of(",0123456789") == std::string::npos;
  while (const std::optional<std::string> later = take_word(rest_)) {
    is_slip = is_slip || (find_flag(*later) != nullptr && (later->size() == 2 || later->starts_with("--")));
  }
  if (is_slip || last_flag.empty()) throw InputError("expected a flag, found " + excerpt(word));
  remark_ = text.substr(text.find_first_not_of(kSpace));
}

void DriverFlags::set(const std::string& flag, std::string value) {
  const bool is_long = flag.starts_with("--");
  const Flag* known = find_flag(flag);
  if (known == nullptr) {
    unknown_.push_back(flag);
    return;
  }
  if (!is_long && flag.size() > 2) {
    notes_.push_back(fmt::format("{} is read as -{} (--{}), as the driver reads it", excerpt(flag),
                                 known->letter, known->name));
  }
  values_[known->name] = {flag, std::move(value)};
}

std::string_view DriverFlags::text(std::string_view name, std::string_view otherwise) const {
  const auto found = values_.find(name);
  return found == values_.end() ? otherwise : found->second.text;
}

std::int64_t DriverFlags::number(std::string_view name, std::int64_t otherwise) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return otherwise;
  const auto& [flag, text] = found->second;
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw InputError(fmt::format("{} needs a whole number, found {}{}", excerpt(flag), excerpt(text),
                                 is_variable(text) ? ", whose value the file does not give" : ""));
  }
  return value;
}

}  // namespace convwatch
