#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/run.h"

// What the GPU ran for a result. These fields travel among the result's unknown ones, and one that is
// malformed counts as absent.
namespace convwatch {

inline constexpr std::string_view kKernelsField = "kernels";
inline constexpr std::string_view kWorkspaceField = "workspace_bytes";
inline constexpr std::size_t kMaxKernels = 256;  // entries of one list; a longer one counts as absent

// Equal launches of one kernel within one call of the solver. What is absent is not known.
struct Kernel {
  using Shape = std::array<std::int64_t, 3>;

  std::string name;  // demangled, without its parameters
  std::int64_t launches = 1;
  std::optional<Shape> grid;                  // in blocks
  std::optional<Shape> block;                 // in threads
  std::optional<std::int64_t> registers;      // of a thread
  std::optional<std::int64_t> shared_bytes;   // of a block, static and dynamic
  std::optional<std::int64_t> scratch_bytes;  // of a thread: spilled registers and its stack

  bool operator==(const Kernel&) const = default;
};

// In the order of their first launches. Empty where they are not known.
using Kernels = std::vector<Kernel>;

Kernels kernels_of(const Result& result);
std::optional<std::int64_t> workspace_of(const Result& result);

// For a result that has none yet. An empty list adds nothing.
void add_kernels(Result& result, const Kernels& kernels);
void add_workspace(Result& result, std::int64_t bytes);

// The field's JSON. Equal lists give equal text, so it can serve as a key.
std::string kernels_json(const Kernels& kernels);
Kernels parse_kernels(std::string_view json);

std::int64_t launch_count(const Kernels& kernels);

// For a sentence: without namespaces and template arguments, and on one line.
std::string short_kernel_name(std::string_view name);

// The weightiest difference, as a phrase such as "6 launches instead of 3, adding nchwToNhwcKernel" or
// "gemm uses 168 registers instead of 128". Empty if there is none, or if either list is not known.
// The names in it are users' text.
std::string kernel_change(const Kernels& before, const Kernels& after);

}  // namespace convwatch
