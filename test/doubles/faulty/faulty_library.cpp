#include "test/doubles/faulty/faulty_library.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <optional>
#include <ranges>
#include <span>
#include <thread>
#include <utility>

#include "agent/worker/library/ahead/planned_ahead.h"
#include "agent/worker/ops/conv/tensors.h"
#include "agent/worker/verify/check.h"
#include "test/doubles/faulty/products.h"
#include "test/doubles/faulty/rnn_solver.h"

namespace convwatch::test {
namespace {

using namespace agent;

enum class Fault {
  healthy,
  // Wrong numbers
  padding_adds_data,
  drops_terms,
  one_wrong_element,
  unwritten_tile,
  writes_past_end,
  writes_past_workspace,
  stale_workspace,
  bf16_partial_sums,
  tf32_products,
  wraps_offsets,
  drops_ninth_channel,
  spoils_inputs,
  clears_input,
  races,
  races_later,
  reads_past_end,
  scales,
  shifts_one_element,
  drops_one_term,
  // Bad manners
  crashes,
  exits,
  hangs,
  sticky,
  noisy,
  slow,
  greedy,
  inapplicable,
  only_1x1,
};

constexpr auto names_of(Fault) {
  return std::array{"healthy",
                    "padding_adds_data",
                    "drops_terms",
                    "one_wrong_element",
                    "unwritten_tile",
                    "writes_past_end",
                    "writes_past_workspace",
                    "stale_workspace",
                    "bf16_partial_sums",
                    "tf32_products",
                    "wraps_offsets",
                    "drops_ninth_channel",
                    "spoils_inputs",
                    "clears_input",
                    "races",
                    "races_later",
                    "reads_past_end",
                    "scales",
                    "shifts_one_element",
                    "drops_one_term",
                    "crashes",
                    "exits",
                    "hangs",
                    "sticky",
                    "noisy",
                    "slow",
                    "greedy",
                    "inapplicable",
                    "only_1x1"};
}

constexpr double kSplits = 64;
constexpr std::int64_t kSpoiltElement = 1234;

// Once set, every solver of this process fails, as after an illegal address on a GPU.
bool context_poisoned = false;

// Leaves the worker's id where the test can wait for it.
[[noreturn]] void hang() {
  if (const char* path = std::getenv("FAULTY_HANG_FILE")) std::ofstream(path) << getpid() << '\n';
  while (true) pause();
}

void misbehave(Fault fault) {
  if (fault == Fault::sticky) context_poisoned = true;
  if (context_poisoned) throw std::runtime_error("an illegal memory access was encountered");
  if (fault == Fault::hangs) hang();
  if (fault == Fault::exits) _exit(0);
  if (fault == Fault::slow) std::this_thread::sleep_for(std::chrono::milliseconds(400));
  if (fault == Fault::noisy) {
    for (int line = 0; line < 5000; ++line) std::printf("{\"status\": \"crashed\"} \xff line %d\n", line);
  }
  if (fault == Fault::crashes) {
    std::printf("tile size is \xff\n");
    std::fprintf(stderr, "assertion failed: tile < 64\n");
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::abort();
  }
}

// With FAULTY_COMPILER, solvers compile. It says how that goes, and FAULTY_LOG gets who did what.
std::string_view compiler() {
  const char* manner = std::getenv("FAULTY_COMPILER");
  return manner != nullptr ? manner : "";
}

void log_step(const std::string& step) {
  if (const char* path = std::getenv("FAULTY_LOG"))
    std::ofstream(path, std::ios::app) << step + " " + std::to_string(getpid()) + "\n";
}

void await_steps(const std::string& step, int count) {
  for (int seen = 0; seen < count; usleep(1000)) {
    std::ifstream log(std::getenv("FAULTY_LOG"));
    seen = static_cast<int>(std::count(std::istream_iterator<std::string>(log), {}, step));
  }
}

// Accumulates in fp32, in the workspace.
class FaultyPlan : public Plan {
 public:
  FaultyPlan(const ConvProblem& problem, Fault fault, std::optional<double> size)
      : problem_(problem), fault_(fault), size_(size), format_(format_of(problem.dtype)) {
    const Direction direction = problem.direction;
    outputs_ = direction == Direction::fwd     ? problem.y_elements()
               : direction == Direction::dgrad ? problem.x_elements()
                                               : problem.w_elements();
  }

