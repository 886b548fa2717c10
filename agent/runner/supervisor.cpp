#include "agent/runner/supervisor.h"

#include <fmt/format.h>

#include <cstdlib>

#include "protocol/ops/facts.h"

namespace convwatch::agent {
namespace {

namespace fs = std::filesystem;

// For our own steps, which a short --timeout meant for the solvers must not cut off.
constexpr std::chrono::duration<double> kOwnStepTimeout{300};
// A capture takes milliseconds, and a result can do without it.
constexpr std::chrono::duration<double> kCaptureTimeout{10};

std::vector<fs::path> worker_folders() {
  if (const char* given = std::getenv("CONVWATCH_WORKER_DIR"); given != nullptr && *given != '\0')
    return {given};
  std::error_code ignored;
  const fs::path beside = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  return {beside, beside.parent_path() / "libexec" / "convwatch"};
}

fs::path find_worker(Backend backend) {
  const char* runtime = backend == Backend::miopen ? "hip" : backend == Backend::cudnn ? "cuda" : "host";
  const std::string name = fmt::format("convwatch-worker-{}", runtime);
  std::string searched;
  for (const fs::path& folder : worker_folders()) {
    std::error_code ignored;
    if (fs::exists(folder / name, ignored)) return folder / name;
    searched.append(searched.empty() ? "" : " or ").append(folder.string());
  }
  throw CannotRun(fmt::format("{} is not in {}", name, searched));
}

std::chrono::duration<double> timeout_of(Stage stage, const JobOptions& options) {
  if (stage == Stage::running) return options.timeout + options.sample_budget;
  if (stage == Stage::capturing) return std::min(options.timeout, kCaptureTimeout);
  if (stage == Stage::listing || stage == Stage::planning) return options.timeout;
  return std::max(options.timeout, kOwnStepTimeout) + 10 * options.verify_budget;
}

}  // namespace

Supervisor::Supervisor(Setup setup, const std::atomic<bool>& interrupted)
    : setup_(std::move(setup)), interrupted_(interrupted), program_(find_worker(setup_.backend)) {
  first_ = start();
}

Ready Supervisor::start() {
  worker_.reset();
  worker_ = std::make_unique<WorkerProcess>(program_, setup_.variables, interrupted_);
  worker_->send(encode(setup_));
  Reply reply = await({});
  if (auto* ready = std::get_if<Ready>(&reply)) return std::move(*ready);
  const auto* failed = std::get_if<Failed>(&reply);
  if (failed == nullptr) throw CannotRun("the worker did not say that it is ready");
  // A worker that dies in the loader, as on a file that was copied in part, cannot name it.
  const bool names_library = failed->cause.find(setup_.library) != std::string::npos;
  throw CannotRun(names_library ? failed->cause : fmt::format("{}: {}", setup_.library, failed->cause));
}

void Supervisor::revive() {
  if (interrupted_) throw Interrupted{};
  if (worker_ && worker_->running()) return;
  // When a card drops off the bus, those behind it move up.
  if (start().environment["device_id"] == first_.environment["device_id"]) return;
  worker_.reset();
  throw CannotRun(fmt::format("device {} is no longer {}", setup_.device, first_.environment["device_id"]));
}

Reply Supervisor::ask(const Request& request) {
  revive();
  worker_->send(encode(request));
  Reply reply = await(request.options);
  auto* measured = std::get_if<Measured>(&reply);
  if (measured != nullptr && request.action == Action::measure && request.wants_kernels && worker_)
    add_kernels(measured->result, capture(request));
  return reply;
}

// A step of its own, after the result is safe: a failed capture can leave a stream or a library unusable.
Kernels Supervisor::capture(const Request& measured) {
  const auto direction = facts_of(measured.problem).direction;
  const std::string solver = fmt::format("{} {} {}", operation_of(measured.problem),
                                         direction ? name_of(*direction) : "", measured.solver.id);
  if (uncapturable_.contains(solver)) return {};
  try {
    worker_->send(encode(Request{Action::capture}));
    Reply reply = await(measured.options);
    if (auto* captured = std::get_if<Captured>(&reply)) return std::move(captured->kernels);
    uncapturable_.insert(solver);
  } catch (const Interrupted&) {
    worker_.reset();  // the next request reports it
  }
  return {};
}

Reply Supervisor::await(const JobOptions& options) {
  Reply reply = Stage::starting;
  while (const Stage* stage = std::get_if<Stage>(&reply)) {
    const std::string_view doing = name_of(*stage);
    try {
      reply = decode_reply(worker_->receive(timeout_of(*stage, options)));
    } catch (const Failure& failure) {
      reply = Failed{failure.status(), fmt::format("{} while {}", failure.what(), doing), true};
    } catch (const std::exception& error) {
      reply = Failed{Status::error, fmt::format("the worker's answer is unreadable: {}", error.what()), true};
    }
  }

  const std::string output = worker_->take_output();
  auto* failed = std::get_if<Failed>(&reply);
  const auto* measured = std::get_if<Measured>(&reply);
  if (failed != nullptr) {
    if (!output.empty()) failed->cause += "; it printed: " + output;
    failed->cause = clean_text(failed->cause, run_limits::kTextBytes);
  }
  if ((failed != nullptr && failed->spent) || (measured != nullptr && measured->spent)) {
    worker_->kill();
    worker_.reset();
  }
  return reply;
}

}  // namespace convwatch::agent
