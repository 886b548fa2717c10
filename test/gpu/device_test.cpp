// The GPU device against the host's arithmetic. Exits with 77, a skip, where there is no GPU.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <set>
#include <thread>
#include <vector>

#include "agent/worker/device/gpu/handles.h"
#include "agent/worker/device/gpu/kernels/block.h"
#include "agent/worker/ops/conv/gpu/gpu_reference.h"
#include "protocol/statistics.h"
#include "test/gpu/random_problem.h"

namespace convwatch::agent::gpu {
namespace {

Device* device = nullptr;
ConvReference* reference = nullptr;

// A convolution on the device, whose output the host has computed from the definition.
class Solved {
 public:
  explicit Solved(const ConvProblem& problem) : problem_(problem), g_(geometry_of(problem)) {
    const std::array shapes{g_.x, g_.w, g_.y};
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      const Fill fill{.format = g_.format, .seed = i, .sparse = g_.format == Format::int8, .density = 0.05F};
      host_[i].resize(shapes[i].elements() * element_bytes(problem.dtype));
      for (std::int64_t j = 0; j < shapes[i].elements(); ++j)
        store(host_[i].data(), g_.format, j, fill.value(j));
      buffers_[i] = device->allocate(host_[i].size());
      device->fill_random(buffers_[i].get(), shapes[i].elements(), fill);
    }
    for (std::int64_t i = 0; i < elements(); ++i) {
      reference_.push_back(reference_element(g_, host_[0].data(), host_[1].data(), host_[2].data(), i));
      set(i, static_cast<float>(reference_.back()));
    }
  }

  std::int64_t elements() const { return g_.output().elements(); }
  void set(std::int64_t index, float value) { store(output().data(), g_.format, index, value); }
  void spoil(std::int64_t index) { set(index, reference_[index] > 0 ? -100 : 100); }
  void unwrite(std::int64_t index) {
    const std::int64_t bytes = element_bytes(problem_.dtype);
    std::fill_n(output().begin() + index * bytes, bytes, std::byte{prefill_byte(g_.format)});
  }

  // The device must find what the host finds, to fp64 rounding.
  Tally expect_same_tally(CheckMethod method, const std::vector<std::int64_t>& samples = {}) {
    const CheckRequest request{method, {.term_rms = 0.3F, .relative = 0.01F, .absolute = 1e-6F}, samples};
    copy(static_cast<Stream>(device->stream()), buffers_[output_number()].get(), output().data(),
         output().size());
    const Tally got =
        reference->check(g_, {buffers_[0].get(), buffers_[1].get(), buffers_[2].get()}, request);
    const Tally want = tally_on_host(request);
    const auto counts = [](const Tally& t) {
      return std::array{t.scanned, t.compared, t.bad, t.non_finite, t.unwritten, t.bad_rank};
    };
    EXPECT_EQ(counts(got), counts(want));
    EXPECT_NEAR(got.reference_squares, want.reference_squares, 1e-11 * want.reference_squares);
    EXPECT_NEAR(got.products, want.products, 1e-11 * (want.reference_squares + want.error_squares));
    EXPECT_NEAR(got.error_squares, want.error_squares, 1e-5 * want.error_squares + 1e-24);
    EXPECT_NEAR(got.worst, want.worst, 1e-5 * want.worst + 1e-11);
    return got;
  }

 private:
  std::size_t output_number() const { return g_.pass == Pass::dgrad ? 0 : g_.pass == Pass::wgrad ? 1 : 2; }
  std::vector<std::byte>& output() { return host_[output_number()]; }

  Tally tally_on_host(const CheckRequest& request) {
    Tally tally{};
    for (std::int64_t i = 0; i < elements(); ++i) {
      const float value = load_output(output().data(), g_.format, i);
      tally.scan(i, value);
      if (request.method == CheckMethod::sampled && !std::ranges::binary_search(request.samples, i)) continue;
      const double base = request.tolerance.base(g_.depth(g_.output().place(i).at));
      tally.compare(i, value, reference_[i], request.tolerance, base);
    }
    return tally;
  }

  ConvProblem problem_;
  Geometry g_;
  std::array<std::vector<std::byte>, 3> host_;
  std::array<Buffer, 3> buffers_;
  std::vector<double> reference_;
};

void expect_checks_agree(const ConvProblem& problem) {
  SCOPED_TRACE(to_key(problem));
  Solved solved(problem);
  EXPECT_EQ(solved.expect_same_tally(CheckMethod::full).bad, 0);

  const std::int64_t last = solved.elements() - 1;
  if (last < 8) return;
  solved.spoil(last / 2);
  solved.unwrite(last);
  const Tally full = solved.expect_same_tally(CheckMethod::full);
  EXPECT_EQ(full.bad, 2);
  EXPECT_EQ(full.first_bad(), last / 2);
  const Tally sampled = solved.expect_same_tally(CheckMethod::sampled, {0, last / 3, last / 2, last - 1});
  EXPECT_EQ(sampled.bad, 1);
  EXPECT_EQ(sampled.unwritten, 1);
}

TEST(GpuCheck, AgreesWithTheHostOnRandomProblems) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 400 && !HasFailure(); ++i)
    expect_checks_agree(random_problem(random, 2e6, i % 2 == 0 ? 8 : 150));
}

