#include "server/store/ids.h"

#include <algorithm>

namespace convwatch::server {

std::int64_t IdSource::next() {
  if (used_ == drawn_.size()) {
    const auto batch = static_cast<std::int32_t>(std::clamp<std::size_t>(2 * drawn_.size(), 1, 4096));
    drawn_ = db_.query(
                    "SELECT array(SELECT nextval((SELECT pg_get_serial_sequence($1, 'id')::regclass))"
                    " FROM generate_series(1, $2))",
                    table_, batch)
                 .value<std::vector<std::int64_t>>();
    used_ = 0;
  }
  return drawn_[used_++];
}

}  // namespace convwatch::server
