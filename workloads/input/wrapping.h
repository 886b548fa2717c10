#pragma once

#include <string_view>

namespace convwatch::input {

// Mail programs and chat windows break a long line between two words, with no mark. Whether `next` is the
// rest of `line`, a command or a line of MIOpenDriver's output. Both are trimmed, and free of quotation
// marks.
bool is_rest_of(std::string_view line, std::string_view next);

}  // namespace convwatch::input
