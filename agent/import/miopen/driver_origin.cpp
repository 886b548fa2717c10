#include "agent/import/miopen/driver_origin.h"

#include <fmt/format.h>

#include <algorithm>

#include "agent/import/dates.h"
#include "agent/import/values.h"
#include "protocol/ops/driver_command.h"
#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

using input::contains;
using input::take_until;

constexpr std::size_t kMaxSetup = 32;
constexpr std::chrono::hours kLongestNight{12};

// MIOPEN_DEBUG_* is left to SolverSettings.
bool chooses_build(std::string_view variable) {
  if (variable.starts_with("MIOPEN_"))
    return input::contains_any(variable, {"_FIND_MODE", "_FIND_ENFORCE", "_DB_PATH"});
  return variable.ends_with("PATH") || variable == "LD_PRELOAD" || variable == "HSA_OVERRIDE_GFX_VERSION";
}

// The words before the operation. A line that was not typed may begin with anything, such as its number.
std::string launch_of(const input::Line& line) {
  const std::string_view operation = driver_operation(line.text);
  std::string_view words = line.text.substr(0, static_cast<std::size_t>(operation.data() - line.text.data()));
  std::string launch;
  while (!words.empty()) {
    std::string_view word = take_until(words, ' ');
    const bool is_program = contains(word, "/MIOpenDriver");
    if (is_program) word.remove_prefix(word.rfind(':', word.rfind('/')) + 1);
    const bool tells = is_program || chooses_build(word.substr(0, word.find('='))) ||
                       (line.typed && !line.quoted && !word.empty() && word != "env" && word != "time" &&
                        !contains(word, "="));
    if (tells) launch.append(launch.empty() ? "" : " ").append(word);
  }
  return launch;
}

// Both sides, or nothing if they agree.
std::string difference(const Origin& first, const Origin& next) {
  const auto both = [](std::string_view what, std::string_view one, std::string_view other) {
    return fmt::format("{}, '{}' and '{}'", what, as_name(one), as_name(other));
  };
  for (const auto& [what, value] : next.seen) {
    if (first.seen.contains(what) && first.seen.at(what) != value)
      return both(what, first.seen.at(what), value);
  }
  StringMap all = first.chosen;
  all.insert(next.chosen.begin(), next.chosen.end());
  for (const auto& entry : all) {
    const auto of = [&](const Origin& origin) {
      return origin.chosen.contains(entry.first) ? origin.chosen.at(entry.first) : std::string("none");
    };
    if (of(first) != of(next)) return both(entry.first, of(first), of(next));
  }
  if (first.time && next.time && std::chrono::abs(*next.time - *first.time) > kLongestNight)
    return both("date", format_timestamp(*first.time), format_timestamp(*next.time));
  return "";
}

}  // namespace

// The ranks of one job are repeats. Any other label may name a file or a machine.
void Origin::read_label(std::string_view label) {
  std::string letters = input::lower_case(label);
  std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
  const bool is_rank =
      letters.empty() || letters.ends_with("rank") || letters.ends_with("gpu") || letters.ends_with("task");
  if (!is_rank) record(seen, "label", input::trim(label, " \t:|"));
}

void Origin::read_library_message(std::string_view line) {
  for (const std::string_view what : {"device name", "MIOpen version", "HIP version"}) {
    const std::string_view rest = input::trim(input::after(line, what).value_or(""), ": ");
    record(seen, what, rest.substr(0, rest.find_first_of(" ,:")));
  }
}

void Origin::read(const driver_output::Machine& machine) {
  for (const auto& [name, value] : machine.fields) {
    if (name == "Host Name" || name == "AMDGPU Driver") record(seen, name, value);
    if (name == "Timestamp") time = parse_date(value);
  }
}

// "export LD_LIBRARY_PATH=...", "module load rocm/6.4", "cd build".
bool ShellOrigin::read_setup(std::string_view line) {
  const auto set = [&](std::string_view what, std::string_view value) {
    setup_.erase(as_name(what));
    if (setup_.size() < kMaxSetup) record(setup_, what, as_name(value));
  };
  for (const std::string_view program :
       {"cd ", "module ", "source ", "spack load ", "conda activate ", "git checkout ", "git switch "}) {
    if (!input::consume(line, program)) continue;
    set(fmt::format("`{}`", input::trim(program)), line);
    return true;
  }
  const bool lasts = input::consume(line, "export ") || input::consume(line, "unset ");
  if (!lasts && (contains(line, " ") || !contains(line, "="))) return false;
  while (!line.empty()) {
    std::string_view value = take_until(line, ' ');
    if (const std::string_view name = take_until(value, '='); chooses_build(name)) set(name, value);
  }
  return true;
}

void ShellOrigin::read(const input::Line& line, bool is_command) {
  if (is_command) {
    const bool is_bare = line.text.starts_with("MIOpenDriver");
    if (is_bare && (awaits_output_ || !line.typed || line.quoted)) return;
    launch_ = launch_of(line);
    awaits_output_ = true;
  } else if (line.text.starts_with("==> ")) {  // head and tail, over several files
    launch_ = as_name(input::trim(line.text, "=<> "));
  } else if (line.typed && !read_setup(line.text) && !line.quoted && !awaits_output_) {
    // A script, or `cat old.log`. What a traced script prints between its runs starts none.
    if (!line.text.starts_with("echo ")) launch_ = as_name(line.text);
  }
}

void ShellOrigin::describe(Origin& origin) const {
  origin.chosen.insert(setup_.begin(), setup_.end());
  record(origin.seen, "start", launch_);
}

void OriginCheck::add(const std::string& result, const Origin& origin, std::size_t line,
                      input::Diagnostics& diagnostics) {
  Origin& first = first_.try_emplace(result, origin).first->second;
  if (const std::string both = difference(first, origin); !both.empty()) {
    diagnostics.warn(
        line, "the repeats of a command differ in their " + both +
                  ", yet become one result; if they are not of one build and device, import them apart");
  }
  first.seen.insert(origin.seen.begin(), origin.seen.end());
  if (!first.time) first.time = origin.time;
}

}  // namespace convwatch::agent
