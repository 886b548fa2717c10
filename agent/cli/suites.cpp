#include "agent/cli/suites.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "agent/cli/console.h"
#include "agent/report/cells.h"
#include "workloads/input/file.h"

namespace convwatch::agent {
namespace {

namespace fs = std::filesystem;

bool is_built_in(const std::string& name) {
  static const std::vector<BuiltInSuite> built_in = built_in_suites();
  return std::ranges::count(built_in, name, &BuiltInSuite::name) > 0;
}

bool is_folder(const std::string& name) {
  std::error_code ignored;
  return name != "-" && fs::is_directory(name, ignored) && !is_built_in(name);
}

// Any other file has to be a suite: one that was skipped for a typing error would pass unchecked.
bool is_clutter(const std::string& file) {
  return file.starts_with('.') || file.ends_with('~') || file.starts_with("README") ||
         file.starts_with("LICENSE");
}

std::vector<std::string> files_below(const std::string& folder) {
  std::vector<std::string> files;
  try {
    for (auto entry =
             fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink);
         entry != fs::end(entry); ++entry) {
      if (is_clutter(entry->path().filename())) {
        entry.disable_recursion_pending();
      } else if (!entry->is_directory()) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("{}: {}", input::display_name(folder), error.code().message()));
  }
  if (files.empty()) throw InputError("the folder " + excerpt(folder) + " holds no suite");
  std::ranges::sort(files);
  return files;
}

std::vector<SuiteOptions> each_variant(const Variants& variants) {
  std::vector<SuiteOptions> all(1);
  const auto multiply = [&](const auto& values, auto member) {
    if (values.empty()) return;
    for (const SuiteOptions& options : std::exchange(all, {})) {
      for (const auto value : values) all.emplace_back(options).*member = value;
    }
  };
  multiply(variants.dtypes, &SuiteOptions::dtype);
  multiply(variants.layouts, &SuiteOptions::layout);
  multiply(variants.batches, &SuiteOptions::batch);
  return all;
}

// A suite's name or file, to be loaded many times. A pipe can be read only once.
class Source {
 public:
  explicit Source(std::string name) : name_(std::move(name)) {
    std::error_code ignored;
    if (name_ == "-" || fs::is_other(name_, ignored)) content_ = input::read_file(name_);
  }

  Suite load(const SuiteOptions& options) const {
    return content_ ? parse_suite(*content_, name_, options) : load_suite(name_, options);
  }

  // For a suite that loads without its filters: nothing if they leave no layer.
  std::optional<Suite> filtered(const SuiteOptions& options) const {
    try {
      return load(options);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

 private:
  std::string name_;
  std::optional<std::string> content_;
};

// Among several suites a filter may miss some, and has only to match in one.
class Gathering {
 public:
  explicit Gathering(const SuiteOptions& filters) : filters_(filters) {}

  void add(const std::string& name, const Source& source, SuiteOptions options) {
    const Suite whole = source.load(options);
    say_once(whole.warnings);
    const auto [known, is_new] = origins_.try_emplace(whole.name, name, whole.layers);
    if (!is_new && known->second.second != whole.layers) {
      throw InputError(fmt::format("{} and {} would both be the suite {}; rename one",
                                   excerpt(known->second.first), excerpt(name), excerpt(whole.name)));
    }
    if (!is_new) return;

    for (const std::string& glob : filters_.layer_globs) {
      SuiteOptions alone = options;
      alone.layer_globs = {glob};
      if (!source.filtered(alone)) continue;
      options.layer_globs.push_back(glob);
      matched_.insert(glob);
    }
    if (options.layer_globs.empty() && !filters_.layer_globs.empty()) return;
    options.directions = filters_.directions;
    if (std::optional<Suite> suite = source.filtered(options)) suites_.push_back(std::move(*suite));
  }

  std::vector<Suite> finish() {
    for (const std::string& glob : filters_.layer_globs) {
      if (!matched_.contains(glob))
        throw InputError("--layer " + excerpt(glob) + " matches no layer of any suite");
    }
    if (suites_.empty())
      throw InputError(fmt::format("{} leaves no layer of any suite to run",
                                   origins_.empty() ? "--dtype" : "--direction"));
    if (suites_.size() < origins_.size())
      say("the filters leave out " + counted(origins_.size() - suites_.size(), "whole suite"));
    return std::move(suites_);
  }

 private:
  const SuiteOptions& filters_;
  std::map<std::string, std::pair<std::string, std::vector<Layer>>> origins_;  // by the suite's name
  std::set<std::string> matched_;
  std::vector<Suite> suites_;
};

}  // namespace

Night load_night(std::span<const std::string> names, const SuiteOptions& filters, const Variants& variants) {
  std::vector<SuiteOptions> options = each_variant(variants);
  if (names.size() == 1 && options.size() == 1 && !is_folder(names.front())) {
    options.front().directions = filters.directions;
    options.front().layer_globs = filters.layer_globs;
    Suite suite = load_suite(names.front(), options.front());
    for (const std::string& warning : suite.warnings) say(warning);
    return {{std::move(suite)}};
  }
  Gathering gathering(filters);
  for (const std::string& name : names) {
    for (const std::string& file : is_folder(name) ? files_below(name) : std::vector{name}) {
      const Source source(file);
      for (const SuiteOptions& variant : options) {
        try {
          gathering.add(file, source, variant);
        } catch (const NoLayerOfType& error) {
          say_once({std::string("left out ") + error.what()});
        }
      }
    }
  }
  return {gathering.finish(), true};
}

std::vector<Layer> distinct_layers(std::span<const Suite> suites) {
  std::vector<Layer> layers;
  std::set<std::string_view> seen;
  for (const Suite& suite : suites) {
    std::ranges::copy_if(suite.layers, std::back_inserter(layers),
                         [&](const Layer& layer) { return seen.insert(layer.problem).second; });
  }
  return layers;
}

}  // namespace convwatch::agent
