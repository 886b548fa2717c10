#pragma once

#include <string>

#include "server/store/messages/delivery_store.h"

// The bodies of webhook requests. `base_url` is the server's.
namespace convwatch::server {

std::string json_message(const Delivery& delivery, const std::string& base_url);
std::string slack_message(const Delivery& delivery, const std::string& base_url);

}  // namespace convwatch::server
