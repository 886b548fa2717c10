#include "server/tracking/turns.h"

#include <chrono>
#include <exception>
#include <thread>

#include "server/store/db/error.h"
#include "server/support/busy.h"

namespace convwatch::server {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kMoment = 1s;

// Requests that wait for a target look again more often than this.
constexpr auto kPause = 60ms;

}  // namespace

void in_turns(const std::stop_token& stop, const std::function<std::vector<Id>()>& owed, const Turn& turn) {
  for (bool worked = true; worked;) {
    worked = false;
    std::exception_ptr failure;
    for (const Id target : owed()) {
      if (stop.stop_requested()) return;
      try {
        worked = turn(target) || worked;
      } catch (const Busy&) {
        continue;
      } catch (const db::Unavailable&) {
        throw;
      } catch (const std::exception&) {
        failure = std::current_exception();  // one target's fault must not starve the others
      }
    }
    if (failure) std::rethrow_exception(failure);
    if (worked) std::this_thread::sleep_for(kPause);
  }
}

void for_a_moment(const std::vector<Id>& targets, const Turn& turn) {
  const Clock::time_point end = Clock::now() + kMoment;
  for (const Id target : targets) {
    for (bool more = true; more && Clock::now() < end;) {
      try {
        more = turn(target);
      } catch (const Busy&) {
        std::this_thread::sleep_for(10ms);
      }
    }
  }
}

}  // namespace convwatch::server
