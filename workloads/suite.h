#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/input_error.h"
#include "protocol/ops/layer.h"
#include "protocol/ops/terms.h"

// What `convwatch-agent run SUITE` measures; docs/workloads.md describes the files.
namespace convwatch {

struct SuiteOptions {
  // Each replaces the value of every layer, whatever the suite says.
  std::optional<std::int64_t> batch;
  std::optional<DataType> dtype;
  std::optional<Layout> layout;  // only channels first or last counts: nhwc gives a 3D layer ndhwc

  // Filters; an empty one keeps everything. A glob is tried on the names or, if it matches none, on the keys.
  // A suite that is one problem key has no other direction to filter, so it is run in those named.
  std::vector<Direction> directions;
  std::vector<std::string> layer_globs;
};

struct Suite {
  std::string name;           // the run's suite, such as resnet50-fp32-nchw-n1024; filters do not change it
  std::vector<Layer> layers;  // never empty; each problem is valid and appears once
  bool partial = false;       // a filter left something out
  std::vector<std::string> warnings;  // for the user: "train.log:12: ..."
};

// No layer of the suite exists in the type that the options ask for. Where some do, the others get a warning.
class NoLayerOfType : public InputError {
 public:
  using InputError::InputError;
};

// `suite` is a built-in name, one problem key, or the path of a layer file, a list of MIOpenDriver commands
// or benchdnn descriptors, or a MIOpen or oneDNN log ("-" is standard input). Throws InputError, with the
// file and line where there is one.
Suite load_suite(std::string_view suite, const SuiteOptions& options = {});

// The same for the content of a file. `path` is used in messages and for the suite's name.
Suite parse_suite(std::string content, std::string_view path, const SuiteOptions& options = {});

struct BuiltInSuite {
  std::string name;
  std::string description;  // one line
  std::string_view text;    // its layer file, which lives as long as the program
};

// Sorted by name.
std::vector<BuiltInSuite> built_in_suites();

}  // namespace convwatch
