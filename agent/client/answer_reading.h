#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "agent/client/http.h"

// How the files of this folder read the server's JSON.
namespace convwatch::agent::api {

using nlohmann::json;
using Read = std::function<void(const json&)>;

// Throws ServerError if the body is not what `read` takes it for.
void read_answer(const Http& server, const std::string& body, const Read& read);

// To the last page, or until `enough` says so.
void for_each_page(const Http& server, std::string_view path, Query query, const Read& read,
                   const std::function<bool()>& enough = {});

// Absent and null are alike: null, "" and 0.
const json* find(const json& object, const char* name);
std::string text(const json& object, const char* name);
std::size_t count_in(const json& object, const char* name);

// Of a finding's kind. One that this release does not know is.
bool is_regression(std::string_view kind);

}  // namespace convwatch::agent::api
