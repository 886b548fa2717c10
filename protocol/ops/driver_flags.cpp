#include "protocol/ops/driver_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include "protocol/input_error.h"
#include "protocol/text.h"

namespace convwatch {
namespace {

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kOperators = "|;&<>)`";

bool is_one_of(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

const DriverFlag* find_flag(std::span<const DriverFlag> flags, std::string_view word) {
  if (word.size() < 2 || word[0] != '-') return nullptr;
  const auto known = std::ranges::find_if(flags, [&](const DriverFlag& flag) {
    return word[1] == '-' ? word.substr(2) == flag.name : flag.letter != 0 && word[1] == flag.letter;
  });
  return known == flags.end() ? nullptr : &*known;
}

// Not "-3.1", "->" or "--".
bool is_flag(std::span<const DriverFlag> flags, std::string_view word) {
  const std::size_t name = word.find_first_not_of('-');
  return find_flag(flags, word) != nullptr ||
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

std::int64_t to_number(std::string_view flag, std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw InputError(fmt::format("{} needs a whole number, found {}{}", excerpt(flag), excerpt(text),
                                 is_variable(text) ? ", whose value the file does not give" : ""));
  }
  return value;
}

// take_word() stops at the first comma of "4,4,3". A space may follow a comma, and a comma may end the list.
void take_rest_of_list(std::string& list, std::string_view& text) {
  while (text.starts_with(',')) {
    text.remove_prefix(text.starts_with(", ") ? 2 : 1);
    if (text.empty() || (!is_digit(text[0]) && text[0] != '$')) return;
    list += ',' + take_word(text).value_or("");
  }
}

}  // namespace

DriverFlags::DriverFlags(std::span<const DriverFlag> known, const DriverLine& line) : known_(known) {
  read(line.arguments);
  // MIOpen logs these two after the shape. Without them the driver's defaults would complete a torn line.
  if (line.source != CommandSource::person && !has("forw") && !has("time"))
    throw InputError("the logged command is cut short");
  command_.verified = text("verify", "1") != "0";
  command_.timed = text("time", "0") != "0";
}

void DriverFlags::read(std::string_view rest) {
  std::string last_flag;
  for (std::string_view text = rest; const std::optional<std::string> word = take_word(rest); text = rest) {
    if (word->size() == 1 && rest.starts_with('>')) break;  // 2>file
    if (word->empty()) continue;
    if (is_variable(*word)) {
      command_.variables.push_back(*word);
      continue;
    }
    if (!is_flag(known_, *word)) {
      rest = take_remark(*word, text, last_flag);
      break;
    }
    if (word->find('=') != std::string::npos) {
      throw InputError(excerpt(*word) + ": MIOpenDriver takes a space before a value, not =");
    }
    std::optional<std::string> value = take_word(rest);
    if (!value) throw InputError(excerpt(*word) + " has no value");
    const DriverFlag* flag = find_flag(known_, *word);
    if (flag != nullptr && flag->kind == DriverFlag::Kind::sizes) take_rest_of_list(*value, rest);
    set(*word, std::move(*value));
    last_flag = *word;
  }
  if (!driver_operation(rest).empty())
    throw InputError("the line holds a second command; give each its own line");
}

// `text` begins with `word`, which is no flag. It is a slip rather than a remark unless it follows all flags,
// or if it is a number right behind a size, as in "-H 56 56" and "-n 1,024". Gives what follows the command.
std::string_view DriverFlags::take_remark(const std::string& word, std::string_view text,
                                          std::string_view last_flag) {
  const DriverFlag* last = find_flag(known_, last_flag);
  const bool follows_size = last != nullptr && last->kind != DriverFlag::Kind::other;
  const bool is_close = text.size() > 1 && is_one_of(text[0], " ,") && is_digit(text[1]);
  bool is_slip = follows_size && is_close && word.find_first_not_of(",0123456789") == std::string::npos;
  std::string_view rest = text;
  take_word(rest);
  while (const std::optional<std::string> later = take_word(rest)) {
    is_slip =
        is_slip || (find_flag(known_, *later) != nullptr && (later->size() == 2 || later->starts_with("--")));
  }
  if (is_slip || last_flag.empty()) throw InputError("expected a flag, found " + excerpt(word));
  command_.remark = text.substr(text.find_first_not_of(kSpace));
  return rest;
}

void DriverFlags::set(const std::string& flag, std::string value) {
  const bool is_long = flag.starts_with("--");
  const DriverFlag* known = find_flag(known_, flag);
  if (known == nullptr) {
    command_.unknown_flags.push_back(flag);
    return;
  }
  if (!is_long && flag.size() > 2) {
    command_.notes.push_back(fmt::format("{} is read as -{} (--{}), as the driver reads it", excerpt(flag),
                                         known->letter, known->name));
  }
  values_[known->name] = {flag, std::move(value)};
}

std::string_view DriverFlags::text(std::string_view name, std::string_view otherwise) const {
  const auto found = values_.find(name);
  return found == values_.end() ? otherwise : found->second.text;
}

std::string_view DriverFlags::choice(std::string_view name,
                                     std::initializer_list<std::string_view> choices) const {
  const std::string_view value = text(name, *choices.begin());
  if (std::ranges::find(choices, value) != choices.end()) return value;
  throw InputError(fmt::format("--{}: {} is not one of {}", name, excerpt(value), fmt::join(choices, ", ")));
}

std::int64_t DriverFlags::number(std::string_view name, std::int64_t otherwise) const {
  const auto found = values_.find(name);
  return found == values_.end() ? otherwise : to_number(found->second.flag, found->second.text);
}

std::vector<std::int64_t> DriverFlags::numbers(std::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return {};
  std::vector<std::int64_t> all;
  for (std::string_view rest = found->second.text; all.empty() || !rest.empty();) {
    const std::string_view one = rest.substr(0, rest.find(','));
    all.push_back(to_number(found->second.flag, one));
    rest.remove_prefix(std::min(rest.size(), one.size() + 1));
  }
  return all;
}

std::vector<Direction> DriverFlags::directions() const {
  const std::int64_t bits = number("forw", 0);
  if (bits < 0 || bits > 7) throw InputError(fmt::format("-F is {}, but must be from 0 to 7", bits));
  std::vector<Direction> asked;
  for (const Direction direction : {Direction::fwd, Direction::dgrad, Direction::wgrad}) {
    if (bits == 0 || (bits >> static_cast<int>(direction) & 1) != 0) asked.push_back(direction);
  }
  return asked;
}

void DriverFlags::require_sizes(std::string_view one, std::string_view other) const {
  if (command_.variables.empty() || has(one) || has(other)) return;
  throw UnsupportedCommand("its sizes are in " + excerpt(command_.variables.front()) +
                           ", whose value is not known");
}

}  // namespace convwatch
