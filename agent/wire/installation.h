#pragma once

#include <map>
#include <string>
#include <vector>

namespace convwatch::agent {

// What shapes a library's results besides its own file.
struct Installation {
  // The files of each part, by the part's name, such as find_db. The agent hashes them.
  std::map<std::string, std::vector<std::string>> parts;
  // Sentences about what is missing or mixed up.
  std::vector<std::string> warnings;
};

}  // namespace convwatch::agent
