#include "server/api/flag_body.h"

#include <nlohmann/json.hpp>

#include "protocol/input_error.h"
#include "protocol/text.h"

namespace convwatch::server {

bool read_flag_body(const std::string& body, const std::string& name) {
  const auto json = nlohmann::json::parse(body, nullptr, false);
  if (!json.is_object()) throw InputError("body: must be a JSON object such as {\"" + name + "\": true}");
  for (const auto& [key, value] : json.items()) {
    if (key != name) throw InputError(excerpt(key) + ": cannot be changed; only " + name + " can");
  }
  if (!json.contains(name) || !json[name].is_boolean()) throw InputError(name + ": must be true or false");
  return json[name].get<bool>();
}

}  // namespace convwatch::server
