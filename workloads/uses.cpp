#include "workloads/uses.h"

#include <algorithm>

#include "workloads/input/scan.h"
#include "workloads/layer_row.h"

namespace convwatch {
namespace {

void add_capped(std::int64_t& sum, std::int64_t count, std::int64_t times) {
  sum = std::min(sum + std::min(count, kMaxLayerCount) * std::min(times, kMaxLayerCount), kMaxLayerCount);
}

}  // namespace

void Uses::begin(const input::Line& line, bool may_have_thread_id) {
  number_ = 1;
  std::string_view rest = line.text;
  const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
  rest.remove_prefix(digits.size());
  const std::optional<std::int64_t> number = input::to_integer(digits);
  const bool says_times = rest.starts_with("x ") || rest.starts_with(" x ");
  if (!number || (!says_times && rest.find_first_of(" \t,;") != 0)) return;

  if (numbered_lines_++ == 0) first_numbered_line_ = line.number;
  number_ = *number;
  rising_ = rising_ && !says_times && (numbered_lines_ == 1 || number_ > last_number_);
  last_number_ = number_;
  const bool set_apart = !says_times && (!rest.starts_with(' ') || rest.starts_with("  "));
  const std::size_t width = line.indent + digits.size();  // 7 in GNU's uniq, and 4 in BSD's
  padded_as_uniq_ = padded_as_uniq_ || (!set_apart && line.indent > 0 && (width == 7 || width == 4));
  set_apart_ = set_apart_ || set_apart;
  may_be_thread_ids_ = may_be_thread_ids_ || may_have_thread_id;
}

void Uses::add(const Layer& layer, Kind kind) {
  const auto [place, is_new] = index_.try_emplace(layer.problem, entries_.size());
  if (is_new) entries_.push_back({layer});
  Entry& entry = entries_[place->second];
  Tally& tally = kind == Kind::use ? entry.uses : entry.mentions;
  add_capped(tally.plain, layer.count, 1);
  add_capped(tally.by_numbers, layer.count, std::max<std::int64_t>(number_, 1));
}

std::string_view Uses::other_meaning() const {
  if (numbered_lines_ == 0 || padded_as_uniq_) return "";
  const bool counts_up = numbered_lines_ >= 3 && last_number_ <= static_cast<std::int64_t>(numbered_lines_);
  if (rising_ && (counts_up || set_apart_)) return "line numbers";
  return may_be_thread_ids_ && !set_apart_ ? "thread ids" : "";
}

std::vector<Layer> Uses::layers(input::Diagnostics& diagnostics) const {
  const std::string meaning(other_meaning());
  if (!meaning.empty()) {
    diagnostics.warn(first_numbered_line_, "took the numbers that begin the lines for " + meaning +
                                               "; write counts as `uniq -c` does, or as 36x");
  }
  std::vector<Layer> layers;
  layers.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    const Tally& tally = entry.uses.plain > 0 ? entry.uses : entry.mentions;
    layers.push_back(
        {entry.layer.problem, entry.layer.name, meaning.empty() ? tally.by_numbers : tally.plain});
  }
  return layers;
}

}  // namespace convwatch
