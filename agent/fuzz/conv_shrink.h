#pragma once

#include <functional>
#include <string>

namespace convwatch::agent {

enum class Trial { fails, does_not_fail, give_up };

// The key of the simplest convolution that still fails, found by changing one thing at a time. Only valid
// problems that take no more work than `key` are tried, each once.
std::string shrink_conv(const std::string& key, const std::function<Trial(const std::string&)>& attempt);

}  // namespace convwatch::agent
