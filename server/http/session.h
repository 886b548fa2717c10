#pragma once

#include "server/http/application.h"
#include "server/http/connection_table.h"
#include "server/http/lane.h"
#include "server/http/limits.h"
#include "server/http/memory_budget.h"
#include "server/http/stream.h"

namespace convwatch::server {

// What all connections share.
struct SessionContext {
  Limits limits;
  TlsContext tls;
  Application* application = nullptr;
  ConnectionTable connections{limits.max_connections};
  MemoryBudget bodies{limits.max_body + 4 * Limits::kLargeUpload};
  MemoryBudget answers{Limits::kAnswerMemory};
  Lane requests{limits.read_threads};
  Lane uploads{limits.ingest_threads};
  Lane large_uploads{1};

  // Enough for every place in the lanes, and two that never block.
  int thread_count() const { return limits.read_threads + limits.ingest_threads + 1 + 2; }
};

// Enters the connection in the table at once, and answers its requests in the background until it ends.
void start_session(boost::asio::ip::tcp::socket socket, SessionContext& context);

}  // namespace convwatch::server
