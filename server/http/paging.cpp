#include "server/http/paging.h"

#include <charconv>

namespace convwatch::server {
namespace {

constexpr char kSeparator = '_';

std::vector<std::int64_t> parse_cursor(const std::string& cursor, std::size_t key_size) {
  std::vector<std::int64_t> key(key_size);
  const char* position = cursor.data();
  const char* end = position + cursor.size();
  bool valid = true;
  for (std::size_t i = 0; valid && i < key_size; ++i) {
    if (i > 0 && (position == end || *position++ != kSeparator)) valid = false;
    const auto parsed = std::from_chars(position, end, key[i]);
    valid = valid && parsed.ec == std::errc{};
    position = parsed.ptr;
  }
  if (!valid || position != end) {
    throw InputError("cursor: " + excerpt(cursor) + " is not a value of `next` from this route");
  }
  return key;
}

}  // namespace

std::int64_t read_limit(const Request& request, std::int64_t default_limit, std::int64_t max_limit) {
  // Asking for more than a page holds gives a full page, and `next` says that there is more.
  return std::min(request.query.integer("limit", 1, INT64_MAX).value_or(default_limit), max_limit);
}

Page read_page(const Request& request, std::size_t key_size, std::int64_t default_limit,
               std::int64_t max_limit) {
  Page page{.limit = read_limit(request, default_limit, max_limit)};
  if (const auto cursor = request.query.text("cursor")) page.after = parse_cursor(*cursor, key_size);
  return page;
}

std::string cursor_of(std::initializer_list<std::int64_t> last_key) {
  std::string cursor;
  for (const std::int64_t part : last_key) {
    if (!cursor.empty()) cursor += kSeparator;
    cursor += std::to_string(part);
  }
  return cursor;
}

}  // namespace convwatch::server
