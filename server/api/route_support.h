#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "server/api/services.h"
#include "server/http/paging.h"
#include "server/store/ids.h"

namespace convwatch::server {

inline Handler with_database(Services& services, Response (*handle)(const Request&, db::Connection&)) {
  return [&services, handle](Request& request) { return handle(request, *services.pool.acquire()); };
}

inline Handler with_database(Services& services,
                             Response (*handle)(Request&, db::Connection&, MemoryCache&)) {
  return [&services, handle](Request& request) {
    return handle(request, *services.pool.acquire(), services.cache);
  };
}

// Part `index` of a cursor, which is a key or a position; nothing on the first page.
inline std::optional<Id> cursor_id(const Page& page, std::size_t index = 0) {
  if (page.after.empty()) return std::nullopt;
  const std::int64_t value = page.after[index];
  if (value < 0 || value > std::numeric_limits<Id>::max())
    throw InputError("cursor: is not the `next` of this list");
  return static_cast<Id>(value);
}

// Takes `limit` + 1 items at most, drops the extra one, and gives the page's `next`.
template <class T, class CursorOf>
std::optional<std::string> close_page(std::vector<T>& items, std::int64_t limit, CursorOf cursor) {
  if (std::ssize(items) <= limit) return std::nullopt;
  items.pop_back();
  return cursor(items.back());
}

}  // namespace convwatch::server
