// The bench on an operation that is no convolution, with every role of operand, and with checks that fall
// silent.
#include "agent/worker/bench.h"

#include <gmock/gmock.h>

#include "agent/worker/device/host/host_device.h"
#include "protocol/unverified.h"

namespace convwatch::agent {
namespace {

using testing::HasSubstr;

constexpr std::int64_t kElements = 1000;

float* floats(const Operands& operands, std::string_view name) {
  return static_cast<float*>(operand_named(operands, name).data);
}

// What a test bends. Each hook runs after the healthy step.
struct Faults {
  std::function<void(const Operands&)> in_search = [](auto&) {};
  std::function<void(const Operands&)> in_launch = [](auto&) {};
  std::function<void(std::vector<OutputCheck>&)> in_check = [](auto&) {};
  bool prepares = true;
  bool many_kernels = false;
};

// twice = 2 * x, and total += x[0].
class Doubling : public Case {
 public:
  explicit Doubling(const Faults& faults) : faults_(faults) {}

  Operands operands() const override {
    return {{"x", Role::input, Format::fp32, kElements},
            {"saved", Role::scratch, Format::fp32, kElements},
            {"twice", Role::output, Format::fp32, kElements},
            {"total", Role::added_to, Format::fp32, 1}};
  }

  Fill fill(const Operand& operand, const Draw& draw) const override {
    return {.seed = draw.seed + operand.name.size()};
  }

  std::vector<OutputCheck> check(const Operands& operands, const CheckOptions& options) const override {
    const float* x = floats(operands, "x");
    const auto compare = [&](const Operand& output, auto reference) {
      OutputCheck check{output.name};
      for (std::int64_t i = 0; i < output.elements; ++i) {
        const float value = load_output(output.data, output.format, i);
        check.tally.scan(i, value);
        check.tally.compare(i, value, reference(i), {}, 1e-6);
      }
      return check;
    };
    const Operand& total = operand_named(operands, "total");
    std::vector checks{
        compare(operand_named(operands, "twice"), [&](std::int64_t i) { return 2.0 * x[i]; }),
        compare(total, [&](std::int64_t) { return fill(total, options.draw).value(0) + x[0]; })};
    faults_.in_check(checks);
    return checks;
  }

 private:
  const Faults& faults_;
};

// Its launch builds on an earlier pass, as a backward pass does.
class DoublingPlan : public Plan {
 public:
  explicit DoublingPlan(const Faults& faults) : faults_(faults) {}

  std::size_t workspace_bytes() const override { return 0; }
  bool is_many_kernels() const override { return faults_.many_kernels; }

  void prepare(const Operands& operands, void*) override {
    if (faults_.prepares) std::copy_n(floats(operands, "x"), kElements, floats(operands, "saved"));
  }

  void launch(const Operands& operands, void*) override {
    const float* saved = floats(operands, "saved");
    std::transform(saved, saved + kElements, floats(operands, "twice"), [](float x) { return 2 * x; });
    *floats(operands, "total") += saved[0];
    faults_.in_launch(operands);
  }

 private:
  const Faults& faults_;
};

class DoublingSolvers : public Solvers {
 public:
  explicit DoublingSolvers(const Faults& faults) : faults_(faults) {}

  std::vector<Solver> ranked(const Operands& operands) override {
    faults_.in_search(operands);
    return {{"only"}};
  }
  std::vector<Solver> all(const Operands& operands) override { return ranked(operands); }
  std::unique_ptr<Plan> plan(const Solver&) override { return std::make_unique<DoublingPlan>(faults_); }

