#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "protocol/problem.h"
#include "protocol/text.h"
#include "server/analysis/phrases.h"
#include "server/analysis/sentences.h"

namespace convwatch::server {
namespace {

// Builds "SUBJECT PREDICATE in BUILD[, COST][; CLAUSE]...".
class IncidentSentence {
 public:
  IncidentSentence(const IncidentFacts& facts, const Explanation& explanation)
      : facts_(facts),
        explanation_(explanation),
        layers_(facts.affected),
        worst_(facts.affected.front()),
        single_(facts.affected.size() == 1),
        build_("build " + phrase::name(facts.first_bad.build.label)) {}

  std::string text() const { return main_clause() + cost() + machine() + traits() + outcome() + "."; }

 private:
  const char* number(const char* one, const char* many) const { return single_ ? one : many; }

  std::string subject() const {
    if (single_) return phrase::layer(worst_.layer, worst_.problem);
    std::set<std::string_view> directions;
    for (const AffectedLayer& layer : layers_) {
      const auto convolution = parse_problem_key(layer.problem);
      directions.insert(convolution ? name_of(convolution->direction) : "");
    }
    if (directions.size() > 1) return fmt::format("{} layers", layers_.size());
    if (directions.begin()->empty()) return fmt::format("{} benchmarks", layers_.size());
    return fmt::format("{} {} layers", layers_.size(), *directions.begin());
  }

  // "solver 102 (GemmWrwUniversal)" or "solvers 101 and 102"; empty where none is known.
  std::string solvers(Snapshot Finding::*side) const {
    std::set<std::string> ids;
    for (const AffectedLayer& layer : layers_) ids.insert(phrase::name((layer.finding.*side).solver.id));
    if (ids.contains("")) return "";
    if (ids.size() == 1) return "solver " + phrase::solver((worst_.finding.*side).solver);
    return "solvers " + phrase::list(std::vector(ids.begin(), ids.end()));
  }

  std::string with_solver() const {
    const std::string before = solvers(&Finding::before);
    const std::string after = solvers(&Finding::after);
    if (after.empty()) return "";
    if (before.empty() || before == after) return " with " + after;
    return fmt::format(" with {} in place of {}", after, before);
  }

  // "7.7x slower", or "up to 7.7x slower" where the layers differ.
  std::string slower() const {
    const auto [least, most] =
        std::ranges::minmax(layers_, {}, [](const auto& layer) { return layer.finding.ratio; });
    const std::string factor = phrase::factor(most.finding.ratio.value_or(1));
    return fmt::format("{}{} slower",
                       factor == phrase::factor(least.finding.ratio.value_or(1)) ? "" : "up to ", factor);
  }

  std::string slowdown() const {
    if (explanation_.common_shift) {
      return fmt::format("{} layer became about {} slower in {}",
                         facts_.unaffected.empty() ? "Every" : "Nearly every",
                         phrase::factor(*explanation_.common_shift), build_);
    }
    if (worst_.finding.onset == Onset::creep) {
      return fmt::format("{} {} crept to {} since {}", subject(), number("has", "have"), slower(), build_);
    }
    std::string solver = solvers(&Finding::after);
    if (!solver.empty() && solver == solvers(&Finding::before)) {
      const bool retuned = !explanation_.solver_transitions.empty();
      solver = fmt::format(" with {} {}", retuned ? "other tuning of" : "unchanged", solver);
    } else {
      solver = with_solver();
    }
    return fmt::format("{} became {} in {}{}", subject(), slower(), build_, solver);
  }

  // How the worst output is wrong.
  std::string symptom() const {
    std::vector<std::string> parts;
    if (const auto& diagnosis = worst_.diagnosis) {
      if (diagnosis->scale && std::abs(*diagnosis->scale - 1) >= 0.02) {
        parts.push_back(fmt::format("the output is scaled by {:.2f}", *diagnosis->scale));
      }
      if (!diagnosis->boundary.empty())
        parts.push_back("the first bad element lies at " + phrase::name(diagnosis->boundary));
      if (diagnosis->unwritten > 0)
        parts.push_back(fmt::format("{} elements are unwritten", diagnosis->unwritten));
      if (diagnosis->guard_bytes > 0) parts.emplace_back("it writes outside the output");
    }
    if (parts.empty() && worst_.finding.after.error)
      parts.push_back("the error is " + phrase::error(*worst_.finding.after.error));
    return parts.empty() ? "" : ": " + where() + phrase::list(parts);
  }

  std::string where() const {
    return single_ ? "" : "in " + phrase::layer(worst_.layer, worst_.problem) + " ";
  }

