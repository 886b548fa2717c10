#pragma once

#include <span>
#include <string>
#include <string_view>

#include "server/explain/explanation.h"

namespace convwatch::server {

// Pass the finding as_it_stands().
std::string finding_sentence(const Finding& finding, std::string_view layer, std::string_view problem);

// `facts.affected` is ranked, the gravest first, and `explanation` complete but for its summary.
std::string incident_sentence(const IncidentFacts& facts, const Explanation& explanation);

// Adds to the sentence of a numerical incident where else its problems pass or fail. That is left out of the
// stored sentence, since it changes as other targets report and depends on who may see them.
std::string with_other_targets(std::string sentence, std::span<const OtherTarget> others);

}  // namespace convwatch::server
