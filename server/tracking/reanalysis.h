#pragma once

#include <functional>
#include <span>
#include <vector>

#include "server/tracking/target_session.h"

// Analysing series again: at once if that is cheap or tonight depends on it, and otherwise by way of the
// backlog.
namespace convwatch::server {

// Is shown each series' track once it is up to date.
using TrackVisitor = std::function<void(Id series, const Track&)>;

// Turns older rules and changed thresholds into pending series. Call it before any analysis, and before
// entering a branch.
void take_on_backlog(TargetSession& session);

// The series' results have changed from a date on. False if the work was put off. The caller settles.
bool reanalyse(TargetSession& session, std::span<const Id> series, Timestamp from,
               const TrackVisitor& visit = {});

// The same for every series, once builds have changed their runs or their order.
bool reanalyse_all(TargetSession& session, Timestamp from, const TrackVisitor& visit = {});

// Works off those of the series that are pending, and settles without sending old news.
void catch_up(TargetSession& session, std::span<const Id> series);

// The same for the target's next batch of pending series, whose branch it enters. False if there was none.
bool catch_up_next(TargetSession& session);

// The series that a run bears on besides its own: if it is complete, those that it may have lost from
// the suite's build before `end`, a rank.
std::vector<Id> series_due(TargetSession& session, const RunStamp& run, std::size_t end);

// Ascending, each once.
std::vector<Id> merged(std::vector<Id> ids, std::span<const Id> more);

}  // namespace convwatch::server
