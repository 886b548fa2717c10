#include "protocol/fields/kernels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "protocol/fields/unknown.h"
#include "protocol/text.h"

namespace convwatch {
namespace {

using Json = nlohmann::json;

constexpr std::int64_t kLargest = std::int64_t{1} << 53;
constexpr std::array kShapes{std::pair{"grid", &Kernel::grid}, std::pair{"block", &Kernel::block}};
constexpr std::array kAmounts{std::pair{"registers", &Kernel::registers},
                              std::pair{"shared_bytes", &Kernel::shared_bytes},
                              std::pair{"scratch_bytes", &Kernel::scratch_bytes}};

std::optional<std::int64_t> amount(const Json& value) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > std::uint64_t{kLargest}) return {};
  return value.get<std::int64_t>();
}

std::optional<Kernel::Shape> shape(const Json& value) {
  Kernel::Shape sizes{};
  if (!value.is_array() || value.size() != sizes.size()) return {};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    sizes[i] = amount(value[i]).value_or(0);
    if (sizes[i] == 0) return {};
  }
  return sizes;
}

std::optional<Kernel> read_kernel(Json& value) {
  if (!value.is_object() || !value["name"].is_string()) return {};
  Kernel kernel;
  kernel.name = clean_text(value["name"].get_ref<const std::string&>(), run_limits::kNameBytes);
  if (!value["launches"].is_null()) kernel.launches = amount(value["launches"]).value_or(0);
  if (kernel.name.empty() || kernel.launches == 0) return {};
  for (const auto& [field, member] : kShapes) kernel.*member = shape(value[field]);
  for (const auto& [field, member] : kAmounts) kernel.*member = amount(value[field]);
  return kernel;
}

// The names in `these` that `those` lacks, each once.
std::vector<std::string> names_only_in(const Kernels& these, const Kernels& those) {
  std::vector<std::string> names;
  for (const Kernel& kernel : these) {
    if (std::ranges::find(those, kernel.name, &Kernel::name) == those.end() &&
        std::ranges::find(names, kernel.name) == names.end())
      names.push_back(kernel.name);
  }
  return names;
}

std::string listed(const std::vector<std::string>& names) {
  std::vector<std::string> distinct;
  for (const std::string& name : names) {
    if (std::string brief = short_kernel_name(name); std::ranges::find(distinct, brief) == distinct.end())
      distinct.push_back(std::move(brief));
  }
  if (distinct.size() <= 2) return fmt::format("{}", fmt::join(distinct, " and "));
  return fmt::format("{} and {} more", distinct.front(), distinct.size() - 1);
}

std::string launch_change(const Kernels& before, const Kernels& after) {
  const auto added = names_only_in(after, before);
  const auto dropped = names_only_in(before, after);
  const std::int64_t was = launch_count(before);
  const std::int64_t is = launch_count(after);
  std::string names;
  if (!added.empty() && !dropped.empty()) {
    names = listed(added) == listed(dropped)
                ? "another variant of " + listed(added)
                : fmt::format("another kernel, {} instead of {}", listed(added), listed(dropped));
  } else if (!added.empty()) {
    names = "adding " + listed(added);
  } else if (!dropped.empty()) {
    names = "without " + listed(dropped);
  }
  if (was == is) return names;
  return fmt::format("{} launch{} instead of {}{}{}", is, is == 1 ? "" : "es", was, names.empty() ? "" : ", ",
                     names);
}

template <class T>
bool differs(const std::optional<T>& was, const std::optional<T>& is) {
  return was && is && *was != *is;
}

// Each of these says what one kernel does now that it did not do before, or nothing.
std::string scratch_change(const Kernel& was, const Kernel& is) {
  if (!differs(was.scratch_bytes, is.scratch_bytes)) return {};
  if (is.scratch_bytes == 0) return "no longer spills";
  if (was.scratch_bytes == 0)
    return fmt::format("now spills {} bytes a thread", is.scratch_bytes.value_or(0));
  return fmt::format("spills {} bytes a thread instead of {}", is.scratch_bytes.value_or(0),
                     was.scratch_bytes.value_or(0));
}

std::string register_change(const Kernel& was, const Kernel& is) {
  if (!differs(was.registers, is.registers)) return {};
  return fmt::format("uses {} registers instead of {}", is.registers.value_or(0), was.registers.value_or(0));
}

