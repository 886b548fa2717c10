#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace convwatch::input {

// True for bzip2 and gzip, whatever the file is called.
bool is_packed(std::string_view bytes);

// Reads every stream of the file, as parallel compressors write several. Throws InputError.
std::string unpack(std::string_view bytes, std::size_t max_bytes);

}  // namespace convwatch::input
