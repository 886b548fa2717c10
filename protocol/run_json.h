#pragma once

#include <string>

#include "protocol/run.h"

namespace convwatch {

// Parses and validates a run document. Throws InputError, or LimitError, whose message begins with the
// field: "results[3].time_ms[0]: must be above 0". Move the text in: it may be hundreds of megabytes, and
// 64 bytes of spare capacity save a copy.
Run parse_run(std::string json);

// The same for one element of `results`.
Result parse_result(std::string json);

// One result a line. Equal runs give equal text, and parse_run gives an equal run back.
std::string to_json(const Run& run);

// Appends one element of `results`.
void append_json(std::string& out, const Result& result);

}  // namespace convwatch
