#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "protocol/ops/facts.h"
#include "protocol/text.h"
#include "server/detect/observation.h"
#include "server/detect/present.h"
#include "server/explain/phrases.h"
#include "server/explain/sentences.h"
#include "server/explain/wrong_outputs.h"

namespace convwatch::server {
namespace {

// Builds "SUBJECT PREDICATE in BUILD[, COST][; CLAUSE]...".
class IncidentSentence {
 public:
  IncidentSentence(const IncidentFacts& facts, const Explanation& explanation)
      : facts_(facts),
        explanation_(explanation),
        contrast_(explanation.contrast),
        layers_(facts.affected),
        worst_(facts.affected.front()),
        single_(facts.affected.size() == 1),
        broad_(worst_.finding.kind == FindingKind::broad_slowdown),
        evolved_(
            std::ranges::any_of(layers_, [](const auto& layer) { return layer.finding.now.has_value(); })),
        build_("build " + phrase::name(facts.first_bad.build.label)) {}

  std::string text() const {
    return main_clause() + cost() + machine() + card() + kernels() + traits() + disturbance() + control() +
           outcome() + ".";
  }

 private:
  const char* number(const char* one, const char* many) const { return single_ ? one : many; }

  // "wgrad layers".
  std::string plural() const {
    if (contrast_.direction) return fmt::format("{} layers", name_of(*contrast_.direction));
    return operation_of(worst_.problem) == kBenchOperation ? "benchmarks" : "layers";
  }

  std::string count(const char* all) const {
    if (single_) return phrase::layer(worst_.layer, worst_.problem);
    const bool whole = layers_.size() > 2 && contrast_.whole_direction();
    return fmt::format("{}{} {}", whole ? all : "", std::ssize(layers_) + facts_.left_out, plural());
  }

  std::string subject() const { return count("All "); }
  std::string object() const { return count("all "); }

  // "solver 102 (GemmWrwUniversal)" or "solvers 101 and 102"; empty where none is known.
  std::string solvers(Snapshot Finding::*side) const {
    std::set<std::string> ids;
    for (const AffectedLayer& layer : layers_) ids.insert(phrase::name((layer.finding.*side).solver.id));
    if (ids.contains("")) return "";
    if (ids.size() == 1) return "solver " + phrase::solver((worst_.finding.*side).solver);
    return "solvers " + phrase::list(std::vector(ids.begin(), ids.end()));
  }

  bool solvers_kept() const {
    return std::ranges::all_of(layers_, [](const AffectedLayer& layer) {
      return layer.finding.before.solver.id == layer.finding.after.solver.id;
    });
  }

  // Whether some layers went to a solver that others left, which two lists of solvers would not convey.
  bool solvers_swapped() const {
    std::set<std::string_view> left;
    for (const AffectedLayer& layer : layers_) left.insert(layer.finding.before.solver.id);
    return std::ranges::any_of(
        layers_, [&](const auto& layer) { return left.contains(layer.finding.after.solver.id); });
  }

  std::string with_solver() const {
    const std::string before = solvers(&Finding::before);
    const std::string after = solvers(&Finding::after);
    if (after.empty()) return "";
    if (before.empty() || solvers_kept()) return " with " + after;
    return fmt::format(" with {} in place of {}", after, before);
  }

  // "7.7x slower", or "6.1x to 504x slower" where the layers differ.
  std::string slower() const {
    const auto [least, most] =
        std::ranges::minmax_element(layers_, {}, [](const auto& layer) { return layer.finding.ratio; });
    const double low = least->finding.ratio.value_or(1);
    const double high = most->finding.ratio.value_or(1);
    if (phrase::factor(low) == phrase::factor(high)) return phrase::factor(high) + " slower";
    if (high < 1.03 * low) return "about " + phrase::factor(std::sqrt(low * high)) + " slower";
    // "1.4x to 7.7x" reads better than "40% to 7.7x".
    const bool mixed = phrase::factor(low).ends_with('%') && phrase::factor(high).ends_with('x');
    return fmt::format("{} to {} slower", mixed ? fmt::format("{:.1f}x", low) : phrase::factor(low),
                       phrase::factor(high));
  }

