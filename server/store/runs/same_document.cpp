#include "server/store/runs/same_document.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "server/store/admin/target_names.h"
#include "server/store/runs/result_reader.h"

namespace convwatch::server {
namespace {

constexpr std::int32_t kPage = 10'000;

bool same_json(const std::string& left, const std::string& right) {
  if (left == right) return true;
  const auto parsed = nlohmann::json::parse(left, nullptr, false);
  return !parsed.is_discarded() && parsed == nlohmann::json::parse(right, nullptr, false);
}

// The parts that are JSON text take the stored spelling where they mean the same.
void respell(UnknownFields& fields, const UnknownFields& stored) {
  if (fields == stored) return;
  const auto same_field = [](const auto& a, const auto& b) {
    return a.first == b.first && same_json(a.second, b.second);
  };
  UnknownFields sorted = stored;
  std::ranges::stable_sort(sorted, {}, &UnknownFields::value_type::first);
  std::ranges::stable_sort(fields, {}, &UnknownFields::value_type::first);
  if (std::ranges::equal(fields, sorted, same_field)) fields = stored;
}

void respell(Solver& solver, const Solver& stored) {
  if (solver.config.starts_with('{') && same_json(solver.config, stored.config))
    solver.config = stored.config;
}

bool same_result(Result& result, const Result& stored) {
  respell(result.unknown, stored.unknown);
  respell(result.solver, stored.solver);
  for (std::size_t i = 0; i < std::min(result.candidates.size(), stored.candidates.size()); ++i) {
    respell(result.candidates[i].solver, stored.candidates[i].solver);
  }
  return result == stored;
}

}  // namespace

bool same_document(db::Connection& db, const RunRecord& stored, Run submitted) {
  std::vector<Result> results = std::exchange(submitted.results, {});
  const Run header = read_run_header(db, stored);
  if (submitted.target != header.target && was_named(db, stored.target_id, submitted.target))
    submitted.target = header.target;
  respell(submitted.unknown, header.unknown);
  if (submitted != header || std::ssize(results) != stored.result_count) return false;
  for (std::int32_t first = 0; first < stored.result_count; first += kPage) {
    auto result = results.begin() + first;
    for (const Result& kept : read_results(db, stored.id, first, kPage)) {
      if (!same_result(*result++, kept)) return false;
    }
  }
  return true;
}

}  // namespace convwatch::server
