#include "workloads/shell_script.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "protocol/text.h"
#include "workloads/input/scan.h"

namespace convwatch {
namespace {

using input::consume;
using input::trim;

constexpr auto npos = std::string_view::npos;
constexpr std::size_t kMaxBytes = std::size_t{16} << 20;  // of what one line expands to

std::string_view leading_name(std::string_view text) {
  return text.substr(
      0, text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"));
}

// Splits outside quotes and brackets, wherever `separator` gives a length.
std::vector<std::string_view> split(std::string_view text, std::size_t (*separator)(std::string_view)) {
  std::vector<std::string_view> parts;
  char closing = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const std::size_t length = i == text.size() ? 1 : closing == 0 ? separator(text.substr(i)) : 0;
    if (length > 0) {
      if (!trim(text.substr(0, i)).empty()) parts.push_back(trim(text.substr(0, i)));
      if (i == text.size()) break;
      text.remove_prefix(i + length);
      i = npos;  // the next turn is at 0
    } else if (closing != 0) {
      if (text[i] == closing) closing = 0;
    } else if (text[i] == '"' || text[i] == '\'' || text[i] == '(') {
      closing = text[i] == '(' ? ')' : text[i];
    }
  }
  return parts;
}

std::vector<std::string_view> statements_of(std::string_view line) {
  return split(line, [](std::string_view at) -> std::size_t {
    return at.starts_with("&&") ? 2 : at[0] == ';' ? 1 : 0;
  });
}

std::vector<std::string_view> words_of(std::string_view text) {
  return split(text,
               [](std::string_view at) -> std::size_t { return at[0] == ' ' || at[0] == '\t' ? 1 : 0; });
}

using Lookup = std::function<const std::string*(std::string_view name)>;

// Replaces $NAME, ${NAME}, ${NAME[@]} and ${NAME:-DEFAULT}.
std::string substitute(std::string_view text, const Lookup& lookup) {
  std::string out;
  for (auto at = text.find('$'); at != npos; at = text.find('$')) {
    out += text.substr(0, at);
    text.remove_prefix(at);
    const bool braced = text.starts_with("${") && text.find('}') != npos;
    const std::string_view name = leading_name(text.substr(braced ? 2 : 1));
    const std::string_view whole = text.substr(0, braced ? text.find('}') + 1 : name.size() + 1);
    std::string_view modifier = braced ? whole.substr(name.size() + 2, whole.size() - name.size() - 3) : "";
    const bool has_default = consume(modifier, ":-") || consume(modifier, ":=") || consume(modifier, "-");
    const bool is_plain = has_default || modifier.empty() || modifier == "[@]" || modifier == "[*]";
    const std::string* value = is_plain ? lookup(name) : nullptr;
    out += value != nullptr && !(has_default && value->empty()) ? std::string_view(*value)
           : has_default                                        ? modifier
                                                                : whole;
    text.remove_prefix(whole.size());
    if (out.size() > kMaxBytes) throw LimitError("the line's variables are too long");
  }
  return out.append(text);
}

// {1..4}
bool append_range(std::string_view word, std::vector<std::string>& values) {
  if (!word.ends_with('}') || !consume(word, "{")) return false;
  const std::optional<std::int64_t> first = input::to_integer(input::take_until(word, '.'));
  const std::optional<std::int64_t> last = input::to_integer(trim(word, ".}"));
  if (!first || !last || *first < 0 || *last < *first || *last - *first > 10'000) return false;
  for (std::int64_t i = 0; i <= *last - *first; ++i) values.push_back(std::to_string(*first + i));
  return true;
}

}  // namespace

std::vector<std::string> ShellScript::commands(const input::Line& line) {
  std::vector<std::string> commands;
  for (std::string_view statement : statements_of(input::without_comment(line.text))) {
    for (const std::string_view keyword : {"do ", "then ", "else "}) consume(statement, keyword);
    if (follow(trim(statement), line.number)) continue;
    for (std::string& one : unrolled(with_variables(statement, line.number)))
      commands.push_back(std::move(one));
  }
  return commands;
}

// Gives false for a statement that may run a program.
bool ShellScript::follow(std::string_view statement, std::size_t line) {
  const std::string_view word = statement.substr(0, statement.find(' '));
  if (word == "if" || word == "case") ++branch_depth_;
  if (word == "fi" || word == "esac") branch_depth_ = std::max(branch_depth_ - 1, 0);
  if (word == "done" && !loops_.empty()) loops_.pop_back();
  if (word == "while" || word == "until") loops_.emplace_back();
  if (word == "for") begin_loop(statement, line);
  if (word == "for") return !input::contains(statement, "MIOpenDriver") || !loops_.back().values.empty();
  return statement == "do" || statement == "done" || statement == "then" || statement == "else" ||
         statement == "fi" || statement == "esac" || assign(statement, line);
}

bool ShellScript::assign(std::string_view statement, std::size_t line) {
  for (const std::string_view keyword : {"export ", "local ", "readonly ", "declare -a ", "declare "})
    consume(statement, keyword);
  std::vector<std::string_view> words = words_of(statement);
  if (branch_depth_ > 0 && words.size() > 1 && words[0].ends_with(')') && !input::contains(words[0], "(")) {
    words.erase(words.begin());  // a pattern of `case`
  }
  const auto is_assignment = [](std::string_view word) {
    const std::string_view name = leading_name(word);
    return !name.empty() &&
           (word.substr(name.size()).starts_with('=') || word.substr(name.size()).starts_with("+="));
  };
  if (words.empty() || !std::ranges::all_of(words, is_assignment)) return false;
  bool runs_program = false;
  for (std::string_view word : words) {
    const std::string name(leading_name(word));
    word.remove_prefix(name.size());
    const bool appends = consume(word, "+");
    consume(word, "=");
    if (input::contains_any(word, {"$(", "`"})) {
      variables_.erase(name);
      runs_program = true;
      continue;
    }
    std::string value = with_variables(word, line);
    // An array keeps its quotes, which hold its elements together.
    if (word.starts_with('(')) {
      value = " " + std::string(trim(value, "()"));
    } else {
      std::erase_if(value, [](char c) { return c == '"' || c == '\''; });
    }
    Variable& variable = variables_[name];
    variable = {(appends ? variable.value : "") + value, branch_depth_ > 0};
  }
  return !runs_program;
}

// for NAME in WORD...
void ShellScript::begin_loop(std::string_view header, std::size_t line) {
  const std::vector<std::string_view> words = words_of(header);
  Loop loop{words.size() > 1 ? std::string(words[1]) : ""};
  for (std::size_t i = 3; i < words.size() && words[2] == "in"; ++i) {
    const std::string text =
        with_variables(input::contains(words[i], "[@]") ? trim(words[i], "\"") : words[i], line);
    for (const std::string_view word : words_of(text)) {
      if (!append_range(word, loop.values)) loop.values.emplace_back(trim(word, "\"'"));
    }
  }
  const auto is_computed = [](const std::string& value) {
    return input::contains_any(value, {"$(", "`", "*"});
  };
  if (std::ranges::any_of(loop.values, is_computed)) loop.values.clear();
  variables_.erase(loop.name);
  loops_.push_back(std::move(loop));
}

std::string ShellScript::with_variables(std::string_view text, std::size_t line) {
  return substitute(text, [&](std::string_view name) -> const std::string* {
    const auto found = variables_.find(name);
    if (found == variables_.end()) return nullptr;
    if (found->second.is_set_in_branch) {
      diagnostics_.warn(line, fmt::format("took the last value of ${}, which depends on a condition", name),
                        found->second.value);
    }
    return &found->second.value;
  });
}

std::vector<std::string> ShellScript::unrolled(std::string text) const {
  std::vector<std::string> texts{std::move(text)};
  if (!input::contains(texts.front(), "$")) return texts;
  for (auto loop = loops_.rbegin(); loop != loops_.rend(); ++loop) {
    if (loop->values.empty()) continue;
    std::vector<std::string> filled;
    std::size_t bytes = 0;
    for (const std::string& value : loop->values) {
      bool is_used = false;
      for (const std::string& one : texts) {
        filled.push_back(substitute(one, [&](std::string_view name) {
          is_used = is_used || name == loop->name;
          return name == loop->name ? &value : nullptr;
        }));
        bytes += filled.back().size() + 1;
        if (bytes > kMaxBytes) throw LimitError("the line's loops make too many commands");
      }
      if (!is_used) break;  // a loop that only repeats a measurement says nothing about the model
    }
    texts = std::move(filled);
  }
  return texts;
}

}  // namespace convwatch