  std::string times() const { return single_ ? " (" + phrase::times(worst_.finding) + ")" : ""; }

  std::string broad_slowdown() const {
    const std::string suite = phrase::name(worst_.layer);
    const std::string steps = single_ ? "The training step of " + suite
                                      : fmt::format("The training steps of {} and {}", suite,
                                                    phrase::counted(layers_.size() - 1, "other suite"));
    if (evolved_ || worst_.finding.onset == Onset::creep) return fmt::format("{} {}", steps, slower_since());
    return fmt::format("{} became {}{} in {}", steps, slower(), times(), build_);
  }

  std::string slower_since() const {
    return fmt::format("{} been slower since {}, and {} now {}{}", number("has", "have"), build_,
                       number("is", "are"), slower(), times());
  }

  std::string slowdown() const {
    if (explanation_.common_shift) {
      return fmt::format("{} {} {} {} about {} slower {} {} with unchanged solvers",
                         facts_.unaffected.empty() ? "All" : "Nearly all",
                         layers_.size() + facts_.unaffected.size(), plural(),
                         worst_.finding.onset == Onset::creep ? "have crept to" : "became",
                         phrase::factor(*explanation_.common_shift),
                         worst_.finding.onset == Onset::creep ? "since" : "in", build_);
    }
    if (worst_.finding.onset == Onset::creep) {
      return fmt::format("{} {} crept to {}{} since {}", subject(), number("has", "have"), slower(), times(),
                         build_);
    }
    if (evolved_) return fmt::format("{} {}{}", subject(), slower_since(), with_solver());
    std::string solver = solvers(&Finding::after);
    if (!solver.empty() && solvers_kept()) {
      const bool retuned = !explanation_.solver_transitions.empty();
      solver = fmt::format(" with {} {}", retuned ? "other tuning of" : "unchanged", solver);
    } else {
      solver = with_solver();
    }
    return fmt::format("{} became {}{} in {}{}", subject(), slower(), times(), build_, solver);
  }

  // Garbage and holes also move the best-fit scale, and are better described as what they are.
  bool is_scaled(const Diagnosis& diagnosis) const {
    if (!diagnosis.scale || !diagnosis.boundary.empty() || diagnosis.unwritten > 0) return false;
    const double error = worst_.finding.after.error.value_or(NumericalError{}).value;
    return std::abs(*diagnosis.scale) >= 0.05 && std::abs(*diagnosis.scale - 1) >= std::max(0.02, error / 3);
  }

  // How the worst output is wrong.
  std::string symptom() const {
    std::vector<std::string> parts;
    const std::optional<WrongOutputs> outputs = wrong_outputs(layers_);
    if (const auto& diagnosis = worst_.diagnosis) {
      if (!outputs && is_scaled(*diagnosis))
        parts.push_back(fmt::format("the output is scaled by {:.2f}", *diagnosis->scale));
      if (!diagnosis->boundary.empty())
        parts.push_back("the errors begin where a tensor crosses " + phrase::name(diagnosis->boundary));
      if (diagnosis->unwritten > 0) {
        parts.push_back(fmt::format("{} {} unwritten", diagnosis->unwritten,
                                    diagnosis->unwritten == 1 ? "element is" : "elements are"));
      }
      if (diagnosis->guard_bytes > 0) parts.emplace_back("the kernel writes outside its output");
    }
    if (const auto& error = worst_.finding.after.error;
        parts.empty() && error && !(outputs && outputs->has_scale)) {
      parts.push_back(std::isfinite(error->value) ? "the error is " + phrase::error(*error)
                                                  : "the output holds NaN or infinity");
    }
    const std::string how = parts.empty() ? "" : where() + phrase::list(parts);
    if (!outputs) return how.empty() ? "" : ": " + how;
    const std::string rest = outputs->of_all_layers ? how : phrase::list(parts);
    return fmt::format(": {}{}{}{}", outputs->of_all_layers ? "" : where(), outputs->clause,
                       rest.empty() ? "" : ", and ", rest);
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
    if (evolved_) {
      return fmt::format("{} {} given {}{} since {}{}{}{}", subject(), number("has", "have"),
                         number("a wrong result", "wrong results"), all_wrong ? "" : " or lost accuracy",
                         build_, with_solver().empty() ? "" : ", now", with_solver(), symptom());
    }
    return fmt::format("{} gave {}{} in {}{}{}", subject(), number("a wrong result", "wrong results"),
                       all_wrong ? "" : " or lost accuracy", build_, with_solver(), symptom());
  }

