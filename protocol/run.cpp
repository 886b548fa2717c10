#include "protocol/run.h"

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>

namespace convwatch {

std::string new_run_id() {
  return to_string(boost::uuids::random_generator()());
}

}  // namespace convwatch
