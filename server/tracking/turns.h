#pragma once

#include <functional>
#include <stop_token>
#include <vector>

#include "server/detect/id.h"

// Long work on targets, done so that requests get at them meanwhile.
namespace convwatch::server {

// One short transaction on a target. False if another would be of no use now. It may throw Busy.
using Turn = std::function<bool(Id target)>;

// Gives a turn to each target that `owed` names, again and again until none was of use.
void in_turns(const std::stop_token& stop, const std::function<std::vector<Id>()>& owed, const Turn& turn);

// As much as a request can wait for.
void for_a_moment(const std::vector<Id>& targets, const Turn& turn);

}  // namespace convwatch::server
