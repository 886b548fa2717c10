#pragma once

#include <initializer_list>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace convwatch::server {

// A small request body: one JSON object. Each call throws an InputError that names the field.
class JsonBody {
 public:
  // Refuses other fields than these: a misspelt one would silently decide something else.
  JsonBody(const std::string& body, std::initializer_list<std::string_view> fields);
  ~JsonBody();

  // Nothing where the field is absent or null.
  std::optional<std::string> text(const std::string& field, std::size_t max_bytes) const;
  std::optional<double> number(const std::string& field, double least, double most) const;

  std::vector<std::string> texts(const std::string& field) const;  // empty where it is absent, but not null
  bool has(const std::string& field) const;
  bool flag(const std::string& field) const;  // which is required

 private:
  const nlohmann::json* find(const std::string& field) const;

  std::unique_ptr<nlohmann::json> json_;
};

}  // namespace convwatch::server
