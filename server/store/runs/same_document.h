#pragma once

#include "server/store/runs/run_store.h"

namespace convwatch::server {

// Whether a document says what the stored run does, whatever its spacing and the order of its fields. Both go
// through this release's parser, so no stored digest has to outlive a change of it. It may give any name that
// the target has had.
bool same_document(db::Connection& db, const RunRecord& stored, Run submitted);

}  // namespace convwatch::server