 private:
  const Faults& faults_;
};

// The host, but its kernel that fills can be made to do nothing.
class FlakyDevice : public Device {
 public:
  StringMap environment() const override { return {}; }
  StringMap conditions() override { return {}; }
  void* stream() override { return nullptr; }
  bool healthy() override { return true; }
  std::size_t free_bytes() override { return host_->free_bytes(); }
  Buffer allocate(std::size_t bytes) override { return host_->allocate(bytes); }
  void fill_bytes(void* data, std::size_t bytes, std::uint8_t value) override {
    host_->fill_bytes(data, bytes, value);
  }
  void fill_random(void* data, std::int64_t elements, const Fill& fill) override {
    if (fills || elements < kElements) host_->fill_random(data, elements, fill);
  }
  void read(void* host, const void* data, std::size_t bytes) override { host_->read(host, data, bytes); }
  std::vector<double> time(const std::function<void()>& launch, int samples, double) override {
    std::vector<double> times = host_->time(launch, samples, 0);
    for (double& ms : times) ms += queued_ms;
    if (std::exchange(replayed_, false)) times.assign(times.size(), kReplayMs);
    return times;
  }
  std::function<void()> record(const std::function<void()>& launch) override {
    ++recordings;
    return [this, launch] { launch(), replayed_ = true; };
  }

  static constexpr double kReplayMs = 0.125;
  int recordings = 0;
  bool fills = true;
  double queued_ms = 0;  // that a launch runs on after the host has issued it

 private:
  std::unique_ptr<Device> host_ = open_host_device({});
  bool replayed_ = false;
};

class Benching : public testing::Test, public Library {
 protected:
  Benching() {
    platform_.operations["double"] = [this](std::string_view) { return std::make_unique<Doubling>(faults); };
  }

  StringMap environment() const override { return {}; }
  std::unique_ptr<Solvers> solvers(std::string_view) override {
    return std::make_unique<DoublingSolvers>(faults);
  }

  FlakyDevice& device() { return dynamic_cast<FlakyDevice&>(*platform_.device); }

  Result measure(const std::string& key = "double-fwd", double hopeless_ms = HUGE_VAL) {
    return bench_
        .measure({.problem = key,
                  .options = {.sample_budget = std::chrono::milliseconds(1), .hopeless_ms = hopeless_ms},
                  .solver = {"only"}})
        .result;
  }

  std::vector<double> turn() {
    return bench_.take_turn({.problem = "double-fwd", .solver = {"only"}, .samples = 3}).result.time_ms;
  }

  void expect_unverified(const char* cause) {
    const Result result = measure();
    EXPECT_TRUE(is_unverified(result));
    EXPECT_THAT(result.detail, HasSubstr(cause));
    EXPECT_EQ(result.solver.id, "only");
    EXPECT_TRUE(result.time_ms.empty());
    EXPECT_FALSE(result.error);
  }

  Faults faults;

