#include "workloads/input/lines.h"

#include <algorithm>

#include "workloads/input/scan.h"
#include "workloads/input/wrapping.h"

namespace convwatch::input {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";

void skip_any(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(characters)));
}

// Takes a terminal's escape sequence off `text`, which follows its ESC (ECMA-48, section 5).
void skip_escape(std::string_view& text) {
  if (text.starts_with(']') || text.starts_with('_')) {
    text.remove_prefix(std::min(text.size(), text.find_first_of("\a\x1B")));
    if (!consume(text, "\a")) consume(text, "\x1B\\");
    return;
  }
  const char last_parameter = consume(text, "[") ? '?' : '/';
  while (!text.empty() && text[0] >= ' ' && text[0] <= last_parameter) text.remove_prefix(1);
  if (!text.empty()) text.remove_prefix(1);
}

bool is_plain_ascii(std::string_view text) {
  bool plain = true;
  for (const unsigned char c : text) plain &= (c >= ' ' && c < 0x80) || c == '\t';
  return plain;
}

void copy_visible(std::string_view text, std::string& out) {
  out.clear();
  while (!text.empty()) {
    if (consume(text, "\x1B")) {
      skip_escape(text);
    } else if (consume(text, "\xC2\xA0")) {  // no-break space, from a web page
      out += ' ';
    } else if (!consume(text, "\xEF\xBB\xBF") && !consume(text, "\xE2\x80\x8B")) {  // BOM, zero-width space
      if (static_cast<unsigned char>(text[0]) >= ' ' || text[0] == '\t' || text[0] == '\n') out += text[0];
      text.remove_prefix(1);
    }
  }
}

// 2026-09-10T02:00:00.123Z, 2026-09-10 02:00:00,123 +0200, Sep 10 02:00:00 or 02:00:00.
bool consume_time(std::string_view& text) {
  if (fits(text, "9999-99-99T") || fits(text, "9999-99-99 ") || fits(text, "9999/99/99 ")) {
    text.remove_prefix(11);
  } else if (text.size() > 3 && fits(text.substr(3), " 99 99:99:99")) {
    text.remove_prefix(7);
  }
  if (!fits(text, "99:99:99")) return false;
  skip_any(text, "0123456789:.,+-Z");
  if (fits(text, " +9999") || fits(text, " -9999")) text.remove_prefix(6);
  consume(text, " UTC");
  return true;
}

// The stamp of GitHub Actions, GitLab, Jenkins, ts or dmesg, bare or in brackets.
std::string_view without_timestamp(std::string_view line) {
  // `gh run view --log` writes job, tab, step, tab, stamp.
  const std::size_t tab = line.find('\t') == npos ? npos : line.find('\t', line.find('\t') + 1);
  std::string_view text =
      tab != npos && fits(line.substr(tab + 1), "9999-99-99T") ? line.substr(tab + 1) : line;
  if (consume(text, "[")) {
    if (!consume_time(text)) {
      skip_any(text, " ");
      skip_any(text, kDigits);
      if (!fits(text, ".999")) return line;
      skip_any(text, ".0123456789");
    }
    if (!consume(text, "]")) return line;
  } else if (!consume_time(text) || (!text.empty() && text[0] != ' ' && text[0] != '\t')) {
    return line;
  }
  if (fits(text, " 99O") || fits(text, " 99E")) return text.substr(std::min<std::size_t>(text.size(), 5));
  if (!consume(text, " ")) consume(text, "\t");
  return text;
}

// Takes "> ", ">> " or "> > " off `line`.
bool consume_quotation(std::string_view& line) {
  if (!line.starts_with('>')) return false;
  skip_any(line, "> \t");
  return true;
}

