#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "server/http/message.h"

// Keyset paging. A list takes `limit` and `cursor`; its answer's `next` is the following page's cursor, or
// null.
namespace convwatch::server {

struct Page {
  std::int64_t limit = 0;
  std::vector<std::int64_t> after;  // the sort key of the previous page's last item; empty on the first page
};

// Reads `limit`, and a `cursor` of `key_size` integers. Throws InputError.
Page read_page(const Request& request, std::size_t key_size, std::int64_t default_limit = 100,
               std::int64_t max_limit = 10'000);

// The value of `next`, given the sort key of this page's last item.
std::string cursor_of(std::initializer_list<std::int64_t> last_key);

// For a list that is sorted by text, whose cursor is the last item's: query.text("cursor").
std::int64_t read_limit(const Request& request, std::int64_t default_limit = 100,
                        std::int64_t max_limit = 10'000);

}  // namespace convwatch::server
