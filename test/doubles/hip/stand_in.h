#pragma once

#include <string>

void stand_in_log(const std::string& line);

// Logs a launch, and moves the card's clock.
void stand_in_run(const std::string& name, double ms);