// Takes "$ ", "+ ", "user@host:~$ ", "(env) [user@host dir]# " or "PS C:\> " off `line`. A bare "# " is a
// comment, not root's prompt.
bool consume_prompt(std::string_view& line) {
  std::string_view text = line;
  if (text.starts_with('(') && contains(text, ") ")) text = *after(text, ") ");
  std::size_t end = text.find(' ');
  if (text.starts_with("PS ")) {
    end = text.find('>') == npos ? 0 : text.find('>') + 1;
  } else if (text.starts_with('[') && text.find(']') != npos) {
    end = text.find(' ', text.find(']'));
  }
  const std::string_view prompt = text.substr(0, end);
  if (prompt.empty() || !contains("$#>%+", prompt.substr(prompt.size() - 1))) return false;
  const bool is_prompt = (prompt.size() == 1 && prompt != "#") || prompt == "++" ||
                         prompt.starts_with("PS ") || prompt.starts_with("bash-") ||
                         (contains(prompt, "@") && !prompt.starts_with('#'));
  if (is_prompt) line = trim(text.substr(prompt.size()));
  return is_prompt;
}

bool is_comment(std::string_view text) {
  if (text.starts_with("##[error]")) return false;  // GitHub Actions on a step that failed
  // A Markdown fence is one, unless the code is on the same line.
  return text.starts_with('#') || text.starts_with("//") ||
         (text.starts_with("```") && !contains(text, " -"));
}

// The marks of sh, PowerShell and cmd.
bool is_continued(std::string_view text) {
  return text.ends_with('\\') || text.ends_with(" `") || text.ends_with(" ^");
}

std::size_t count_fences(std::string_view text) {
  std::size_t count = text == "~~~" ? 1 : 0;
  for (; const auto rest = after(text, "```"); ++count) {
    text = *rest;
    skip_any(text, "`");
  }
  return count;
}

}  // namespace

std::string visible_text(std::string_view text) {
  std::string visible;
  copy_visible(text, visible);
  return visible;
}

LineReader::LineReader(std::string_view text) : rest_(text) {
  if (!contains(text, "\n")) line_end_ = '\r';
}

// A progress bar's carriage returns split a line but do not count as lines, so numbers match an editor's.
std::string_view LineReader::next_physical() {
  if (line_.empty()) {
    line_ = take_until(rest_, line_end_);
    while (line_.ends_with('\r')) line_.remove_suffix(1);
    ++number_;
  }
  std::string_view text = take_until(line_, '\r');
  if (!is_plain_ascii(text)) {
    copy_visible(text, plain_);
    text = plain_;
  }
  // A CI system may stamp a line that a script has stamped.
  return without_timestamp(without_timestamp(text));
}

bool LineReader::is_wrapped(std::string_view text) const {
  if (!line_.empty()) return false;
  std::string_view next = trim(rest_.substr(0, rest_.find(line_end_)), " \t\r");
  consume_quotation(next);
  return is_rest_of(text, next);
}

std::string_view LineReader::join_continued(std::string_view first) {
  joined_ = first;
  while (is_continued(joined_) || is_wrapped(joined_)) {
    const bool is_marked = is_continued(joined_);
    if (is_marked) joined_.pop_back();
    if (rest_.empty() && line_.empty()) break;
    std::string_view part = next_physical();
    if (!is_marked) part = trim(part);
    if (consume_quotation(part) || !is_marked) joined_ += ' ';
    if (trim(part).empty()) break;
    joined_ += part.substr(0, part.find_last_not_of(" \t") + 1);
  }
  return trim(joined_);
}

std::optional<Line> LineReader::next() {
  std::optional<Line> line = next_or_comment();
  while (line && line->is_comment) line = next_or_comment();
  return line;
}

std::optional<Line> LineReader::next_or_comment() {
  while (!rest_.empty() || !line_.empty()) {
    const std::string_view physical = next_physical();
    Line line{number_, trim(physical), physical.find_first_not_of('\t'), physical.find_first_not_of(" \t")};
    line.quoted = consume_quotation(line.text);
    line.typed = consume_prompt(line.text) || line.quoted;
    line.is_comment = is_comment(line.text);
    if (!line.is_comment && (is_continued(line.text) || is_wrapped(line.text)))
      line.text = join_continued(line.text);
    const std::size_t fences = count_fences(line.text);
    line.fenced = in_fence_ || fences > 0;
    if (fences % 2 != 0) in_fence_ = !in_fence_;
    if (!line.text.empty()) return line;
  }
  return std::nullopt;
}

}  // namespace convwatch::input
