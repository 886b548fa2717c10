#include "agent/client/courier.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <thread>

#include "agent/client/api.h"
#include "agent/client/files.h"
#include "protocol/run_json.h"

namespace convwatch::agent {
namespace {

namespace fs = std::filesystem;
using Kind = ServerError::Kind;
using Seconds = std::chrono::duration<double>;

// Doubles from half a second to a minute. The jitter keeps a fleet from returning all at once.
Seconds backoff(int attempt, Seconds retry_after) {
  std::random_device random;
  const Seconds base = std::min(std::max(Seconds(std::ldexp(0.5, attempt)), retry_after), Seconds(60));
  return base * std::uniform_real_distribution(1.0, 1.25)(random);
}

void wait(Seconds time, const std::atomic<bool>& interrupted) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (!interrupted && std::chrono::steady_clock::now() < end) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace

Courier::Courier(const Http& server, const fs::path& spool_root, int retries, Say say,
                 const std::atomic<bool>& interrupted)
    : server_(server),
      spool_(spool_root, server.url()),
      retries_(retries),
      say_(std::move(say)),
      interrupted_(interrupted) {}

std::vector<std::optional<Receipt>> Courier::deliver(std::span<const std::string_view> documents) {
  std::vector<fs::path> entries(documents.size());
  try {
    for (std::size_t i = 0; i < documents.size(); ++i) entries[i] = spool_.add(documents[i]);
  } catch (const std::system_error& error) {
    say_(fmt::format("the run could not be spooled, so it is sent directly: {}", error.what()));
  }
  // One try for the older runs: if the server is away, the retries below are the wait for it.
  send_waiting(entries, 0);
  std::vector<std::optional<Receipt>> receipts(documents.size());
  bool given_up =
      false;  // what stopped one run, unless it was refused, would stop each of the others as slowly
  std::size_t untried = 0;
  for (std::size_t i = 0; i < documents.size(); ++i) {
    const fs::path& entry = entries[i];
    if (given_up) {
      if (entry.empty()) say_("another run is " + rescue(documents[i]));
      untried += entry.empty() ? 0 : 1;
      continue;
    }
    try {
      receipts[i] = send(documents[i], retries_);
      Spool::remove(entry);
    } catch (const ServerError& error) {
      given_up = error.kind() != Kind::refused;
      const std::string place = entry.empty() ? rescue(documents[i])
                                : given_up    ? "spooled for the next delivery: " + entry.string()
                                              : "kept as " + Spool::set_aside(entry).string();
      say_(fmt::format("{}; the run is {}", error.what(), place));
    }
  }
  if (untried > 0) say_(fmt::format("other runs spooled with it: {}", untried));
  if (server_was_away_ && !given_up) send_waiting({}, 0);
  return receipts;
}

void Courier::flush() {
  for (const std::filesystem::path& folder : spool_.other_folders())
    say_(fmt::format("runs for another address wait in {}; to send them here, submit those files",
                     folder.string()));
  if (const std::size_t left = send_waiting({}, retries_); left > 0) {
    throw ServerError(Kind::passing, fmt::format("spooled runs not delivered: {}", left));
  }
}

std::vector<Courier::Late> Courier::take_late() {
  return std::exchange(late_, {});
}

Receipt Courier::send(std::string_view run_json, int retries) const {
  for (int attempt = 0;; ++attempt) {
    try {
      return api::submit(server_, run_json);
    } catch (const ServerError& error) {
      if (error.kind() != Kind::passing || attempt >= retries || interrupted_) throw;
      const Seconds pause = backoff(attempt, error.retry_after());
      say_(fmt::format("{}; trying again in {:.1f} s", error.what(), pause.count()));
      wait(pause, interrupted_);
    }
  }
}

// Returns how many runs were not stored.
std::size_t Courier::send_waiting(std::span<const fs::path> except, int retries) {
  // One run that fails must not block those behind it, and an absent server must not be tried for each.
  constexpr int kFailuresInARow = 3;
  int failures = 0;
  std::size_t left = 0;
  server_was_away_ = false;
  for (const fs::path& entry : spool_.waiting()) {
    if (std::ranges::find(except, entry) != except.end()) continue;
    ++left;
    if (failures == kFailuresInARow || interrupted_) continue;
    try {
      const std::string json = read_file(entry);
      const Receipt receipt = send(json, failures == 0 ? retries : 0);
      Spool::remove(entry);
      --left;
      failures = 0;
      late_.push_back({parse_run(json), receipt});
    } catch (const InputError& error) {
      say_(error.what());
    } catch (const ServerError& error) {
      const fs::path place = error.kind() == Kind::refused ? Spool::set_aside(entry) : entry;
      say_(fmt::format("{}; an earlier run stays in {}", error.what(), place.string()));
      if (error.kind() != Kind::passing) continue;
      server_was_away_ = true;
      ++failures;
    }
  }
  return left;
}

// With neither spool nor server, any place will do. Says which.
std::string Courier::rescue(std::string_view run_json) const {
  try {
    const fs::path path = fs::temp_directory_path() / ("convwatch-" + new_run_id() + ".json");
    write_file(path, run_json);
    return "saved for `convwatch-agent submit` as " + path.string();
  } catch (const std::system_error&) {
    write_file("-", run_json);
    return "on standard output, since no file could be written";
  }
}

}  // namespace convwatch::agent
