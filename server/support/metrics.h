#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace convwatch::server {

// What /metrics shows; threads may share it. Label values must come from a small set: never a problem or an
// id.
class Metrics {
 public:
  using Labels = std::map<std::string, std::string>;

  struct Name {
    const char* name;
    const char* help;
  };

  struct Sample {
    Labels labels;
    double value = 0;
  };

  Metrics();
  ~Metrics();

  // Adds to a counter. An amount of 0 makes it appear.
  void count(const Name& name, const Labels& labels = {}, double amount = 1);

  // Adds a duration to a histogram.
  void observe_seconds(const Name& name, const Labels& labels, double seconds);

  // A gauge that is read at each scrape, and left out if `read` throws. Call it before the server starts.
  void add_gauge(const Name& name, std::function<std::vector<Sample>()> read);

  // Prometheus' text format.
  std::string render() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace convwatch::server
