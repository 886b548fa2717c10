#include "server/explain/layer_filter.h"

#include <algorithm>

#include "protocol/ops/facts.h"

namespace convwatch::server {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// As a keyboard can type it.
std::string typed(std::string_view text) {
  constexpr std::string_view kTimes = "×";
  constexpr std::string_view kArrow = "→";
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t used = 0; !text.empty(); text.remove_prefix(used)) {
    const char c = text.front();
    if (text.starts_with(kTimes)) {
      plain += 'x';
      used = kTimes.size();
    } else if (text.starts_with(kArrow)) {
      plain += "->";
      used = kArrow.size();
    } else {
      plain += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
      used = 1;
    }
  }
  return plain;
}

bool holds(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    const bool starts_inside = is_digit(word.front()) && at > 0 && is_digit(text[at - 1]);
    const bool ends_inside = is_digit(word.back()) && end < text.size() && is_digit(text[end]);
    if (!starts_inside && !ends_inside) return true;
  }
  return false;
}

bool is_size(std::string_view word) {
  return is_digit(word.front()) && is_digit(word.back()) && word.find('x') != std::string_view::npos &&
         word.find_first_not_of("0123456789x") == std::string_view::npos;
}

}  // namespace

std::vector<std::string> filter_words(std::string_view query) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::string text = typed(query);
  std::vector<std::string> words;
  for (std::size_t start = text.find_first_not_of(kSpace); start != std::string::npos;) {
    const std::size_t end = text.find_first_of(kSpace, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(kSpace, end);
  }
  return words;
}

std::vector<std::string> words_not_in(std::span<const std::string> words, std::string_view text) {
  const std::string plain = typed(text);
  std::vector<std::string> left;
  std::ranges::remove_copy_if(words, std::back_inserter(left),
                              [&](const std::string& word) { return holds(plain, word); });
  return left;
}

std::vector<std::string> words_not_in_layer(std::span<const std::string> words, std::string_view names,
                                            std::string_view problem) {
  std::vector<std::string> left = words_not_in(words, names);
  const std::string key = typed(problem);
  std::erase_if(left, [&](const std::string& word) { return !is_size(word) && holds(key, word); });
  return left.empty() ? left : words_not_in(left, facts_of(problem).label);
}

}  // namespace convwatch::server