std::string shared_change(const Kernel& was, const Kernel& is) {
  if (!differs(was.shared_bytes, is.shared_bytes)) return {};
  return fmt::format("uses {} bytes of shared memory instead of {}", is.shared_bytes.value_or(0),
                     was.shared_bytes.value_or(0));
}

std::string shape_change(const Kernel& was, const Kernel& is) {
  const auto text = [](const std::optional<Kernel::Shape>& sizes) {
    return fmt::format("{}", fmt::join(sizes.value_or(Kernel::Shape{}), "x"));
  };
  for (const auto& [field, member] : kShapes) {
    if (differs(was.*member, is.*member))
      return fmt::format("has a {} of {} instead of {}", field, text(is.*member), text(was.*member));
  }
  return {};
}

constexpr std::array kChanges{scratch_change, register_change, shared_change, shape_change};

// The entries of `these` that have no like in `those`. The order of launches is no change.
Kernels without_like(Kernels these, const Kernels& those) {
  std::erase_if(these, [&](const Kernel& one) {
    return std::ranges::any_of(those, [&](const Kernel& other) {
      return one.name == other.name &&
             std::ranges::all_of(kChanges, [&](auto change) { return change(one, other).empty(); });
    });
  });
  return these;
}

std::string resource_change(const Kernels& before, const Kernels& after) {
  const Kernels gone = without_like(before, after);
  const Kernels fresh = without_like(after, before);
  for (const auto change : kChanges) {
    for (const Kernel& is : fresh) {
      const auto was = std::ranges::find(gone, is.name, &Kernel::name);
      if (was == gone.end()) continue;
      if (const std::string phrase = change(*was, is); !phrase.empty())
        return short_kernel_name(is.name) + " " + phrase;
    }
  }
  return {};
}

}  // namespace

Kernels parse_kernels(std::string_view json) {
  Json list = Json::parse(json, nullptr, false);
  if (!list.is_array() || list.size() > kMaxKernels) return {};
  Kernels kernels;
  for (Json& value : list) {
    auto kernel = read_kernel(value);
    if (!kernel) return {};
    kernels.push_back(std::move(*kernel));
  }
  return kernels;
}

std::string kernels_json(const Kernels& kernels) {
  std::string json = "[";
  for (const Kernel& kernel : kernels) {
    json += json.size() == 1 ? "{\"name\":" : ",{\"name\":";
    append_json_string(json, kernel.name);
    if (kernel.launches != 1) json += fmt::format(",\"launches\":{}", kernel.launches);
    for (const auto& [field, member] : kShapes) {
      if (const auto& sizes = kernel.*member)
        json += fmt::format(",\"{}\":[{}]", field, fmt::join(*sizes, ","));
    }
    for (const auto& [field, member] : kAmounts) {
      if (const auto& value = kernel.*member) json += fmt::format(",\"{}\":{}", field, *value);
    }
    json += '}';
  }
  return json + "]";
}

Kernels kernels_of(const Result& result) {
  const std::string_view json = field_json(result.unknown, kKernelsField);
  return json.empty() ? Kernels() : parse_kernels(json);
}

std::optional<std::int64_t> workspace_of(const Result& result) {
  const std::string_view json = field_json(result.unknown, kWorkspaceField);
  return json.empty() ? std::nullopt : amount(Json::parse(json, nullptr, false));
}

void add_kernels(Result& result, const Kernels& kernels) {
  if (!kernels.empty() && kernels.size() <= kMaxKernels)
    result.unknown.emplace_back(kKernelsField, kernels_json(kernels));
}

void add_workspace(Result& result, std::int64_t bytes) {
  result.unknown.emplace_back(kWorkspaceField, std::to_string(bytes));
}

std::int64_t launch_count(const Kernels& kernels) {
  std::int64_t count = 0;
  for (const Kernel& kernel : kernels) count += kernel.launches;
  return count;
}

std::string short_kernel_name(std::string_view name) {
  constexpr std::size_t kBytes = 160;
  std::string_view brief = name.substr(0, name.find('<'));
  if (const std::size_t scope = brief.rfind("::"); scope != std::string_view::npos)
    brief.remove_prefix(scope + 2);
  return one_line(clean_text(brief.empty() ? name : brief, kBytes));
}

std::string kernel_change(const Kernels& before, const Kernels& after) {
  if (before.empty() || after.empty()) return {};
  const std::string launches = launch_change(before, after);
  return launches.empty() ? resource_change(before, after) : launches;
}

}  // namespace convwatch
