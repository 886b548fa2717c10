#include "agent/import/miopen/driver_builds.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "agent/import/dates.h"
#include "agent/import/values.h"
#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

constexpr std::size_t kMaxBuilds = 1'000;

using Names = std::pair<std::string_view, const char*>;  // the driver's, and the environment's
constexpr Names kOfBuild[] = {
    {"ROCm", "rocm_version"}, {"MIOpen Driver", "library_version"}, {"GPU Model", "device"}};
constexpr Names kOfHost[] = {{"Host Name", "host"}, {"Operating System", "os"}, {"AMDGPU Driver", "driver"}};

// "8 x AMD Instinct MI300X". The driver prints the quantity even where it finds no model.
std::string_view model_of(std::string_view text) {
  std::string_view rest = text.substr(std::min(text.size(), text.find_first_not_of("0123456789")));
  if (rest.size() < text.size() && (rest.empty() || rest == " x" || input::consume(rest, " x "))) {
    text = rest == " x" ? "" : input::trim(rest);
  }
  const std::string word = as_target_word(text);
  return word.empty() || word == "unknown" || word == "none" || word == "n-a" || word == "null" ? "" : text;
}

// A line that lacks a value says nothing against it.
bool agree(const StringMap& one, const StringMap& other) {
  return std::ranges::all_of(kOfBuild, [&](const Names& names) {
    return !one.contains(names.second) || !other.contains(names.second) ||
           one.at(names.second) == other.at(names.second);
  });
}

std::string describe(const StringMap& environment) {
  std::vector<std::string> parts;
  for (const auto& [theirs, ours] : kOfBuild) {
    if (environment.contains(ours))
      parts.push_back(fmt::format("{} {}", theirs, as_name(environment.at(ours))));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

void DriverBuilds::read(const driver_output::Machine& machine, std::size_t line,
                        input::Diagnostics& diagnostics) {
  StringMap environment;
  std::string_view date;
  for (const auto& [name, value] : machine.fields) {
    if (name == "Timestamp") date = value;
    for (const auto& names : {std::span(kOfBuild), std::span(kOfHost)}) {
      for (const auto& [theirs, ours] : names) {
        if (name == theirs) record(environment, ours, name == "GPU Model" ? model_of(value) : value);
      }
    }
  }
  if (!agree(builds_[current_].environment, environment)) {
    const auto known = std::ranges::find_if(
        builds_, [&](const Imported& one) { return agree(one.environment, environment); });
    const auto next = static_cast<std::size_t>(known - builds_.begin());
    if (next == kMaxBuilds) throw LimitError("the log holds too many builds");
    if (next == builds_.size()) {
      diagnostics.warn(line, fmt::format("the log changes from {} to {}; their results are kept apart",
                                         describe(builds_[current_].environment), describe(environment)));
      builds_.emplace_back();
    }
    current_ = next;
  }
  Imported& build = builds_[current_];
  build.environment.merge(environment);
  if (!build.build_date) set_date(build, date);
  if (!build.environment.contains("device")) return;
  std::string_view model = build.environment.at("device");
  for (const std::string_view brand : {"AMD ", "Instinct "}) input::consume(model, brand);
  if (const std::string word = as_target_word(model); !word.empty()) build.target = word + ".miopen.driver";
}

}  // namespace convwatch::agent
