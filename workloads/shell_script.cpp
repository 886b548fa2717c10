#include "workloads/shell_script.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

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
constexpr std::size_t kMaxCallDepth = 32;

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
    const std::string_view rest = text.substr(braced ? 2 : 1);
    const std::string_view name = rest.find_first_of("@*") == 0 ? rest.substr(0, 1) : leading_name(rest);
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

bool is_assignment(std::string_view word) {
  const std::string_view name = leading_name(word);
  return !name.empty() &&
         (word.substr(name.size()).starts_with('=') || word.substr(name.size()).starts_with("+="));
}

// Takes "NAME()" or "function NAME" off `statement`. Empty if it defines no function.
std::string_view take_function_name(std::string_view& statement) {
  std::string_view rest = statement;
  const bool has_keyword = consume(rest, "function ");
  const std::string_view name = rest.substr(0, rest.find_first_of(" \t({=$"));
  rest = trim(rest.substr(name.size()));
  if (!consume(rest, "()") && !has_keyword) return "";
  if (name.empty() || (!trim(rest).empty() && !trim(rest).starts_with('{'))) return "";
  statement = trim(rest);
  return name;
}

// A statement as "[if] [NAME=VALUE...] PROGRAM [ARGUMENT...] [| ...]".
struct Invocation {
  std::vector<std::string_view> assignments;
  std::string_view program;
  std::vector<std::string> arguments;
};

Invocation invocation_of(std::string_view statement) {
  Invocation invocation;
  for (const std::string_view word : words_of(statement)) {
    if (!invocation.program.empty()) {
      if (word.find_first_of("|&<>") == 0 || input::fits(word, "9>")) break;
      invocation.arguments.emplace_back(trim(word, "\"'"));
    } else if (is_assignment(word)) {
      invocation.assignments.push_back(word);
    } else if (word != "if" && word != "!" && word != "time" && !word.ends_with(')')) {
      invocation.program = word;
    }
  }
  return invocation;
}

}  // namespace

std::vector<std::string> ShellScript::commands(const input::Line& line) {
  std::string_view text = input::without_comment(line.text);
  if (!comment_end_.empty()) {
    if (text == comment_end_) comment_end_.clear();
  } else if (consume(text, ": <<") || consume(text, ":<<")) {
    comment_end_ = trim(text, "-\\'\" ");
  } else {
    for (const std::string_view statement : statements_of(text)) {
      if (!define(statement, line.number)) run(statement, line.number);
    }
  }
  return std::exchange(commands_, {});
}

std::vector<std::pair<std::size_t, std::string>> ShellScript::uncalled_commands() {
  std::vector<std::pair<std::size_t, std::string>> all;
  for (const auto& [name, function] : functions_) {
    if (function.is_called) continue;
    call(name, function.line);
    for (std::string& command : std::exchange(commands_, {}))
      all.emplace_back(function.line, std::move(command));
  }
  return all;
}

// Gives true for a statement that is part of a function's definition.
bool ShellScript::define(std::string_view statement, std::size_t line) {
  if (brace_depth_ == 0) {
    const std::string_view name = take_function_name(statement);
    if (!name.empty()) defining_ = name;
    if (!name.empty() && statement.empty()) return true;  // its brace is on the next line
    if (defining_.empty() || !consume(statement, "{")) {
      defining_.clear();
      return false;
    }
    functions_[defining_] = {.line = line};
    brace_depth_ = 1;
  }
  for (const std::string_view word : words_of(statement))
    brace_depth_ += word == "{" ? 1 : word == "}" ? -1 : 0;
  if (brace_depth_ <= 0) {
    brace_depth_ = 0;
    defining_.clear();
  } else if (!trim(statement).empty()) {
    std::string& kept = functions_[defining_].statements.emplace_back(trim(statement));
    // Quotes do not hold these together.
    for (const std::string_view all : {R"("$@")", R"("${@}")"}) {
      if (const std::size_t at = kept.find(all); at != npos) kept.replace(at, all.size(), "$@");
    }
  }
  return true;
}

