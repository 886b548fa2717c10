#include "workloads/onednn.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "workloads/input/file.h"
#include "workloads/input/kinds.h"
#include "workloads/input/scan.h"
#include "workloads/onednn_problem.h"
#include "workloads/uses.h"

namespace convwatch {
namespace {

using input::consume;
using input::contains;
using input::take_until;
using Words = std::vector<std::string_view>;

constexpr int kMaxBatchFiles = 2'000;
constexpr std::size_t kMaxBatchDepth = 16;

Words split(std::string_view text, std::string_view separators) {
  Words words;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(separators));
    if (!word.empty()) words.push_back(word);
    text.remove_prefix(std::min(text.size(), word.size() + 1));
  }
  return words;
}

// The line that is being read.
struct Place {
  input::Diagnostics& diagnostics;
  const input::Line& line;

  void warn(const std::string& cause, std::string_view text = {}) const {
    diagnostics.warn(line.number, cause, text);
  }
};

void warn_if_uneven(const onednn::Descriptor& descriptor, std::string_view text, const Place& place) {
  if (!descriptor.is_exact) place.warn("took the nearest layer that is padded alike on both sides", text);
}

Layout layout_of(std::string_view tag, int rank, const Place& place) {
  if (tag.find_first_of("123456789") != std::string_view::npos)
    place.warn("took a blocked layout as channels first", tag);
  return make_layout(rank, onednn::is_channels_last_tag(tag));
}

// fpmath lets a convolution of f32 tensors compute in a narrower type.
DataType computing_type(DataType type, std::string_view fpmath, const Place& place) {
  const std::string_view mode = fpmath.substr(0, fpmath.find_first_of(":, "));
  if (type != DataType::fp32) return type;
  if (mode == "tf32") return DataType::tf32;
  if (mode != "bf16" && mode != "f16" && mode != "any") return type;
  type = mode == "f16" ? DataType::fp16 : DataType::bf16;
  place.warn(fmt::format("took f32 tensors under fpmath {} as {}", mode, name_of(type)));
  return type;
}

struct Tensor {
  std::string_view type = "f32";  // MKL-DNN names none
  std::string_view tag;
};

// "src:f32:a:blocked:acdb::f0" since 3.6, "src_f32::blocked:acdb:f0" before it, and MKL-DNN's "fsrc:nhwc".
Tensor find_tensor(const Words& fields, const std::string& name) {
  for (const std::string_view field : fields) {
    for (std::string_view word : split(field, " ")) {
      if (consume(word, "f" + name + ":")) return {.tag = word};
      consume(word, "diff_");
      if (!consume(word, name + "_") && !consume(word, name + ":")) continue;
      Tensor tensor{take_until(word, ':')};
      word = input::after(word, "blocked:").value_or("");
      tensor.tag = take_until(word, ':');
      return tensor;
    }
  }
  return {};
}

// Versions add fields at the front and in the middle, so each is found by what it holds.
void read_record(const Place& place, Uses& uses) {
  const Words fields = split(*input::after(place.line.text, "_verbose,"), ",");
  const auto has = [&](std::string_view field) { return std::ranges::count(fields, field) > 0; };
  const bool ran = has("exec") || has("exec:external");
  if (!ran && !has("create") && !has("create:cache_miss") && !has("create:cache_hit")) return;
  if (has("graph"))
    return place.warn("skipped a partition of the graph API, which names no convolution's sizes");
  if (has("rnn")) return place.warn("left out a recurrent layer: write it in a layer file");
  if (!has("convolution") && !has("deconvolution")) return;

  // The time follows the descriptor, and the last axis ends with its padding.
  const auto word = std::ranges::find_if(fields, input::is_descriptor);
  const bool is_forward = has("forward_training") || has("forward_inference") || has("forward");
  if (word == fields.end() || !contains(*word, "pw") ||
      (!is_forward && !has("backward_data") && !has("backward_weights"))) {
    throw InputError("the record is cut short");
  }
  const onednn::Descriptor descriptor = onednn::parse_descriptor(input::trim(*word), has("deconvolution"));
  ConvProblem p = descriptor.shape;
  p.direction = is_forward ? Direction::fwd : has("backward_data") ? Direction::dgrad : Direction::wgrad;
  // What a pass writes may be wider than what it reads.
  const Tensor source = find_tensor(fields, "src");
  const Tensor result = find_tensor(fields, "dst");
  p.dtype = onednn::parse_types((p.direction == Direction::dgrad ? result : source).type);
  p.dtype = computing_type(p.dtype, input::after(place.line.text, "fpmath:").value_or(""), place);
  p.layout = layout_of(source.tag, p.spatial_rank(), place);
  warn_if_uneven(descriptor, *word, place);
  if (input::contains_any(place.line.text, {"post-ops:", "post_ops:"}))
    place.warn("took a convolution without its post-ops");
  uses.begin(place.line);
  uses.add({to_key(p)}, ran ? Uses::Kind::use : Uses::Kind::mention);
}