  std::size_t workspace_bytes() const override {
    return fault_ == Fault::greedy ? std::size_t{1} << 50 : outputs_ * sizeof(float);
  }

  std::string save() const override {
    if (compiler() == "crashes") misbehave(Fault::crashes);
    return compiler() == "garbles" ? "garbled" : std::string("plan\0", 5) + std::to_string(outputs_);
  }

  void launch(const Operands& operands, void* workspace) override {
    const ConvTensors tensors = conv_tensors(operands);
    misbehave(fault_);
    auto* sums = static_cast<float*>(workspace);
    if (fault_ != Fault::stale_workspace) std::fill_n(sums, outputs_, 0);
    if (fault_ == Fault::one_wrong_element && outputs_ > kSpoiltElement) sums[kSpoiltElement] = 1;
    if (fault_ == Fault::writes_past_workspace) sums[outputs_] = 0;
    const Direction direction = problem_.direction;
    // As when a kernel that adds to its output is given the wrong buffer to clear.
    if (fault_ == Fault::clears_input && direction == Direction::dgrad)
      std::memset(tensors.y, 0, problem_.y_elements() * element_bytes(problem_.dtype));
    accumulate(tensors, sums);
    if (fault_ == Fault::scales) {
      for (float& sum : std::span(sums, outputs_)) sum *= static_cast<float>(1 + size_.value());
    }
    if (fault_ == Fault::shifts_one_element) sums[outputs_ / 2] += static_cast<float>(size_.value());
    if (fault_ == Fault::reads_past_end) sums[0] += load(tensors.w, format_, problem_.w_elements());
    ++launches_;

    void* output = direction == Direction::fwd     ? tensors.y
                   : direction == Direction::dgrad ? tensors.x
                                                   : tensors.w;
    for (std::int64_t i = 0; i < outputs_; ++i) {
      if (fault_ != Fault::unwritten_tile || i / 64 != 3) store(output, format_, i, sums[i]);
    }
    if (fault_ == Fault::writes_past_end) store(output, format_, outputs_, 0);
    if (fault_ == Fault::spoils_inputs)
      store(direction == Direction::fwd ? tensors.x : tensors.y, format_, 0, NAN);
  }

 private:
  void accumulate(const ConvTensors& tensors, float* sums) const {
    const double splits = fault_ == Fault::bf16_partial_sums ? size_.value_or(kSplits) : kSplits;
    const std::int64_t split_length =
        std::max<std::int64_t>(std::llround(problem_.flops() / 2 / splits) / outputs_, 1);
    std::vector<std::int64_t> terms(outputs_);
    std::vector<float> partial(outputs_);
    const auto add_partial = [&](std::int64_t i) {
      const auto rounded = [](float value) { return from_bf16(to_bf16(value)); };
      const float part = std::exchange(partial[i], 0);
      sums[i] = fault_ == Fault::bf16_partial_sums ? rounded(sums[i] + rounded(part)) : sums[i] + part;
    };
    for_each_product(problem_, [&](const Product& product) {
      if (product.in_padding_row && fault_ != Fault::padding_adds_data) return;
      const auto [i, value] = multiply(tensors, product);
      if (!drops(i, terms[i])) partial[i] += value;
      if (++terms[i] % split_length == 0) add_partial(i);
    });
    for (std::int64_t i = 0; i < outputs_; ++i) add_partial(i);
  }

  // The output element that a product belongs to, and its value.
  std::pair<std::int64_t, float> multiply(const ConvTensors& tensors, const Product& p) const {
    const auto get = [&](const void* tensor, std::int64_t offset) {
      const float value = load(tensor, format_, fault_ == Fault::wraps_offsets ? offset & 0xffff : offset);
      return fault_ == Fault::tf32_products ? float_of(round_bits(bits_of(value), 13)) : value;
    };
    if (problem_.direction == Direction::fwd) return {p.y, get(tensors.x, p.x) * get(tensors.w, p.w)};
    if (problem_.direction == Direction::dgrad) return {p.x, get(tensors.y, p.y) * get(tensors.w, p.w)};
    return {p.w, get(tensors.x, p.x) * get(tensors.y, p.y)};
  }

