#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

// Headings and values of a layer table, as people type them and spreadsheets save them.
namespace convwatch {

using WarnOfLayer = std::function<void(const std::string& cause, std::string_view text)>;

// "Batch size" gives "batch_size".
std::string plain_heading(std::string_view heading);

std::optional<std::int64_t> to_whole(std::string_view text);

// These throw InputError, which names the column.
std::int64_t parse_whole(std::string_view column, std::string_view text);
bool parse_yes_or_no(std::string_view column, std::string_view text);

}  // namespace convwatch
