#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "server/http/message.h"

// Keyset paging. A list takes `limit` and `cursor`. Its answer's `next` is null on the last page, and
// otherwise the address of the next one: the request's own path and query, with the cursor set.
namespace convwatch::server {

struct Page {
  std::int64_t limit = 0;
  std::vector<std::int64_t> after;  // the sort key of the previous page's last item; empty on the first page
};

// Reads `limit`, and a `cursor` of `key_size` integers. Throws InputError.
Page read_page(const Request& request, std::size_t key_size, std::int64_t default_limit = 100,
               std::int64_t max_limit = 10'000);

// The value of `next`, given the sort key of this page's last item.
std::string next_page(const Request& request, std::initializer_list<std::int64_t> last_key);

// The same two for a list that is sorted by text, which is then the cursor: query.text("cursor").
std::int64_t read_limit(const Request& request, std::int64_t default_limit = 100,
                        std::int64_t max_limit = 10'000);
std::string next_page_after(const Request& request, std::string_view cursor);

}  // namespace convwatch::server
