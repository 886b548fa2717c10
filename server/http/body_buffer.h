#pragma once

#include <optional>
#include <string>

#include "protocol/gzip.h"
#include "server/http/http1.h"
#include "server/http/memory_budget.h"

namespace convwatch::server {

// Collects a request body within its route's limit and the server's memory budget, of which it keeps its
// share until it is destroyed. Every call throws HttpError or InputError to refuse the request.
class BodyBuffer {
 public:
  BodyBuffer(const RequestHead& head, std::size_t limit, MemoryBudget& budget);

  // Takes the bytes as they were sent.
  void append(std::string_view bytes);

  // The whole body, unzipped.
  std::string finish();

 private:
  void check_size(std::uint64_t bytes) const;
  void keep(std::string_view bytes);

  std::size_t limit_;
  std::size_t expected_ = 0;
  std::size_t received_ = 0;
  MemoryBudget::Share share_;
  std::optional<Unzipper> unzipper_;
  std::string body_;
};

}  // namespace convwatch::server
