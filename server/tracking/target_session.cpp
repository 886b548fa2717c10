#include "server/tracking/target_session.h"

#include <utility>

#include "server/store/settings/threshold_store.h"

namespace convwatch::server {

TargetSession::TargetSession(db::Connection& db, MemoryCache& cache, Id target)
    : db_(db),
      cache_(cache),
      transaction_(db, db::Transaction::Mode::probing),
      target_(lock_target(db, target)) {}

TargetSession::TargetSession(db::Connection& db, MemoryCache& cache, const std::string& target)
    : db_(db),
      cache_(cache),
      transaction_(db, db::Transaction::Mode::probing),
      target_(lock_or_create_target(db, target)) {}

TargetMemory& TargetSession::memory() {
  if (memories_.empty()) memories_ = cache_.take(target_.id, target_.revision);
  auto known = memories_.empty() ? nullptr : memories_.begin()->second.shared_dictionary;
  return memories_.try_emplace(line_.branch, db_, line_, std::move(known)).first->second;
}

const TargetThresholds& TargetSession::thresholds() {
  if (!thresholds_) thresholds_ = TargetThresholds{target_.name, load_overrides(db_)};
  return *thresholds_;
}

void TargetSession::commit() {
  // Before the commit, so that the next in line finds it. If the commit fails, the revision never matches.
  if (!memories_.empty())
    cache_.put(target_.id, renew_revision(db_, target_.id), std::exchange(memories_, {}));
  transaction_.commit();
}

}  // namespace convwatch::server