  std::string failure() const {
    const auto status = worst_.finding.after.status;
    const bool alike =
        std::ranges::all_of(layers_, [&](const auto& layer) { return layer.finding.after.status == status; });
    const std::string how = phrase::failure(alike && status ? *status : Status::error);
    if (evolved_) {
      return fmt::format("{} {} failed since {}, and of late {}{}", subject(), number("has", "have"), build_,
                         how, with_solver());
    }
    return fmt::format("{} {} in {}{}", subject(), how, build_, with_solver());
  }

  // The faster a wrong solver is, the sooner it will be picked.
  std::string wrong_candidate() const {
    std::string solver = solvers(&Finding::after);
    if (solver.empty()) solver = "a solver";
    const bool several = solver.starts_with("solvers");
    solver.front() = static_cast<char>(std::toupper(solver.front()));
    const auto faster = std::ranges::count_if(layers_, [](const AffectedLayer& layer) {
      return layer.finding.after.time_ms && layer.finding.after.time_ms < layer.finding.before.time_ms;
    });
    std::string risk;
    if (faster > 0)
      risk = single_ ? ", and is faster than the pick"
                     : fmt::format(", and faster than the pick for {}", faster);
    return fmt::format("{} {} wrong results for {} in {} but {} not picked yet{}", solver,
                       several ? "give" : "gives", object(), build_, several ? "are" : "is", risk);
  }

  std::string main_clause() const {
    const std::string before = solvers(&Finding::before);
    const std::string after = solvers(&Finding::after);
    switch (facts_.cause) {
      case Cause::solver_change:
        if (evolved_) return fmt::format("{} {}{}", subject(), slower_since(), with_solver());
        return fmt::format(
            "{} {} in {} and became {}{}", subject(),
            solvers_swapped() ? "changed solver" : fmt::format("left {} for {}", before, after), build_,
            slower(), times());
      case Cause::correction:
        return fmt::format("{} became correct again in {}{}, but {} {} than when last correct{}", subject(),
                           build_, with_solver(), number("is", "are"), slower(), times());
      case Cause::numerics:
        return numerics();
      case Cause::failure:
        return failure();
      case Cause::missing:
        return fmt::format("{} went missing in {}", subject(), build_);
      case Cause::slow_pick:
        return fmt::format(
            "The pick for {} {} {} than the best correct solver {} {}{}", object(),
            evolved_ || !worst_.finding.last_good ? "is" : "became", slower(), evolved_ ? "since" : "in",
            build_, before.empty() || after.empty() ? "" : fmt::format(" ({} instead of {})", after, before));
      case Cause::wrong_candidate:
        return wrong_candidate();
      default:
        return broad_ ? broad_slowdown() : slowdown();
    }
  }

  std::string cost() const {
    const SuiteCost& top = facts_.suites.front();
    if (top.cost_ms <= 0) return "";
    const auto others =
        std::ranges::count_if(facts_.suites, [](const SuiteCost& s) { return s.cost_ms > 0; }) - 1;
    std::string text = fmt::format(", costing {} per step", format_ms(top.cost_ms));
    if (others > 0) {
      text += " of " + phrase::name(top.suite);
      if (!broad_) text += fmt::format(" (the most of {} suites)", others + 1);
    }
    if (broad_) return text + "; most layers lost a little";
    const double share = std::min(1.0, cost_ms(worst_.finding, worst_.count) / top.cost_ms);
    if (single_ || share < 0.6) return text;
    return text + fmt::format(", {} of it ({:.0f}%) in {}", share >= 0.9 ? "nearly all" : "most",
                              std::floor(100 * share),
                              phrase::name(worst_.layer.empty() ? worst_.problem : worst_.layer));
  }

