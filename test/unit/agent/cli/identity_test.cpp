#include "agent/cli/identity.h"

#include <gtest/gtest.h>

namespace convwatch::agent {
namespace {

TEST(Identity, DefaultTargetNamesModelLibraryAndSelection) {
  EXPECT_EQ(default_target("AMD Instinct MI355X", Backend::miopen, Selection::heuristic),
            "mi355x.miopen.heuristic");
  EXPECT_EQ(default_target("NVIDIA H100 80GB HBM3", Backend::cudnn, Selection::find),
            "h100-80gb-hbm3.cudnn.find");
  EXPECT_EQ(default_target("Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz", Backend::onednn, Selection::heuristic),
            "xeon-gold-6338.onednn.heuristic");
}

TEST(Identity, LabelFallsBackToCommitThenDate) {
  const auto label = [](const Identity& identity) {
    convwatch::Run run;
    name_run(run, identity);
    return run.build.label;
  };
  const Timestamp date = parse_timestamp("2026-09-10T02:00:00.25Z", "date");
  EXPECT_EQ(label({.build = "rc1", .build_date = date, .commit = "545bfd3"}), "rc1");
  EXPECT_EQ(label({.build_date = date, .commit = "545bfd3"}), "545bfd3");
  EXPECT_EQ(label({.build_date = date}), "2026-09-10T02:00:00Z");
}

TEST(Identity, ReproducingCommandIsSafeToPaste) {
  EXPECT_EQ(
      reproduce_command("KEY", {Backend::miopen, "/opt/my libs/$x.so"}, {.solver = "Conv<2-3>", .seed = 7}),
      "convwatch-agent run KEY --backend miopen --library '/opt/my libs/$x.so' --solver 'Conv<2-3>' --seed "
      "7");
}

}  // namespace
}  // namespace convwatch::agent
