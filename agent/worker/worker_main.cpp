#include "agent/worker/worker_main.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdio>
#include <fstream>

#include "agent/worker/bench.h"
#include "protocol/version.h"

namespace convwatch::agent {
namespace {

constexpr int kBadUsage = 2;
constexpr int kCannotRun = 3;

void reply(const Reply& message) {
  send_frame(kWorkerSocket, encode(message));
}

std::optional<Frame> next_frame(FrameReader& reader) {
  while (true) {
    if (auto frame = reader.next()) return frame;
    if (!reader.receive(kWorkerSocket)) return std::nullopt;
  }
}

bool started_by_agent() {
  struct stat status {};
  return fstat(kWorkerSocket, &status) == 0 && S_ISSOCK(status.st_mode);
}

void become_expendable() {
  // Even a worker that hangs in a solver ends with its agent.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // If memory runs out, the kernel should take the worker, which costs one result.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  // A library's compilers must not inherit the socket.
  fcntl(kWorkerSocket, F_SETFD, FD_CLOEXEC);
  // What a library printed before it crashed is often the only clue.
  setvbuf(stdout, nullptr, _IOLBF, 0);
}

Reply answer(Bench& bench, Device& device, const Request& request) {
  try {
    if (request.action == Action::time || request.action == Action::measure) return bench.measure(request);
    if (request.action == Action::turn) return bench.take_turn(request);
    if (request.action == Action::compile) return bench.compile(request);
    if (request.action == Action::restore) return bench.restore_ahead(request);
    if (request.action == Action::capture) return bench.capture();
    if (request.action == Action::release) return bench.release();
    if (request.action == Action::plan_picks || request.action == Action::plan_all)
      return bench.plan_ahead(request);
    return bench.list(request);
  } catch (const Failure& failure) {
    const bool spent = !device.healthy();
    // A poisoned context can show as any status, but it is never a mere skip.
    return Failed{spent && failure.status() != Status::crashed ? Status::error : failure.status(),
                  failure.what(), spent};
  } catch (const std::bad_alloc&) {
    return Failed{Status::out_of_memory, "the host ran out of memory", true};
  } catch (const std::exception& error) {
    return Failed{Status::error, error.what(), true};
  }
}

void serve(const PlatformFactory& open_platform, const std::map<Backend, LibraryFactory>& libraries) {
  FrameReader reader;
  const auto first = next_frame(reader);
  if (!first) return;
  const Setup setup = decode_setup(*first);
  const auto factory = libraries.find(setup.backend);
  if (factory == libraries.end()) {
    throw CannotRun(fmt::format("the worker was built without {}", name_of(setup.backend)));
  }

  Platform platform = open_platform(setup);
  Device& device = *platform.device;
  const std::unique_ptr<Library> library = factory->second(device, setup);
  Ready ready{library->environment(), library->installation(), device.count()};
  ready.environment.merge(device.environment());
  reply(ready);

  Bench bench(platform, *library, reply);
  while (const auto frame = next_frame(reader)) reply(answer(bench, device, decode_request(*frame)));
}

}  // namespace

int worker_main(int argc, char** argv, const PlatformFactory& open_platform,
                const std::map<Backend, LibraryFactory>& libraries) {
  if (argc == 2 && std::string_view(argv[1]) == "--version") {
    fmt::print("convwatch-worker {}\n", version());
    return 0;
  }
  if (argc != 1 || !started_by_agent()) {
    fmt::print(stderr, "This is a worker, which convwatch-agent starts. Try: convwatch-agent run smoke\n");
    return kBadUsage;
  }
  become_expendable();
  try {
    serve(open_platform, libraries);
    return 0;
  } catch (const std::exception& error) {
    reply(Failed{Status::error, error.what(), true});
    return kCannotRun;
  }
}

}  // namespace convwatch::agent
