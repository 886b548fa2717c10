#include "workloads/input/kinds.h"

#include <algorithm>

#include "workloads/input/scan.h"

namespace convwatch::input {

bool is_find_db_record(std::string_view line) {
  const std::string_view key = line.substr(0, line.find('='));
  return key.size() < line.size() && fits(key, "9") && std::ranges::count(key, '-') >= 14 &&
         !contains(trim(key), " ");
}

bool is_run_document(std::string_view text) {
  return contains(text, R"("format")") && contains(text, R"("problem")");
}

bool is_onednn_record(std::string_view line) {
  return contains(line, "dnn_verbose,") || contains(line, "dnnl_verbose,");
}

bool is_descriptor(std::string_view word) {
  const auto begins = [&](const char* pattern) { return fits(word, pattern); };
  const auto has = [&](std::string_view key) { return fits(after(word, key).value_or(""), "9"); };
  return std::ranges::any_of(
             std::initializer_list<const char*>{"g9", "mb9", "ic9", "oc9", "id9", "ih9", "iw9"}, begins) &&
         (has("ic") || has("oc")) && (has("ih") || has("iw") || has("id"));
}

bool is_benchdnn_line(std::string_view line) {
  if (line.starts_with("--") && contains_any(line, {"--reset", "--dir=", "--batch=", "--conv", "--deconv"}))
    return true;
  if (contains(line, "benchdnn") && contains_any(line, {" --conv", " --deconv"})) return true;
  while (!line.empty()) {
    const std::string_view word = line.substr(0, line.find_first_of(" \t,"));
    if (is_descriptor(trim(word, "\"'`"))) return true;
    line.remove_prefix(std::min(line.size(), word.size() + 1));
  }
  return false;
}

}  // namespace convwatch::input
