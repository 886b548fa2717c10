#include "server/support/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <mutex>

#include "server/support/log.h"

namespace convwatch::server {
namespace {

struct Gauge {
  Metrics::Name name;
  std::function<std::vector<Metrics::Sample>()> read;
};

template <class Metric>
using Families = std::map<std::string_view, prometheus::Family<Metric>*>;

prometheus::MetricFamily collect(const Gauge& gauge) {
  prometheus::MetricFamily family{gauge.name.name, gauge.name.help, prometheus::MetricType::Gauge, {}};
  for (const Metrics::Sample& sample : gauge.read()) {
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    for (const auto& [name, value] : sample.labels) metric.label.push_back({name, value});
    metric.gauge.value = sample.value;
  }
  return family;
}

}  // namespace

struct Metrics::State {
  template <class Metric, class Builder>
  prometheus::Family<Metric>& family(Families<Metric>& families, const Name& name, Builder builder) {
    const std::lock_guard lock(mutex);
    auto& family = families[name.name];
    if (family == nullptr) family = &builder.Name(name.name).Help(name.help).Register(registry);
    return *family;
  }

  prometheus::Registry registry;
  std::mutex mutex;
  Families<prometheus::Counter> counters;
  Families<prometheus::Histogram> histograms;
  std::vector<Gauge> gauges;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}
Metrics::~Metrics() = default;

void Metrics::count(const Name& name, const Labels& labels, double amount) {
  state_->family(state_->counters, name, prometheus::BuildCounter()).Add(labels).Increment(amount);
}

void Metrics::observe_seconds(const Name& name, const Labels& labels, double seconds) {
  static const prometheus::Histogram::BucketBoundaries kBuckets{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                                                0.05,   0.1,   0.25,   1,     5,    30};
  state_->family(state_->histograms, name, prometheus::BuildHistogram())
      .Add(labels, kBuckets)
      .Observe(seconds);
}

void Metrics::add_gauge(const Name& name, std::function<std::vector<Sample>()> read) {
  state_->gauges.push_back({name, std::move(read)});
}

std::string Metrics::render() const {
  std::vector<prometheus::MetricFamily> families = state_->registry.Collect();
  for (const Gauge& gauge : state_->gauges) {
    try {
      families.push_back(collect(gauge));
    } catch (const std::exception& error) {
      log(LogLevel::warning, "cannot read a gauge", {{"gauge", gauge.name.name}, {"error", error.what()}});
    }
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace convwatch::server