  std::string numerics() const {
    const Finding& finding = worst_.finding;
    if (finding.kind == FindingKind::accuracy_loss) {
      return fmt::format("{} still {} but lost accuracy in {}{}: {}the error grew from {} to {}", subject(),
                         number("passes", "pass"), build_, with_solver(), where(),
                         phrase::error(finding.before.error.value_or(NumericalError{})),
                         phrase::error(finding.after.error.value_or(NumericalError{})));
    }
    const bool all_wrong = layers_.back().finding.kind == FindingKind::wrong_result;
    return fmt::format("{} gave {}{} in {}{}{}", subject(), number("a wrong result", "wrong results"),
                       all_wrong ? "" : " or lost accuracy", build_, with_solver(), symptom());
  }

  std::string failure() const {
    const auto status = worst_.finding.after.status;
    const bool alike =
        std::ranges::all_of(layers_, [&](const auto& layer) { return layer.finding.after.status == status; });
    return fmt::format("{} {} in {}{}", subject(), phrase::failure(alike && status ? *status : Status::error),
                       build_, with_solver());
  }

  std::string main_clause() const {
    const std::string before = solvers(&Finding::before);
    const std::string after = solvers(&Finding::after);
    switch (facts_.cause) {
      case Cause::solver_change:
        return fmt::format("{} left {} for {} in {} and became {}", subject(), before, after, build_,
                           slower());
      case Cause::correction:
        return fmt::format("{} became correct again in {}{}, but {} than when last correct", subject(),
                           build_, with_solver(), slower());
      case Cause::numerics:
        return numerics();
      case Cause::failure:
        return failure();
      case Cause::missing:
        return fmt::format("{} went missing in {}", subject(), build_);
      case Cause::slow_pick:
        return fmt::format(
            "The pick for {} became {} than the best correct solver in {}{}", subject(), slower(), build_,
            before.empty() || after.empty() ? "" : fmt::format(" ({} instead of {})", after, before));
      case Cause::wrong_candidate:
        return fmt::format("{} could pick {} in {}, which would give wrong results", subject(),
                           after.empty() ? "a solver" : after, build_);
      default:
        return slowdown();
    }
  }

  std::string cost() const {
    if (explanation_.cost_ms <= 0) return "";
    std::string text = fmt::format(", costing {} per step", format_ms(explanation_.cost_ms));
    const double share = cost_ms(worst_.finding, worst_.count) / explanation_.cost_ms;
    if (single_ || share < 0.6) return text;
    return text + fmt::format(", {} of it ({:.0f}%) in {}", share >= 0.9 ? "nearly all" : "most",
                              std::floor(100 * share),
                              phrase::name(worst_.layer.empty() ? worst_.problem : worst_.layer));
  }

  std::string machine() const {
    if (!explanation_.common_shift) return "";
    std::vector<std::string> changed;
    changed.reserve(explanation_.environment_changes.size());
    for (const EnvironmentChange& change : explanation_.environment_changes)
      changed.push_back(phrase::name(change.name));
    return ", which points at the machine" +
           (changed.empty() ? "" : " (" + phrase::list(changed) + " changed)");
  }

  std::string traits() const {
    if (explanation_.traits.empty()) return "";
    const bool all = explanation_.contrasted == facts_.unaffected.size();
    const std::string others = explanation_.contrasted == 1 ? "one" : std::to_string(explanation_.contrasted);
    return fmt::format("; unlike the {}, {} has {}",
                       all ? "other " + others : others + " that kept the solver", number("it", "each"),
                       phrase::list(explanation_.traits));
  }

  std::string outcome() const {
    const bool confirmed = std::ranges::any_of(
        layers_, [](const auto& layer) { return layer.finding.confirmed_at.has_value(); });
    if (facts_.fixed_in.empty()) return confirmed ? "" : "; suspected until another run confirms it";
    if (!confirmed) return "; later runs did not confirm it";
    double price = 0;
    for (const AffectedLayer& layer : layers_) {
      if (layer.time_once_correct && layer.finding.after.time_ms) {
        price = std::max(price, *layer.time_once_correct / *layer.finding.after.time_ms);
      }
    }
    const std::string fixed = "; fixed in build " + phrase::name(facts_.fixed_in);
    if (price <= 1) return fixed;
    return fmt::format("{}, which is {}{} slower because it is correct", fixed, number("", "up to "),
                       phrase::factor(price));
  }

  const IncidentFacts& facts_;
  const Explanation& explanation_;
  const std::vector<AffectedLayer>& layers_;
  const AffectedLayer& worst_;
  bool single_;
  std::string build_;
};

}  // namespace

std::string incident_sentence(const IncidentFacts& facts, const Explanation& explanation) {
  return IncidentSentence(facts, explanation).text();
}

std::string with_other_targets(std::string sentence, std::span<const OtherTarget> others) {
  std::vector<std::string> passing;
  std::vector<std::string> affected;
  for (const OtherTarget& other : others)
    (other.affected ? affected : passing).push_back(phrase::name(other.name));
  if (sentence.ends_with('.')) sentence.pop_back();
  if (!passing.empty()) sentence += "; the same problem passes on " + phrase::list(passing);
  if (!affected.empty()) sentence += "; it is also seen on " + phrase::list(affected);
  return sentence + ".";
}

}  // namespace convwatch::server