// Each holds for the descriptors after it, and may be a list.
struct Options {
  std::string directions = "FWD_B";
  std::string types = "f32";
  std::string tags = "any";
  std::string batches = "0";     // 0 is the descriptor's own
  std::string modes = "strict";  // of fpmath
};

Direction parse_direction(std::string_view word) {
  const std::string name = input::lower_case(word);
  if (name.starts_with("fwd_")) return Direction::fwd;
  if (name == "bwd_d") return Direction::dgrad;
  if (name == "bwd_w" || name == "bwd_wb") return Direction::wgrad;
  throw InputError(
      fmt::format("--dir: {} is not one of FWD_B, FWD_D, FWD_I, BWD_D, BWD_W, BWD_WB", excerpt(word)));
}

class OnednnReader {
 public:
  explicit OnednnReader(Uses& uses) : uses_(uses) {}

  void read(std::string_view text, const std::filesystem::path& path, input::Diagnostics& diagnostics) {
    open_files_.push_back(path);
    input::LineReader lines(text);
    while (const std::optional<input::Line> line = lines.next()) {
      const Place place{diagnostics, *line};
      const bool is_record = input::is_onednn_record(line->text);
      try {
        is_record ? read_record(place, uses_) : read_benchdnn(place);
      } catch (const InputError& error) {
        if (!is_record) throw diagnostics.error(line->number, error.what());
        place.warn(std::string("skipped a convolution: ") + error.what());
      }
    }
    open_files_.pop_back();
  }

