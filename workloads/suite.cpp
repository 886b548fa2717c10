#include "workloads/suite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <span>
#include <unordered_map>

#include "protocol/embedded_file.h"
#include "protocol/ops/driver_command.h"
#include "protocol/ops/facts.h"
#include "protocol/run.h"
#include "workloads/command_list.h"
#include "workloads/input/file.h"
#include "workloads/input/kinds.h"
#include "workloads/input/lines.h"
#include "workloads/input/scan.h"
#include "workloads/layer_file.h"
#include "workloads/layer_row.h"
#include "workloads/onednn.h"

namespace convwatch {

std::span<const EmbeddedFile> layer_set_files();

namespace {

std::string_view set_name(const EmbeddedFile& file) {
  return file.name.substr(0, file.name.rfind('.'));
}

std::string with_options(std::string_view problem, const SuiteOptions& options) {
  return vary(problem, {.batch = options.batch, .dtype = options.dtype, .layout = options.layout});
}

// Removes the layers that do not exist in the type, and gives the cause if there were any.
std::string keep_layers_of(DataType type, std::vector<Layer>& layers) {
  std::string cause;
  std::erase_if(layers, [&](const Layer& layer) {
    try {
      vary(layer.problem, {.dtype = type});
      return false;
    } catch (const InputError& error) {
      cause = error.what();
      return true;
    }
  });
  return cause;
}

// Layers that are the same problem become the first of them, with the sum of their counts. A glob may name
// any.
struct MergedLayer {
  Layer layer;
  std::vector<std::string> names;
};

std::vector<MergedLayer> merge(const std::vector<Layer>& layers, const SuiteOptions& options) {
  std::vector<MergedLayer> merged;
  std::unordered_map<std::string, std::size_t> index;
  for (const Layer& layer : layers) {
    const std::string problem = with_options(layer.problem, options);
    const auto [place, is_new] = index.try_emplace(problem, merged.size());
    if (is_new) merged.push_back({{problem, layer.name, 0}});
    MergedLayer& entry = merged[place->second];
    entry.layer.count = std::min(entry.layer.count + layer.count, kMaxLayerCount);
    if (!layer.name.empty()) entry.names.push_back(layer.name);
  }
  if (merged.size() > run_limits::kResults) {
    throw LimitError(fmt::format("the suite has {} problems, but a run holds at most {}", merged.size(),
                                 run_limits::kResults));
  }
  return merged;
}

// Adds the type, layout and batch that all layers share, so that each variant of a set has its own runs.
std::string variant_name(std::string name, const std::vector<MergedLayer>& layers) {
  ProblemFacts shared = facts_of(layers.front().layer.problem);
  const auto flat = [](Layout layout) { return make_layout(2, is_channels_last(layout)); };
  bool layouts_differ = false;
  for (const MergedLayer& one : layers) {
    const ProblemFacts facts = facts_of(one.layer.problem);
    if (facts.dtype != shared.dtype) shared.dtype.reset();
    if (facts.batch != shared.batch) shared.batch.reset();
    // A layer with no layout has no say, or a model that holds one would have one name in every layout.
    if (!facts.layout || facts.layout == shared.layout) continue;
    // 2D and 3D layers that agree on where the channels are go by the 2D name.
    layouts_differ = layouts_differ || (shared.layout && flat(*facts.layout) != flat(*shared.layout));
    shared.layout = shared.layout ? flat(*facts.layout) : *facts.layout;
  }
  if (shared.dtype) name += fmt::format("-{}", name_of(*shared.dtype));
  if (shared.layout && !layouts_differ) name += fmt::format("-{}", name_of(*shared.layout));
  if (shared.batch) name += fmt::format("-n{}", *shared.batch);
  return name;
}

// Keys are tried only if no name matches: a convolution's begins with "conv", and conv* means the layers so
// named.
void mark_matches(const std::string& glob, const std::vector<MergedLayer>& layers, std::vector<bool>& marks) {
  const auto matches = [&](const std::string& text) { return glob_match(glob, text); };
  for (const bool by_key : {false, true}) {
    bool found = false;
    for (std::size_t i = 0; i < layers.size(); ++i) {
      if (by_key ? matches(layers[i].layer.problem) : std::ranges::any_of(layers[i].names, matches)) {
        marks[i] = true;
        found = true;
      }
    }
    if (found) return;
  }
  const MergedLayer& example = layers.front();
  throw InputError(
      fmt::format("--layer {} matches no layer's name or problem key; the first is {}", excerpt(glob),
                  excerpt(example.names.empty() ? example.layer.problem : example.names.front())));
}

Suite select(std::string name, const std::vector<MergedLayer>& layers, const SuiteOptions& options) {
  std::vector<bool> named(layers.size(), options.layer_globs.empty());
  for (const std::string& glob : options.layer_globs) mark_matches(glob, layers, named);
  Suite suite{std::move(name)};
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i].layer;
    const bool wanted = options.directions.empty() ||
                        std::ranges::count(options.directions, facts_of(layer.problem).direction) > 0;
    if (named[i] && wanted) suite.layers.push_back(layer);
  }
  if (suite.layers.empty()) {
    throw InputError(fmt::format("--direction leaves no layer of {} to run", excerpt(suite.name)));
  }
  suite.partial = suite.layers.size() < layers.size();
  return suite;
}

