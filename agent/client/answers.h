#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/comparison.h"

// What the agent uses of the server's answers.
namespace convwatch::agent {

enum class Verdict { pass, suspect, fail };

constexpr auto names_of(Verdict) {
  return std::array{"pass", "suspect", "fail"};
}

struct Finding {
  std::optional<std::int64_t> incident;
  std::string kind;  // text, since a newer server may know more kinds
  std::string problem;
  std::string summary;
  bool regression = true;  // or only information
  bool open = true;        // neither fixed nor dismissed
  bool confirmed = false;

  bool is_alarm() const { return regression && open && confirmed; }
  bool is_suspect() const { return regression && open && !confirmed; }
};

struct Receipt {
  std::string url;  // absolute
  Verdict verdict = Verdict::pass;
  std::vector<Finding> findings;
};

struct Incident {
  std::string state;
  std::string summary;
  std::string url;  // absolute
};

struct HistoryPoint {
  std::string build;
  std::string date;
  ResultSummary reading;
};

// One side of a comparison.
struct ComparedRun {
  std::string name;
  StringMap environment;
  std::vector<ResultSummary> results;
};

}  // namespace convwatch::agent
