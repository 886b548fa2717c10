#include "agent/worker/measure/kernel_list.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "protocol/random_word.h"
#include "protocol/text.h"

namespace convwatch::agent {
namespace {

struct Free {
  void operator()(char* text) const { std::free(text); }
};

std::string_view without_signature(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (std::size_t i = name.size(); i-- > 0;) {
    if (name[i] == ')') ++depth;
    if (name[i] == '(' && --depth == 0) return name.substr(0, i);
  }
  return name;
}

// The C++ runtime refuses the longest symbols, which are templates. This spells out what comes before their
// arguments.
std::string with_readable_head(std::string_view symbol) {
  std::string head;
  std::string_view rest = symbol.substr(symbol.starts_with("_ZN") ? 3 : 2);
  while (true) {
    std::size_t length = 0;
    const char* word = std::from_chars(rest.data(), rest.data() + rest.size(), length).ptr;
    const auto digits = static_cast<std::size_t>(word - rest.data());
    if (length == 0 || length > rest.size() - digits) break;
    head.append(head.empty() ? "" : "::").append(word, length);
    rest.remove_prefix(digits + length);
  }
  if (head.empty() || !rest.starts_with('I')) return std::string(symbol);
  return fmt::format("{}<{}>", head, rest.substr(1));
}

std::string demangle(const std::string& symbol) {
  // Other names may read as types: "f" would become "float".
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, Free> whole(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr));
  return whole ? std::string(without_signature(whole.get())) : with_readable_head(symbol);
}

}  // namespace

std::string readable_name(const std::string& symbol) {
  const std::string name = demangle(symbol);
  if (name.size() <= run_limits::kNameBytes) return clean_text(name, run_limits::kNameBytes);
  std::uint64_t hash = 0;
  for (const char letter : name) hash = random_word(hash, letter);
  const std::string tail = fmt::format("#{:016x}", hash);
  return clean_text(name, run_limits::kNameBytes - tail.size()) + tail;
}

Kernels kernel_list(const Kernels& launches) {
  Kernels kernels;
  for (const Kernel& launch : launches) {
    const auto same = std::ranges::find_if(kernels, [&](const Kernel& known) {
      return known.grid == launch.grid && known.block == launch.block &&
             known.shared_bytes == launch.shared_bytes && known.name == launch.name;
    });
    if (same != kernels.end()) {
      ++same->launches;
    } else if (kernels.size() < kMaxKernels) {
      kernels.push_back(launch);
    } else {
      return {};
    }
  }
  for (Kernel& kernel : kernels) kernel.name = readable_name(kernel.name);
  return kernels;
}

}  // namespace convwatch::agent
