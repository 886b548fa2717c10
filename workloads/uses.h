#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "protocol/ops/layer.h"
#include "workloads/input/diagnostics.h"
#include "workloads/input/lines.h"

namespace convwatch {

// Counts how often a list or a log uses each problem: by its repeats, and by the numbers that `uniq -c` or a
// person put before its lines.
class Uses {
 public:
  enum class Kind {
    use,
    mention,  // a search, or an echo: it counts only if the problem is never used
  };

  // Call before the add()s of each line. MIOpen begins the lines that it logs with a thread's id if asked to.
  void begin(const input::Line& line, bool may_have_thread_id = false);

  void add(const Layer& layer, Kind kind);

  // Each problem once. Warns where it took the numbers for something other than counts.
  std::vector<Layer> layers(input::Diagnostics& diagnostics) const;

 private:
  struct Tally {
    std::int64_t plain = 0;
    std::int64_t by_numbers = 0;
  };
  struct Entry {
    Layer layer;
    Tally uses;
    Tally mentions;
  };

  // Empty if the numbers are counts.
  std::string_view other_meaning() const;

  std::vector<Entry> entries_;
  std::unordered_map<std::string, std::size_t> index_;

  std::int64_t number_ = 1;  // of the present line
  std::int64_t last_number_ = 0;
  std::size_t numbered_lines_ = 0;
  std::size_t first_numbered_line_ = 0;
  bool rising_ = true;
  bool padded_as_uniq_ = false;
  bool set_apart_ = false;  // by a tab or several spaces, as cat -n and history do
  bool may_be_thread_ids_ = false;
};

}  // namespace convwatch