Suite suite_of_key(std::string_view key, const SuiteOptions& options) {
  std::vector<Layer> layers(std::max<std::size_t>(options.directions.size(), 1), {std::string(key)});
  const std::string name = with_options(key, options);
  for (std::size_t i = 0; i < options.directions.size(); ++i)
    layers[i].problem = vary(key, {.direction = options.directions[i]});
  std::vector<MergedLayer> merged = merge(layers, options);
  for (MergedLayer& entry : merged) entry.layer.count = 1;
  Suite suite = select(name, merged, options);
  suite.partial = std::ranges::none_of(suite.layers, [&](const Layer& one) { return one.problem == name; });
  return suite;
}

// "DRIVER=bin/MIOpenDriver", or "$DRIVER $CONV -c 8 -H 9".
bool hides_command(std::string_view line) {
  if (input::contains(line, "$")) return input::contains_any(line, {"MIOpenDriver", " -H "});
  return input::contains(line, "MIOpenDriver") && input::contains(line, "=") && !input::contains(line, " = ");
}

// The first line that only one kind of file holds tells the kind.
LayerFile read_any(std::string_view text, std::string_view path, input::Diagnostics& diagnostics) {
  bool is_script = text.starts_with("#!");  // whose commands may show only once its variables are filled in
  input::LineReader lines(text);
  for (bool is_first = true; const std::optional<input::Line> line = lines.next(); is_first = false) {
    if (!text.starts_with("#!") && begins_layers(line->text)) return read_layer_file(text, diagnostics);
    is_script = is_script || (!line->typed && hides_command(line->text));
    if (input::is_onednn_record(line->text) || input::is_benchdnn_line(line->text)) {
      return {.layers = read_onednn(text, path, diagnostics)};
    }
    if (!driver_operation(line->text).empty()) return {.layers = read_command_list(text, diagnostics)};
    if (input::is_find_db_record(line->text) && !input::contains(text, "MIOpenDriver")) {
      throw diagnostics.error("is a find-db; use import");
    }
    if (is_first && line->text.starts_with('{')) {
      if (input::contains(text, R"("benchmarks")"))
        throw diagnostics.error("is Google Benchmark's output; use import");
      if (input::is_run_document(text)) throw diagnostics.error("is a run document; use show or submit");
    }
  }
  if (is_script) return {.layers = read_command_list(text, diagnostics)};
  return read_layer_file(text, diagnostics);
}

// A folder that happens to have a set's name, or a name with a typing error, deserves the list of sets.
bool is_readable_kind(const std::string& path) {
  struct stat status {};
  return path == "-" || (::stat(path.c_str(), &status) == 0 ? !S_ISDIR(status.st_mode) : errno == EACCES);
}

}  // namespace

Suite parse_suite(std::string content, std::string_view path, const SuiteOptions& options) {
  const std::string text = input::decode(std::move(content), path);
  input::Diagnostics diagnostics(path);
  LayerFile file = read_any(text, path, diagnostics);
  const std::string lack = options.dtype ? keep_layers_of(*options.dtype, file.layers) : "";
  if (file.layers.empty()) throw NoLayerOfType(input::display_name(path) + ": " + lack);
  const std::vector<MergedLayer> layers = merge(file.layers, options);
  const std::string name = file.suite.empty() ? input::suite_name_of(path, "layers") : file.suite;
  Suite suite = select(variant_name(name, layers), layers, options);
  suite.warnings = diagnostics.warnings();
  if (!lack.empty())
    suite.warnings.push_back(input::display_name(path) + ": left out some layers, as " + lack);
  return suite;
}

Suite load_suite(std::string_view suite, const SuiteOptions& options) {
  std::vector<std::string_view> names;
  for (const EmbeddedFile& file : layer_set_files()) {
    if (set_name(file) == suite) return parse_suite(std::string(file.content), file.name, options);
    names.push_back(set_name(file));
  }
  const std::string path(suite);
  if (is_readable_kind(path)) return parse_suite(input::read_file(path), path, options);
  if (is_of_known_operation(suite) && suite.find_first_of("./") == std::string_view::npos) {
    return suite_of_key(suite, options);
  }
  throw InputError(fmt::format("{} is not a file, a problem key, or one of the built-in suites {}",
                               excerpt(suite), fmt::join(names, ", ")));
}

std::vector<BuiltInSuite> built_in_suites() {
  std::vector<BuiltInSuite> suites;
  for (const EmbeddedFile& file : layer_set_files()) {
    input::Diagnostics diagnostics(file.name);
    suites.push_back(
        {std::string(set_name(file)), read_layer_file(file.content, diagnostics).description, file.content});
  }
  std::ranges::sort(suites, {}, &BuiltInSuite::name);
  return suites;
}

}  // namespace convwatch
