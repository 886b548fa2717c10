#pragma once

#include <functional>
#include <span>

#include "agent/client/answers.h"
#include "agent/client/http.h"
#include "agent/client/spool.h"

namespace convwatch::agent {

// Takes run documents to a server so that none is lost: spool, send with retries, and only then forget.
class Courier {
 public:
  using Say = std::function<void(const std::string&)>;

  struct Late {
    Run run;
    Receipt receipt;
  };

  // `say` gets each warning. `server` and `interrupted` outlive the courier.
  Courier(const Http& server, const std::filesystem::path& spool_root, int retries, Say say,
          const std::atomic<bool>& interrupted);

  // Sends what waits in the spool, oldest first, and then these runs. One that was not stored has no receipt,
  // and a warning says where it is kept.
  std::vector<std::optional<Receipt>> deliver(std::span<const std::string_view> documents);

  // Sends what waits in the spool. Throws ServerError if some of it was not stored.
  void flush();

  // The answers to earlier runs that were delivered since the last call.
  std::vector<Late> take_late();

 private:
  Receipt send(std::string_view run_json, int retries) const;
  std::size_t send_waiting(std::span<const std::filesystem::path> except, int retries);
  std::string rescue(std::string_view run_json) const;

  const Http& server_;
  Spool spool_;
  int retries_;
  Say say_;
  const std::atomic<bool>& interrupted_;
  std::vector<Late> late_;
  bool server_was_away_ = false;
};

}  // namespace convwatch::agent
