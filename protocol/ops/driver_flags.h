#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/ops/operation.h"

namespace convwatch {

struct DriverFlag {
  enum class Kind { other, size, sizes };  // sizes are separated by commas

  char letter = 0;  // 0 where it is not known
  std::string_view name;
  Kind kind = Kind::other;
};

// The flags of one MIOpenDriver command, by their long names. Each operation has letters of its own.
// Everything here throws InputError for what the driver would refuse or misread.
class DriverFlags {
 public:
  // `known` outlives this.
  DriverFlags(std::span<const DriverFlag> known, const DriverLine& line);

  bool has(std::string_view name) const { return values_.contains(name); }
  std::string_view text(std::string_view name, std::string_view otherwise) const;
  // The first choice is the default.
  std::string_view choice(std::string_view name, std::initializer_list<std::string_view> choices) const;
  std::int64_t number(std::string_view name, std::int64_t otherwise) const;
  std::vector<std::int64_t> numbers(std::string_view name) const;  // empty without the flag
  std::vector<Direction> directions() const;                       // that -F asks for

  // Throws UnsupportedCommand if both flags are absent and a shell's variable may hold them.
  void require_sizes(std::string_view one, std::string_view other) const;

  // As far as it is the same for every operation; it has no problems yet.
  const DriverCommand& command() const { return command_; }

 private:
  struct Value {
    std::string flag;  // as written
    std::string text;
  };

  void read(std::string_view rest);
  std::string_view take_remark(const std::string& word, std::string_view text, std::string_view last_flag);
  void set(const std::string& flag, std::string value);

  std::span<const DriverFlag> known_;
  std::map<std::string_view, Value> values_;
  DriverCommand command_;
};

}  // namespace convwatch
