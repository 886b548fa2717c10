#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace convwatch {

// The flags of one MIOpenDriver convolution, by their long names.
class DriverFlags {
 public:
  // `arguments` is what follows the operation, as typed into a shell. Throws InputError.
  explicit DriverFlags(std::string_view arguments);

  bool has(std::string_view name) const { return values_.contains(name); }
  std::string_view text(std::string_view name, std::string_view otherwise) const;
  std::int64_t number(std::string_view name, std::int64_t otherwise) const;  // throws InputError

  const std::vector<std::string>& unknown() const { return unknown_; }
  const std::vector<std::string>& notes() const { return notes_; }

  const std::vector<std::string>& variables() const { return variables_; }
  const std::string& remark() const { return remark_; }

  // What followed the pipe, redirection or separator that ended the command; a view of `arguments`.
  std::string_view rest() const { return rest_; }

 private:
  struct Value {
    std::string flag;  // as written
    std::string text;
  };

  void take_remark(const std::string& word, std::string_view text, std::string_view last_flag);
  void set(const std::string& flag, std::string value);

  std::map<std::string_view, Value> values_;
  std::vector<std::string> unknown_;
  std::vector<std::string> notes_;
  std::vector<std::string> variables_;
  std::string remark_;
  std::string_view rest_;
};

}  // namespace convwatch
