#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>

#include "protocol/enum_names.h"
#include "protocol/timestamp.h"

// Flags whose values are checked as they are read, with errors in the words of the rest of the program.
// `into` may be the value or an optional of it. Private to arguments.cpp.
namespace convwatch::agent {

// From `lowest` on.
template <class Number>
Number parse_number(const std::string& flag, const std::string& value, Number lowest) {
  Number number{};
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (error != std::errc() || end != value.data() + value.size() || !std::isfinite(number) ||
      number < lowest) {
    std::ostringstream message;
    message << flag << ": " << excerpt(value) << " is not a " << (std::is_integral_v<Number> ? "whole " : "")
            << "number of at least " << lowest;
    throw InputError(message.str());
  }
  return number;
}

class Flags {
 public:
  using Name = const std::string&;
  using Help = const std::string&;

  explicit Flags(CLI::App* app, std::string group = "Options") : app_(app), group_(std::move(group)) {}
  Flags group(std::string name) const { return Flags(app_, std::move(name)); }

  CLI::Option* text(Name name, const char* type, std::string& into, Help help) const {
    return single(name, type, help, [&into](const std::string& value) { into = value; });
  }

  // A repeatable flag, or the rest of the positional arguments.
  CLI::Option* texts(Name name, const char* type, std::vector<std::string>& into, Help help) const {
    return app_->add_option(name, into, help)
        ->type_name(type)
        ->allow_extra_args(name[0] != '-')
        ->group(group_);
  }

  CLI::Option* toggle(Name name, bool& into, Help help) const {
    return app_->add_flag(name, into, help)->group(group_);
  }

  // From `lowest` on.
  template <class Number, class Into>
  CLI::Option* number(Name name, const char* type, Into& into, Number lowest, Help help) const {
    return single(name, type, help,
                  [=, &into](const std::string& value) { into = Into(parse_number(name, value, lowest)); });
  }

  // Values separated by commas. As with a single value, the last use of the flag counts.
  template <class T, class Parse>
  CLI::Option* list(Name name, const std::string& type, std::vector<T>& into, const Parse& parse,
                    Help help) const {
    return single(name, type + ",...", help, [=, &into](const std::string& values) {
      into.clear();
      for (const std::string& value : CLI::detail::split(values, ',')) into.push_back(parse(value));
    });
  }

  template <NamedEnum E>
  CLI::Option* list(Name name, std::vector<E>& into, Help help) const {
    return list(
        name, choices<E>(), into, [=](const std::string& value) { return parse_enum<E>(value, name); }, help);
  }

  // Reads each use of the flag in turn, so that the last one counts.
  CLI::Option* single(Name name, const std::string& type, Help help,
                      const std::function<void(const std::string&)>& read) const {
    const auto read_all = [read](const CLI::results_t& values) {
      for (const std::string& value : values) read(value);
      return true;
    };
    return app_->add_option(name, read_all, help)->type_name(type)->take_all()->group(group_);
  }

  template <class Into>
  CLI::Option* date(Name name, Into& into, Help help) const {
    return single(name, "DATE", help,
                  [=, &into](const std::string& value) { into = parse_timestamp(value, name); });
  }

  template <NamedEnum E, class Into>
  CLI::Option* choice(Name name, Into& into, Help help) const {
    return single(name, choices<E>(), help,
                  [=, &into](const std::string& value) { into = parse_enum<E>(value, name); });
  }

  // Repeatable, or separated by commas; "all" stands for no filter.
  template <NamedEnum E>
  CLI::Option* filter(Name name, std::vector<E>& into, Help help) const {
    return single(name, choices<E>(), help, [=, &into](const std::string& values) {
      for (const std::string& value : CLI::detail::split(values, ',')) {
        if (value != "all") into.push_back(parse_enum<E>(value, name));
      }
    });
  }

 private:
  template <NamedEnum E>
  static std::string choices() {
    return CLI::detail::join(names_of(E{}), "|");
  }

  CLI::App* app_;
  std::string group_;
};

}  // namespace convwatch::agent
