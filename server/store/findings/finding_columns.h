#pragma once

#include <string_view>

#include "server/detect/finding.h"
#include "server/store/columns.h"

namespace convwatch::server {

// The columns of `findings f` that make a Finding.
inline constexpr std::string_view kFindingColumns = R"(
  f.kind, f.onset, f.first_bad, f.last_good, f.raised_at, f.confirmed_at, f.fixed_at, f.changed_at, f.ratio,
  f.before_status, f.before_time_ms, f.before_solver_code, f.before_solver_name, f.before_solver_config,
  f.before_metric, f.before_error,
  f.after_status, f.after_time_ms, f.after_solver_code, f.after_solver_name, f.after_solver_config,
  f.after_metric, f.after_error,
  f.now_since, f.now_status, f.now_time_ms, f.now_solver_code, f.now_solver_name, f.now_solver_config,
  f.now_metric, f.now_error)";

Finding read_finding(Columns& columns);

// Seven columns: status, time, the solver's three and the error's two.
Snapshot read_snapshot(Columns& columns);

}  // namespace convwatch::server