 private:
  Platform platform_{std::make_unique<FlakyDevice>()};
  Bench bench_{platform_, *this, [](Stage) {}};
};

TEST_F(Benching, AHealthySolverPassesAgainAfterItsSamplesAddedToAnOperand) {
  for (int time = 0; time < 2; ++time) {
    const Result result = measure();
    EXPECT_EQ(result.status, Status::ok) << result.detail;
    EXPECT_EQ(result.check.value().share, 1);
    EXPECT_FALSE(result.time_ms.empty());
  }
}

TEST_F(Benching, ATurnTimesManyKernelsAsARunDoesAndRecordsEachPlanOnce) {
  faults.many_kernels = true;
  for (int plans = 1; plans <= 2; ++plans) {
    EXPECT_THAT(measure().time_ms, testing::Contains(FlakyDevice::kReplayMs));
    for (int turns = 0; turns < 2; ++turns) EXPECT_EQ(turn(), std::vector(3, FlakyDevice::kReplayMs));
    EXPECT_EQ(device().recordings, 2 * plans);
  }
}

TEST_F(Benching, AFaultInASmallOutputIsNamedAndNotDiluted) {
  faults.in_launch = [](const Operands& operands) { *floats(operands, "total") *= 0.7F; };
  const Result result = measure();
  EXPECT_EQ(result.status, Status::wrong);
  EXPECT_THAT(result.detail, testing::StartsWith("total: 1 of 1 elements"));
  EXPECT_THAT(result.detail, HasSubstr("0.70 of the reference"));
  EXPECT_NEAR(result.error.value().value, 0.3, 1e-5);
}

TEST_F(Benching, AnOutputThatGoesWrongWhileItIsTimedIsWrong) {
  int launches = 0;
  faults.in_launch = [&](const Operands& operands) {
    floats(operands, "twice")[7] += launches++ > 0 ? 1 : 0;
  };
  const Result result = measure();
  EXPECT_EQ(result.status, Status::wrong);
  EXPECT_EQ(result.diagnosis.value().first_bad_index, 7);
  EXPECT_THAT(result.detail, testing::Not(HasSubstr("total")));
}

TEST_F(Benching, AHopelessCandidateRunsOnceUnlessTheHostTookPartOfItsTime) {
  int launches = 0;
  faults.in_launch = [&](const Operands&) { ++launches; };
  const auto launches_of = [&](double queued_ms, double hopeless_ms) {
    device().queued_ms = queued_ms;
    launches = 0;
    EXPECT_EQ(measure("double-fwd", hopeless_ms).status, Status::ok);
    return launches;
  };
  EXPECT_EQ(launches_of(1e6, 10), 1);
  EXPECT_GT(launches_of(1e6, 1e7), 1);
  EXPECT_GT(launches_of(0, 0), 1);
}

TEST_F(Benching, OverwritingAnOperandThatIsAddedToIsWrong) {
  faults.in_launch = [](const Operands& operands) { *floats(operands, "total") = *floats(operands, "x"); };
  EXPECT_EQ(measure().status, Status::wrong);
}

TEST_F(Benching, ScratchKeepsNothingFromTheSolverBefore) {
  ASSERT_EQ(measure().status, Status::ok);
  faults.prepares = false;
  const Result result = measure();
  EXPECT_EQ(result.status, Status::wrong);
  EXPECT_THAT(result.detail, HasSubstr("total is wrong too"));
}

TEST_F(Benching, AnOperationWithoutAReferenceIsUnsupported) {
  try {
    measure("triple-fwd");
    ADD_FAILURE() << "it was measured";
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.status(), Status::unsupported);
  }
}

TEST_F(Benching, ACheckThatComparedNothingIsAnError) {
  faults.in_check = [](auto& checks) { checks[0].tally = {}; };
  expect_unverified("compared 0 of 1000 elements of twice");
}

TEST_F(Benching, ACheckThatMissedOneElementIsAnError) {
  faults.in_check = [](auto& checks) { --checks[0].tally.compared; };
  expect_unverified("compared 999 of 1000");
}

TEST_F(Benching, AnOutputWithoutACheckIsAnError) {
  faults.in_check = [](auto& checks) { checks.pop_back(); };
  expect_unverified("total has no check");
}

TEST_F(Benching, ASampledCheckNeedsItsSamplesAndItsScan) {
  const auto sample = [&](std::int64_t meant, std::int64_t compared, std::int64_t scanned) {
    faults.in_check = [=](auto& checks) {
      checks[0] = {"twice", CheckMethod::sampled, meant, {.scanned = scanned, .compared = compared}};
    };
  };
  sample(32, 32, kElements);
  EXPECT_EQ(measure().status, Status::ok);
  sample(32, 0, kElements);
  expect_unverified("compared 0 of 32");
  sample(0, 0, kElements);
  expect_unverified("compared 0 of 0");
  sample(32, 32, 0);
  expect_unverified("scanned 0 of 1000");
}

TEST_F(Benching, AnInfiniteReferencePassesNothing) {
  faults.in_check = [](auto& checks) {
    checks[1].tally = {};
    checks[1].tally.scan(0, 1);
    checks[1].tally.compare(0, 1, INFINITY, {.relative = 0.01F}, 0);
  };
  expect_unverified("the reference of total is not finite");
}

TEST_F(Benching, InputsThatWereNeverFilledAreAnError) {
  device().fills = false;
  expect_unverified("did not fill the inputs");
}

TEST_F(Benching, ASearchThatClearsAnInputDoesNotHideAFault) {
  faults.in_search = [](const Operands& operands) { std::fill_n(floats(operands, "x"), kElements, 0); };
  faults.in_launch = [](const Operands& operands) { floats(operands, "twice")[5] *= 2; };
  EXPECT_EQ(measure().diagnosis.value().first_bad_index, 5);
}

}  // namespace
}  // namespace convwatch::agent
