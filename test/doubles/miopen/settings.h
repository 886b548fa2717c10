#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace miopen_double {

// How this copy of the library behaves. Settings are appended to the library's file, a "name value" line each
// after a "#settings" line, so that copies differ in their hash as nightly builds do.
struct Settings {
  enum class Database { hit, miss, disabled };

  Database database =
      Database::hit;  // whether the system find-db knows every problem, or none; or no db at all
  std::set<std::uint64_t> withdraw;  // these solvers do not apply...
  std::int64_t above_bytes = 0;      // ...where a tensor is larger than this
  std::uint64_t drop = 0;            // this solver leaves out three in ten terms of each sum
  std::uint64_t fail = 0;            // running this solver returns an error
  std::uint64_t crash = 0;           // running this solver aborts
  std::uint64_t extra = 0;           // one more forward solver, the fastest
  bool hasty = false;                // a search leaves the naive solver out, unless MIOPEN_NAIVE_TIMEOUT is 0
  bool loses_gradient = false;       // the last of a recurrent layer's parameters gets a gradient of 0
  std::int64_t pace_us = 0;          // a solver takes at least this long for each unit of its cost
  std::string log;                   // a file that gets a line for each event
};

const Settings& settings();

void log_event(const std::string& line);

// The caller did something that MIOpen forbids, or would answer with undefined behaviour.
[[noreturn]] void misuse(const std::string& what);

inline void require(bool condition, const char* what) {
  if (!condition) misuse(what);
}

}  // namespace miopen_double
