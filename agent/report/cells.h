#pragma once

#include <string>

#include "agent/client/answers.h"
#include "protocol/counted.h"

// The words for single values, shared by all reports.
namespace convwatch::agent {

// "layer1.0.conv2 wgrad", or the key of a problem that has no layer name.
std::string problem_label(const std::string& problem, const std::string& layer);

// "102 GemmWrwUniversal"
std::string solver_label(const Solver& solver);

// "2.1e-06"; empty where none was measured.
std::string error_label(const std::optional<NumericalError>& error);

// The time of a result that is ok, otherwise its status.
std::string outcome_label(const ResultSummary& result);

// "+2.0%", or "10.0x" from twofold on.
std::string change_label(double ratio);

// "1.03x"
std::string ratio_label(double ratio);

// "Baseline: build 20260909; 68 of 69 results compared."
std::string baseline_label(const Baseline& baseline);

}  // namespace convwatch::agent