 private:
  void read_benchdnn(const Place& place) {
    std::string_view text = input::without_comment(place.line.text);
    const bool is_options = text.starts_with("--");
    if (!is_options && !input::is_benchdnn_line(text)) {
      if (!place.line.typed) place.warn("skipped a line that is not known as oneDNN's or benchdnn's", text);
      return;
    }
    // A command stands alone, as does each line of benchdnn's output, which is also listed by any verbose
    // log.
    const bool is_output = contains(text, "__REPRO") || text.starts_with("perf,");
    if (is_output || contains(text, "benchdnn")) {
      options_ = {};
      driver_ = "conv";
    }
    if (text.starts_with("perf,")) text = text.substr(std::min(text.size(), text.find("--")));
    uses_.begin(place.line);
    std::string option;
    const Words words = split(text, " \t");
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string_view word = input::trim(words[i], "\"'`");
      if (word.starts_with("--")) {
        // A list that goes on in the next line has a space after its comma.
        for (option = word; option.ends_with(',') && i + 1 < words.size() &&
                            !words[i + 1].starts_with("--") && !input::is_descriptor(words[i + 1]);) {
          option += words[++i];
        }
        set(option, place);
        continue;
      }
      for (const std::string_view cell : split(word, ",")) {
        if (input::is_descriptor(cell)) add(cell, is_output ? Uses::Kind::mention : Uses::Kind::use, place);
      }
    }
  }

  void set(std::string_view option, const Place& place) {
    constexpr std::array<std::string_view, 21> kDrivers{
        "conv",  "deconv",    "binary",  "bnorm",      "brgemm", "concat",  "eltwise",
        "gnorm", "graph",     "ip",      "lnorm",      "lrn",    "matmul",  "pool",
        "prelu", "reduction", "reorder", "resampling", "rnn",    "shuffle", "softmax"};
    const std::string_view name = take_until(option, '=').substr(2);
    const auto list = [&](const std::string& otherwise) {
      return input::trim(option, ",").empty() ? otherwise : std::string(option);
    };
    if (std::ranges::count(kDrivers, name) > 0) driver_ = name;
    if (name == "reset") options_ = {};
    if (name == "dir") options_.directions = list(Options().directions);
    if (name == "dt" || name == "cfg") options_.types = list(Options().types);
    if (name == "stag") options_.tags = list(Options().tags);
    if (name == "mb") options_.batches = list(Options().batches);
    if (name == "attr-fpmath") options_.modes = list(Options().modes);
    if (name == "attr-post-ops" && !option.empty()) place.warn("took a convolution without its post-ops");
    if (name == "match" && option != ".*" && !option.empty())
      place.warn("ignored --match; --layer chooses layers by name");
    if (name == "batch") include(input::trim(option, "\"'"), place);
  }

  void include(std::string_view name, const Place& place) {
    std::filesystem::path path = open_files_.back().parent_path() / name;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) path = name;
    if (!std::filesystem::is_regular_file(path, ignored)) {
      throw InputError(
          fmt::format("--batch: {} is not a file, beside this one or in the current folder", excerpt(name)));
    }
    if (open_files_.size() > kMaxBatchDepth || ++batch_files_ > kMaxBatchFiles)
      throw LimitError("--batch: the files name each other without end");
    input::Diagnostics diagnostics(path.string());
    read(input::decode(input::read_file(path), path.string()), path, diagnostics);
    for (const std::string& warning : diagnostics.warnings()) place.warn(warning);
    uses_.begin({});
  }

  void add(std::string_view text, Uses::Kind kind, const Place& place) {
    if (driver_ != "conv" && driver_ != "deconv") return place.warn("skipped a problem of --" + driver_);
    try {
      const onednn::Descriptor descriptor = onednn::parse_descriptor(text, driver_ == "deconv");
      warn_if_uneven(descriptor, text, place);
      for (const std::string& key : variants_of(descriptor.shape, place))
        uses_.add({key, descriptor.name, descriptor.count}, kind);
    } catch (const onednn::Unsupported& error) {
      place.warn(std::string("skipped a convolution: ") + error.what());
    }
  }

  // Each once, as FWD_B and FWD_D are the same problem here.
  std::vector<std::string> variants_of(const ConvProblem& shape, const Place& place) const {
    std::set<DataType> types;
    for (const std::string_view names : split(options_.types, ",")) {
      try {
        const DataType type = onednn::parse_types(names);
        for (const std::string_view mode : split(options_.modes, ","))
          types.insert(computing_type(type, mode, place));
      } catch (const onednn::Unsupported& error) {
        place.warn(std::string("skipped a convolution: ") + error.what());
      }
    }
    std::set<Layout> layouts;
    for (const std::string_view tag : split(options_.tags, ","))
      layouts.insert(layout_of(tag, shape.spatial_rank(), place));
    std::set<Direction> directions;
    for (const std::string_view word : split(options_.directions, ","))
      directions.insert(parse_direction(word));
    std::set<std::int64_t> batches;
    for (const std::string_view word : split(options_.batches, ",")) {
      const std::optional<std::int64_t> batch = input::to_integer(word);
      if (!batch) throw InputError(fmt::format("--mb: {} is not a whole number", excerpt(word)));
      batches.insert(*batch == 0 ? shape.n : *batch);
    }
    std::vector<std::string> keys;
    ConvProblem p = shape;
    for (const std::int64_t batch : batches) {
      p.n = batch;
      for (const DataType type : types) {
        p.dtype = type;
        validate(p);
        for (const Layout layout : layouts) {
          p.layout = layout;
          for (const Direction direction : directions) {
            p.direction = direction;
            keys.push_back(to_key(p));
          }
        }
      }
    }
    return keys;
  }

  Uses& uses_;
  Options options_;
  std::string driver_ = "conv";
  std::vector<std::filesystem::path> open_files_;
  int batch_files_ = 0;
};

}  // namespace

std::vector<Layer> read_onednn(std::string_view text, std::string_view path,
                               input::Diagnostics& diagnostics) {
  Uses uses;
  OnednnReader(uses).read(text, path, diagnostics);
  std::vector<Layer> layers = uses.layers(diagnostics);
  if (layers.empty()) throw diagnostics.error("holds no convolution that can be run");
  return layers;
}

}  // namespace convwatch
