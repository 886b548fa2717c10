#include "server/tracking/admin/target_change.h"

#include "server/store/admin/target_names.h"
#include "server/tracking/background.h"

namespace convwatch::server {

ChangeOutcome change_target(db::Connection& db, MemoryCache& cache, const std::string& target,
                            const TargetChange& change) {
  const std::optional<Id> id = target_named(db, target);
  if (!id) return ChangeOutcome::no_target;
  TargetSession session(db, cache, *id);
  if (session.target().name != target) return ChangeOutcome::no_target;
  const std::string name = change.name.value_or(target);
  if (name != target) {
    reserve_name(db, name);
    if (target_named(db, name)) return ChangeOutcome::name_taken;
    if (const std::string meant = present_name(db, name); meant != name && meant != target)
      return ChangeOutcome::name_forwards;
  }
  if (change.branches.tracked || change.branches.default_branch) set_branches(session, change.branches);
  if (name != target) change_name(db, session.target(), name, change.forward);
  if (!change.forward) end_forwarding(db, *id);
  session.commit();
  if (name != target) reanalyse_for_a_moment(db, cache, {*id});
  return ChangeOutcome::changed;
}

}  // namespace convwatch::server
