#pragma once

#include <string>

namespace convwatch::server {

// The value in a body that must be exactly {"NAME": true or false}. Throws InputError.
bool read_flag_body(const std::string& body, const std::string& name);

}  // namespace convwatch::server
