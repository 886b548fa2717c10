#pragma once

#include <optional>
#include <string_view>

#include "agent/import/import.h"

// Dates as other programs and people write them. One without a time zone is taken as UTC.
namespace convwatch::agent {

// Gives nothing if `text` is of no known form or may be several days, as 03/04/05 may.
std::optional<Timestamp> parse_date(std::string_view text);

// Sets build_date, or else unread_date.
void set_date(Imported& imported, std::string_view text);

// The last date in a path, with its time if it has one: 2026-03-02, 20260302_0200 or 2026/03/02.
std::optional<Timestamp> date_in_path(std::string_view path);

}  // namespace convwatch::agent