void ShellScript::run(std::string_view statement, std::size_t line) {
  for (const std::string_view keyword : {"do ", "then ", "else "}) consume(statement, keyword);
  if (follow(trim(statement), line)) return;
  std::string text = with_variables(statement, line);
  if (!functions_.empty()) return call_for_each_turn(text, 0, line);
  for (std::string& one : unrolled(std::move(text))) commands_.push_back(std::move(one));
}

// A function sees the same turn of a loop as its arguments do.
void ShellScript::call_for_each_turn(const std::string& statement, std::size_t first_loop, std::size_t line) {
  for (std::size_t i = first_loop; i < loops_.size(); ++i) {
    bool is_used = false;
    substitute(statement, [&](std::string_view name) -> const std::string* {
      is_used = is_used || name == loops_[i].name;
      return nullptr;
    });
    if (!is_used || loops_[i].values.empty()) continue;
    const std::vector<std::string> values = loops_[i].values;
    for (const std::string& value : values) {
      loops_[i].values = {value};
      call_for_each_turn(statement, i + 1, line);
    }
    loops_[i].values = values;
    return;
  }
  for (const std::string& one : unrolled(statement)) call(one, line);
}

// A statement that names no function is a command.
void ShellScript::call(std::string_view statement, std::size_t line) {
  bytes_called_ += statement.size() + 1;
  if (bytes_called_ > kMaxBytes || calls_.size() > kMaxCallDepth)
    throw LimitError("the script's functions call each other without end, or make too many commands");
  Invocation invocation = invocation_of(statement);
  const auto function = functions_.find(invocation.program);
  if (function == functions_.end()) {
    commands_.emplace_back(statement);
    return;
  }
  function->second.is_called = true;
  calls_.push_back({std::move(invocation.arguments)});
  set_parameters();
  for (const std::string_view assignment : invocation.assignments)
    assign("local " + std::string(assignment), line);
  const std::vector<Loop> loops = loops_;
  for (const std::string& one : function->second.statements) {
    bytes_called_ += one.size();
    run(one, line);
  }
  loops_ = loops;
  for (auto& [name, variable] : calls_.back().hidden) {
    variables_.erase(name);
    if (variable) variables_[name] = std::move(*variable);
  }
  calls_.pop_back();
}

// The variable gets its present value back when the function returns.
void ShellScript::hide(const std::string& name) {
  const auto found = variables_.find(name);
  calls_.back().hidden.try_emplace(name,
                                   found == variables_.end() ? std::nullopt : std::optional(found->second));
}

void ShellScript::set_parameters() {
  constexpr std::size_t kParameters = 20;
  const auto set = [&](const std::string& name, std::string value) {
    hide(name);
    variables_[name] = {std::move(value)};
  };
  const std::vector<std::string>& arguments = calls_.back().arguments;
  for (std::size_t i = 0; i < kParameters; ++i)
    set(std::to_string(i + 1), i < arguments.size() ? arguments[i] : "");
  for (const char* all : {"@", "*"}) set(all, fmt::format("{}", fmt::join(arguments, " ")));
}

// Gives false for a statement that may run a program.
bool ShellScript::follow(std::string_view statement, std::size_t line) {
  const std::string_view word = statement.substr(0, statement.find(' '));
  if (word == "shift" && !calls_.empty()) {
    std::vector<std::string>& arguments = calls_.back().arguments;
    const std::int64_t count = input::to_integer(trim(statement.substr(word.size()))).value_or(1);
    arguments.erase(arguments.begin(),
                    arguments.begin() + std::clamp<std::int64_t>(count, 0, std::ssize(arguments)));
    set_parameters();
    return true;
  }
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
  const bool is_local = !calls_.empty() && statement.starts_with("local ");
  for (const std::string_view keyword : {"export ", "local ", "readonly ", "declare -a ", "declare "})
    consume(statement, keyword);
  std::vector<std::string_view> words = words_of(statement);
  if (branch_depth_ > 0 && words.size() > 1 && words[0].ends_with(')') && !input::contains(words[0], "(")) {
    words.erase(words.begin());  // a pattern of `case`
  }
  if (words.empty() || !std::ranges::all_of(words, is_assignment)) return false;
  bool runs_program = false;
  for (std::string_view word : words) {
    const std::string name(leading_name(word));
    if (is_local) hide(name);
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
