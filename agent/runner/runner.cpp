#include "agent/runner/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>

#include "agent/runner/compiled_plans.h"
#include "agent/runner/environment.h"
#include "agent/runner/selection.h"
#include "agent/runner/supervisor.h"

namespace convwatch::agent {

std::vector<Backend> backends_to_try(const Setup& setup) {
  if (setup.selection == Selection::immediate) {
    if (setup.backend == Backend::automatic || setup.backend == Backend::miopen) return {Backend::miopen};
    throw InputError(
        fmt::format("--select: immediate is a mode of MIOpen, not of {}", name_of(setup.backend)));
  }
  if (setup.backend != Backend::automatic) return {setup.backend};
  return {Backend::miopen, Backend::cudnn, Backend::onednn};
}

class Runner::Impl {
 public:
  Impl(Setup wanted, const std::atomic<bool>& interrupted, Hashing hashing)
      : setup(std::move(wanted)), compiled(interrupted), interrupted_(interrupted) {
    std::string reasons;
    for (const Backend backend : backends_to_try(setup)) {
      try {
        setup.backend = backend;
        supervisor.emplace(setup, interrupted);
        if (hashing == Hashing::on) start_hashing();
        return;
      } catch (const CannotRun& error) {
        reasons += fmt::format("\n  {}: {}", name_of(backend), one_line(error.what()));
      } catch (const Interrupted&) {
        throw CannotRun("interrupted before anything ran");
      }
    }
    throw CannotRun("no back end can run:" + reasons);
  }

  StringMap hashes() {
    if (hashing_.joinable()) hashing_.join();
    return hashes_;
  }

  void plan_ahead(const Request& request) {
    const Reply reply = supervisor->ask(request);
    const auto* left = std::get_if<Uncompiled>(&reply);
    const auto restore = [&](const Compilation& done, const std::string& saved_plan) {
      supervisor->ask({.action = Action::restore,
                       .problem = done.problem,
                       .options = request.options,
                       .solver = done.solver,
                       .saved_plan = saved_plan});
    };
    compiled.compile(left != nullptr ? left->compilations : std::vector<Compilation>(), setup,
                     request.options, request.threads, restore);
  }

  Reply ask(Request request) {
    if (std::optional<Reply> known = compiled.find(request.problem, request.solver)) {
      if (std::holds_alternative<Failed>(*known)) return *known;
      request.saved_plan = std::move(std::get<Compiled>(*known).saved_plan);
    }
    Reply reply = ask_undisturbed(request);
    if (const auto* listed = std::get_if<Listed>(&reply)) note_denials(request, listed->offers);
    return reply;
  }

  Setup setup;
  std::optional<Supervisor> supervisor;
  CompiledPlans compiled;
  std::set<std::string> matched_denials;

 private:
  // Workers that still compile must cost no result its memory, and no sample its calm. A fault stands.
  Reply ask_undisturbed(Request& request) {
    while (true) {
      const CompiledPlans::Stragglers before = compiled.stragglers();
      request.own_contexts = before.contexts;
      Reply reply = supervisor->ask(request);
      const auto* failed = std::get_if<Failed>(&reply);
      const auto* measured = std::get_if<Measured>(&reply);
      if (before.contexts > 0 && failed != nullptr && failed->status == Status::out_of_memory) {
        compiled.finish();
      } else if (measured == nullptr || measured->result.status != Status::ok ||
                 compiled.stragglers().done == before.done) {
        return reply;
      }
    }
  }

  void note_denials(const Request& request, const std::vector<Offer>& offers) {
    for (const std::string& glob : request.options.denied_solvers) {
      const auto direction = facts_of(request.problem).direction;
      if (std::ranges::any_of(offers, [&](const Offer& offer) { return denies(glob, offer, direction); }))
        matched_denials.insert(glob);
    }
  }

  // A library may be a gigabyte, so it is hashed while the first problems run.
  void start_hashing() {
    const auto path = supervisor->environment().find("library_path");
    if (path == supervisor->environment().end()) return;
    hashing_ = std::jthread(
        [this, file = path->second, installation = supervisor->installation()](const std::stop_token& stop) {
          hashes_ = library_hashes(file, installation, stop);
        });
  }

  const std::atomic<bool>& interrupted_;
  StringMap hashes_{{"library_sha256", "unknown"}};
  std::jthread hashing_;
};

Runner::Runner(const Setup& setup, const std::atomic<bool>& interrupted, Hashing hashing)
    : impl_(std::make_unique<Impl>(setup, interrupted, hashing)) {}

Runner::~Runner() = default;

Backend Runner::backend() const {
  return impl_->setup.backend;
}

int Runner::devices() const {
  return impl_->supervisor->devices();
}

const StringMap& Runner::worker_environment() const {
  return impl_->supervisor->environment();
}

const std::vector<std::string>& Runner::warnings() const {
  return impl_->supervisor->installation().warnings;
}

StringMap Runner::environment() {
  StringMap environment = worker_environment();
  environment.merge(machine_environment());
  environment.merge(impl_->hashes());
  for (auto& [name, value] : environment) value = clean_text(value, run_limits::kTextBytes);
  return environment;
}

std::optional<Result> Runner::run(const Layer& layer, const JobOptions& options) {
  impl_->compiled.prepare_for(layer.problem);
  try {
    Result result = select_and_measure([&](const Request& request) { return impl_->ask(request); },
                                       layer.problem, impl_->setup.selection, options);
    result.problem = layer.problem;
    result.layer = layer.name;
    result.count = layer.count;
    return result;
  } catch (const Interrupted&) {
    return std::nullopt;
  }
}

bool Runner::is_compiling(const std::string& problem) const {
  return impl_->compiled.is_compiling(problem);
}

bool Runner::has_matched(const std::string& denial) const {
  return impl_->matched_denials.contains(denial);
}

void Runner::plan_ahead(std::vector<std::string> problems, const JobOptions& options, int threads) {
  const bool searches =
      options.all_solvers || (impl_->setup.selection == Selection::find && options.solver.empty());
  try {
    impl_->plan_ahead({.action = searches ? Action::plan_all : Action::plan_picks,
                       .options = options,
                       .upcoming = std::move(problems),
                       .threads = threads,
                       .has_compilers = true});
  } catch (const Interrupted&) {
    return;  // run() reports it
  }
}

void Runner::revive() {
  try {
    impl_->supervisor->revive();
  } catch (const Interrupted&) {
    return;  // run() reports it
  }
}

void Runner::rest() {
  impl_->compiled.finish();
  impl_->supervisor->rest();
}

}  // namespace convwatch::agent