  bool drops(std::int64_t output, std::int64_t term) const {
    if (fault_ == Fault::drops_terms) return term % 10 < 3;
    if (fault_ == Fault::drops_one_term) return term == 0;
    if (fault_ == Fault::races_later) return launches_ > 0 && output / 64 == 3 && term % 2 == 0;
    if (fault_ == Fault::races) return launches_ == 0 && output / 64 == 3 && term % 2 == 0;
    return fault_ == Fault::drops_ninth_channel && term % (problem_.c / problem_.groups) == 8;
  }

  ConvProblem problem_;
  Fault fault_;
  std::optional<double> size_;
  Format format_;
  std::int64_t outputs_;
  int launches_ = 0;
};

class FaultySolvers : public Solvers {
 public:
  explicit FaultySolvers(const ConvProblem& problem) : problem_(problem) {}

  std::vector<Solver> ranked(const Operands& /*operands*/) override {
    const char* names = std::getenv("FAULTY_SOLVERS");
    std::vector<Solver> solvers;
    for (const auto name : std::views::split(std::string_view(names != nullptr ? names : "healthy"), ',')) {
      solvers.push_back({.id = std::string(name.begin(), name.end())});
    }
    return solvers;
  }

  std::vector<Solver> all(const Operands& operands) override { return ranked(operands); }

  bool compiles(const Solver& /*solver*/) const override { return !compiler().empty(); }

  std::unique_ptr<Plan> plan(const Solver& solver) override {
    if (compiler() == "straggles" && problem_.k == 1) await_steps("capture", 4);
    if (compiles(solver)) log_step("compile");
    return make_plan(solver);
  }

  std::unique_ptr<Plan> restore(const Solver& solver, const std::string& saved) override {
    std::unique_ptr<Plan> plan = make_plan(solver);
    if (saved == "garbled" || saved != plan->save()) throw Failure(Status::unsupported, "not this plan");
    log_step("restore");
    return plan;
  }

 private:
  std::unique_ptr<Plan> make_plan(const Solver& solver) const {
    const std::size_t colon = solver.id.find(':');
    const auto fault = parse_enum<Fault>(solver.id.substr(0, colon), "FAULTY_SOLVERS");
    std::optional<double> size;
    if (colon != std::string::npos) size = std::stod(solver.id.substr(colon + 1));
    if (fault == Fault::inapplicable || (fault == Fault::only_1x1 && problem_.filter != Extent{1, 1, 1})) {
      throw Failure(Status::unsupported, "not for this shape");
    }
    return std::make_unique<FaultyPlan>(problem_, fault, size);
  }

  ConvProblem problem_;
};

class FaultyLibrary : public Library {
 public:
  StringMap environment() const override { return {{"library", "faulty"}, {"library_version", "1"}}; }

  std::vector<Compilation> plan_ahead(const Lookahead& ahead) override {
    if (const char* path = std::getenv("FAULTY_AHEAD_CRASH_FILE")) {
      std::ofstream(path) << "crashed\n";
      misbehave(Fault::crashes);
    }
    return planned_.plan(
        ahead, [](std::string_view key, int /*thread*/) { return open(key); }, [] {});
  }

  void restore_ahead(const Compilation& compiled, const std::string& saved) override {
    planned_.restore(compiled, saved);
  }

  std::unique_ptr<Solvers> solvers(std::string_view key) override {
    std::unique_ptr<Solvers> ready = planned_.take(key);
    return ready ? std::move(ready) : open(key);
  }

 private:
  static std::unique_ptr<Solvers> open(std::string_view key) {
    if (operation_of(key) == "rnn") return rnn_solvers(key);
    return std::make_unique<FaultySolvers>(parse_conv_key(key));
  }

  PlannedAhead planned_;
};

}  // namespace

std::unique_ptr<Library> load_faulty(Device& /*device*/, const Setup& /*setup*/) {
  return std::make_unique<FaultyLibrary>();
}

}  // namespace convwatch::test
