#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Finds layers by the words that the dashboard shows for them. Its own filters follow the same rules, in
// dashboards/web/src/model/filter.ts: ASCII case is ignored, × is x and → is ->, and a number is found only
// whole, so that 102 is not in n1024.
namespace convwatch::server {

// In the form that the functions below take.
std::vector<std::string> filter_words(std::string_view query);

// The words that are not in the text.
std::vector<std::string> words_not_in(std::span<const std::string> words, std::string_view text);

// The words that are in none of a layer's names, its problem's label and its key. A bare size such as 1x1
// is not looked for in the key, where nearly every stride and dilation would match it.
std::vector<std::string> words_not_in_layer(std::span<const std::string> words, std::string_view names,
                                            std::string_view problem);

}  // namespace convwatch::server