  // The library's own version and path change every night.
  std::string machine() const {
    if (!explanation_.common_shift && !broad_) return "";
    if (!broad_ && explanation_.is_decided()) return "";
    std::vector<std::string> changed;
    for (const EnvironmentChange& change : explanation_.environment_changes) {
      if (change.name.starts_with("library")) continue;
      changed.push_back(change.before && change.after && change.name != "device_id"
                            ? fmt::format("{} went from {} to {}", phrase::name(change.name),
                                          phrase::name(*change.before), phrase::name(*change.after))
                            : phrase::name(change.name) + " changed");
    }
    if (broad_) return changed.empty() ? "" : ", and " + phrase::list(changed);
    return "; a shift this uniform points at the machine" +
           (changed.empty() ? "" : ", where " + phrase::list(changed));
  }

  bool is_proven() const { return explanation_.is_decided() && !explanation_.control->clears(); }

  // Problems are spread over a node's cards by a hash, so many do not meet on one by chance.
  std::string card() const {
    constexpr double kChance = 0.02;
    const auto ids = facts_.first_bad.environment.find("device_id");
    if (facts_.card.empty() || ids == facts_.first_bad.environment.end()) return "";
    const auto cards = 1 + std::ranges::count(ids->second, ' ');
    if (std::pow(cards, 1 - std::ssize(layers_)) > kChance) return "";
    if (is_proven()) return "";
    return fmt::format("; they ran on card {}, one of {}, which points at that card",
                       phrase::name(facts_.card), cards);
  }

  std::string kernels() const { return kernel_clause(explanation_.kernels, broad_ || !single_); }

  std::string traits() const {
    if (contrast_.whole_direction()) return single_ ? "" : "; the other directions are unaffected";
    if (contrast_.traits.empty()) return "";
    std::string peers = fmt::format("{} {}", contrast_.peers, plural());
    if (contrast_.peers == 1) peers = plural().substr(0, plural().size() - 1);
    return fmt::format("; unlike the {}, {} has {}",
                       contrast_.peers_kept_solver ? peers + " that kept the solver" : "other " + peers,
                       number("it", "each"), phrase::list(contrast_.traits));
  }

  std::string control() const { return explanation_.control ? explanation_.control->clause : ""; }

  std::string disturbance() const {
    if (is_proven()) return "";
    if (is_shared(facts_.conditions)) return "; other processes were using the device";
    return facts_.conditions.contains("throttling") ? "; the device was throttled" : "";
  }

  std::string outcome() const {
    const bool confirmed = std::ranges::any_of(
        layers_, [](const auto& layer) { return layer.finding.confirmed_at.has_value(); });
    if (facts_.fixed_in.empty()) {
      const std::string recovered = facts_.recovered == 0
                                        ? ""
                                        : fmt::format("; {} more {} recovered", facts_.recovered,
                                                      facts_.recovered == 1 ? "has" : "have");
      return confirmed ? recovered : recovered + "; suspected until another run confirms it";
    }
    if (!confirmed) return explanation_.is_decided() ? "" : "; later runs did not confirm it";
    double price = 0;
    for (const AffectedLayer& layer : layers_) {
      if (layer.time_once_correct && layer.finding.after.time_ms) {
        price = std::max(price, *layer.time_once_correct / *layer.finding.after.time_ms);
      }
    }
    std::string fixed = (facts_.fixed_in == facts_.first_bad.build.label ? "; gone in a later run of build "
                                                                         : "; fixed in build ") +
                        phrase::name(facts_.fixed_in);
    if (price <= 1) return fixed;
    return fmt::format("{}, which is {}{} slower because it is correct", fixed, number("", "up to "),
                       phrase::factor(price));
  }

  const IncidentFacts& facts_;
  const Explanation& explanation_;
  const Contrast& contrast_;
  const std::vector<AffectedLayer>& layers_;
  const AffectedLayer& worst_;
  bool single_;
  bool broad_;
  bool evolved_;  // some layer is not as it was in the first bad build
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
