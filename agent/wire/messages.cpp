#include "agent/wire/messages.h"

#include <fmt/format.h>

#include "protocol/run_json.h"
#include "protocol/version.h"

namespace convwatch::agent {
namespace {

template <NamedEnum E>
std::string field(E value) {
  return std::string(name_of(value));
}

class Fields {
 public:
  explicit Fields(const Frame& frame) : frame_(frame) {}

  bool done() const { return next_ == frame_.size(); }
  const std::string& text() { return frame_.at(next_++); }
  bool flag() { return text() == "true"; }
  std::chrono::duration<double> seconds() { return std::chrono::duration<double>(std::stod(text())); }
  Solver solver() { return {text(), text(), text()}; }

  template <NamedEnum E>
  E choice() {
    return parse_enum<E>(text(), "message");
  }

 private:
  const Frame& frame_;
  std::size_t next_ = 0;
};

struct ReplyEncoder {
  Frame operator()(Stage stage) const { return {"stage", field(stage)}; }

  Frame operator()(const Ready& ready) const {
    Frame frame{"ready", fmt::to_string(ready.devices)};
    for (const auto& [name, value] : ready.environment) frame.insert(frame.end(), {"fact", name, value});
    for (const auto& [part, files] : ready.installation.parts) {
      for (const std::string& file : files) frame.insert(frame.end(), {"file", part, file});
    }
    for (const std::string& warning : ready.installation.warnings)
      frame.insert(frame.end(), {"warning", "", warning});
    return frame;
  }

  Frame operator()(const Listed& listed) const {
    Frame frame{"listed"};
    for (const auto& [solver, other_name] : listed.offers) {
      frame.insert(frame.end(), {solver.id, solver.name, solver.config, other_name});
    }
    return frame;
  }

  Frame operator()(const Measured& measured) const {
    std::string json;
    append_json(json, measured.result);
    return {"measured", json, fmt::to_string(measured.spent)};
  }

  Frame operator()(const Uncompiled& left) const {
    Frame frame{"uncompiled"};
    for (const auto& [problem, solver] : left.compilations)
      frame.insert(frame.end(), {problem, solver.id, solver.name, solver.config});
    return frame;
  }

  Frame operator()(const Compiled& compiled) const { return {"compiled", compiled.saved_plan}; }
  Frame operator()(const Captured& captured) const { return {"captured", kernels_json(captured.kernels)}; }

  Frame operator()(const Failed& failed) const {
    return {"failed", field(failed.status), failed.cause, fmt::to_string(failed.spent)};
  }
};

}  // namespace

Frame encode(const Setup& setup) {
  return {std::string(version()), field(setup.backend), setup.library, field(setup.selection),
          fmt::to_string(setup.device)};
}

Setup decode_setup(const Frame& frame) {
  Fields fields(frame);
  if (const std::string& agent = fields.text(); agent != version()) {
    throw CannotRun(fmt::format("the worker is of release {}, and the agent of {}", version(), agent));
  }
  return {fields.choice<Backend>(), fields.text(), fields.choice<Selection>(), std::stoi(fields.text())};
}

Frame encode(const Request& request) {
  const JobOptions& options = request.options;
  Frame frame{
      field(request.action),
      request.problem,
      request.solver.id,
      request.solver.name,
      request.solver.config,
      fmt::to_string(options.seed),
      field(options.inputs),
      fmt::to_string(options.sample_budget.count()),
      fmt::to_string(options.verify_budget.count()),
      fmt::to_string(options.all_solvers || !options.solver.empty() || !options.denied_solvers.empty()),
      fmt::to_string(options.hopeless_ms),
      fmt::to_string(request.threads),
      fmt::to_string(request.samples),
      fmt::to_string(request.expected_ms),
      fmt::to_string(request.has_compilers),
      fmt::to_string(request.own_contexts),
      request.saved_plan};
  frame.insert(frame.end(), request.upcoming.begin(), request.upcoming.end());
  return frame;
}

Request decode_request(const Frame& frame) {
  Fields fields(frame);
  Request request;
  request.action = fields.choice<Action>();
  request.problem = fields.text();
  request.solver = fields.solver();
  request.options.seed = std::stoull(fields.text());
  request.options.inputs = fields.choice<Inputs>();
  request.options.sample_budget = fields.seconds();
  request.options.verify_budget = fields.seconds();
  request.options.all_solvers = fields.flag();
  request.options.hopeless_ms = std::stod(fields.text());
  request.threads = std::stoi(fields.text());
  request.samples = std::stoi(fields.text());
  request.expected_ms = std::stod(fields.text());
  request.has_compilers = fields.flag();
  request.own_contexts = std::stoi(fields.text());
  request.saved_plan = fields.text();
  while (!fields.done()) request.upcoming.push_back(fields.text());
  return request;
}

Frame encode(const Reply& reply) {
  return std::visit(ReplyEncoder{}, reply);
}

Reply decode_reply(const Frame& frame) {
  Fields fields(frame);
  const std::string& kind = fields.text();
  if (kind == "stage") return fields.choice<Stage>();
  if (kind == "measured") return Measured{parse_result(fields.text()), fields.flag()};
  if (kind == "failed") return Failed{fields.choice<Status>(), fields.text(), fields.flag()};
  if (kind == "compiled") return Compiled{fields.text()};
  if (kind == "captured") return Captured{parse_kernels(fields.text())};
  if (kind == "uncompiled") {
    Uncompiled left;
    while (!fields.done()) left.compilations.push_back({fields.text(), fields.solver()});
    return left;
  }
  if (kind == "listed") {
    Listed listed;
    while (!fields.done()) listed.offers.push_back({fields.solver(), fields.text()});
    return listed;
  }
  if (kind != "ready") throw std::runtime_error("a message of the unknown kind " + excerpt(kind));
  Ready ready{.devices = std::stoi(fields.text())};
  while (!fields.done()) {
    const auto [what, name, value] = std::array{fields.text(), fields.text(), fields.text()};
    if (what == "fact") ready.environment[name] = value;
    if (what == "file") ready.installation.parts[name].push_back(value);
    if (what == "warning") ready.installation.warnings.push_back(value);
  }
  return ready;
}

}  // namespace convwatch::agent