TEST(GpuCheck, AgreesWithTheHostOnSplitsAndOnMoreTilesThanBlocks) {
  for (const char* key : {"conv-wgrad-fp32-nchw-n16-c5-i40x41-k70-f3x3-p1x1-s1x1-d1x1-g1",
                          "conv-wgrad-bf16-nhwc-n32-c6-i50x50-k6-f3x3-p1x1-s2x2-d1x1-g6",
                          "conv-fwd-fp16-nhwc-n2-c1000-i9x9-k65-f3x3-p1x1-s1x1-d1x1-g1",
                          "conv-dgrad-fp32-nchw-n2-c4-i9x9-k1400-f3x3-p1x1-s2x2-d1x1-g2",
                          "conv-fwd-fp16-nhwc-n1-c2-i250x250-k33-f1x1-p0x0-s1x1-d1x1-g1",
                          "conv-dgrad-fp32-nchw-n1-c3-i500x500-k2-f3x3-p1x1-s1x1-d1x1-g1"}) {
    expect_checks_agree(parse_conv_key(key));
  }
}

TEST(GpuMemory, RunningOutIsAnAnswerAndNotAPoison) {
  try {
    device->allocate(std::size_t{1} << 46);
    ADD_FAILURE() << "64 TiB were allocated";
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.status(), Status::out_of_memory);
  }
  EXPECT_TRUE(device->healthy());
}

TEST(GpuDigest, SeesEveryByteAndItsPlace) {
  constexpr std::size_t kBytes = 5'000'003;
  const Buffer buffer = device->allocate(kBytes + 1);
  const auto with_mark_at = [&](std::size_t place) {
    device->fill_bytes(buffer.get(), kBytes + 1, 0);
    device->fill_bytes(buffer.get() + place, 1, 1);
    return device->digest(buffer.get(), kBytes).value();
  };
  std::set<std::size_t> digests;
  for (const std::size_t place : {0UL, 1UL, 8UL, 4'000'000UL, kBytes - 2, kBytes - 1, kBytes})
    EXPECT_TRUE(digests.insert(with_mark_at(place)).second) << place;
  EXPECT_TRUE(digests.contains(with_mark_at(8)));
}

TEST(GpuCapture, TellsTheLaunchesAndRunsNone) {
  const Buffer buffer = device->allocate(4096);
  device->fill_bytes(buffer.get(), 4096, 0);
  const auto before = device->digest(buffer.get(), 4096);
  const Kernels launches = device->capture([&] {
    device->fill_bytes(buffer.get(), 4096, 1);
    device->fill_random(buffer.get(), 1024, Fill{});
  });
  ASSERT_EQ(launches.size(), 2U);
  EXPECT_EQ(launches[0].name, "memset");
  EXPECT_EQ(launches[1].name, "cw_fill");
  EXPECT_EQ(launches[1].block, (Kernel::Shape{kBlockThreads, 1, 1}));
  EXPECT_GT(launches[1].registers, 0);
  EXPECT_EQ(device->digest(buffer.get(), 4096), before);
}

class GpuTimer : public testing::Test {
 protected:
  static constexpr double kExpectedMs = 0.1;
  void launch() const { device->fill_random(buffer_.get(), 1024, Fill{}); }
  Buffer buffer_ = device->allocate(4096);
};

TEST_F(GpuTimer, LeavesOutTheHostsGaps) {
  constexpr auto kGap = std::chrono::microseconds(300);
  const auto dawdle = [&] {
    std::this_thread::sleep_for(kGap);
    launch();
  };
  // With no estimate there is no gate, which shows that the gaps are there to be seen.
  const double ungated_ms = median(device->time(dawdle, 5, 0));
  EXPECT_LT(median(device->time(dawdle, 5, kExpectedMs)), ungated_ms / 4);
}

TEST_F(GpuTimer, SurvivesALibraryThatWaitsForTheStream) {
  const auto waiting = [&] {
    launch();
    std::byte first{};
    device->read(&first, buffer_.get(), 1);
  };
  EXPECT_EQ(device->time(waiting, 100, kExpectedMs).size(), 100);
}

TEST_F(GpuTimer, SurvivesALaunchThatThrows) {
  EXPECT_THROW(device->time([] { throw Failure(Status::error, "no"); }, 3, kExpectedMs), Failure);
  EXPECT_TRUE(device->healthy());
}

TEST_F(GpuTimer, WithoutAnEstimateASampleIsOneLaunch) {
  int launches = 0;
  device->time([&] { ++launches; }, 3, 0);
  EXPECT_EQ(launches, 3);
}

}  // namespace
}  // namespace convwatch::agent::gpu

int main(int argc, char** argv) {
  using namespace convwatch::agent;
  testing::InitGoogleTest(&argc, argv);
  try {
    const auto opened = open_gpu_device({});
    const auto reference = make_gpu_conv_reference(*opened);
    gpu::device = opened.get();
    gpu::reference = reference.get();
    return RUN_ALL_TESTS();
  } catch (const CannotRun& error) {
    std::cout << "Skipped: " << error.what() << '\n';
    return 77;
  }
}
