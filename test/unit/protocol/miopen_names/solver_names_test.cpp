#include "protocol/miopen_names/solver_names.h"

#include <gtest/gtest.h>

namespace convwatch::agent::miopen {
namespace {

TEST(SolverNames, EveryRowIsFoundByIdAndByName) {
  ASSERT_GE(known_solvers().size(), 154U);
  for (const KnownSolver& solver : known_solvers()) {
    EXPECT_EQ(find_solver(solver.id), &solver) << solver.name;
    EXPECT_EQ(find_solver(solver.name), &solver) << solver.name;
  }
}

TEST(SolverNames, AgreeWithMiopensLogs) {
  EXPECT_EQ(solver_with_id(102), (Solver{"102", "GemmWrwUniversal"}));
  EXPECT_EQ(solver_with_name("ConvAsmImplicitGemmGTCDynamicWrwXdlopsNHWC").id, "110");
  EXPECT_EQ(parse_solver_id("ConvWinoFuryRxS<2-3>"), 139U);
}

TEST(SolverNames, RenamedSolversAnswerToBothNames) {
  EXPECT_EQ(parse_solver_id("ConvOclDirectFwd11x11"), 8U);
  EXPECT_EQ(parse_solver_id("ConvHipDirectFwd11x11"), 8U);
  EXPECT_EQ(solver_with_name("ConvHipBwdWrW53"), (Solver{"24", "ConvHipBwdWrW53"}));
}

TEST(SolverNames, UnknownSolversStayDistinct) {
  EXPECT_EQ(solver_with_id(900), (Solver{"900", ""}));
  EXPECT_EQ(solver_with_name("ConvNew"), (Solver{"ConvNew", "ConvNew"}));
  EXPECT_EQ(parse_solver_id("900"), 900U);
}

TEST(SolverNames, OtherTextIsNoId) {
  for (const char* text : {"", "0", "-1", "11x", " 11", "ConvNew", "99999999999999999999"}) {
    EXPECT_FALSE(parse_solver_id(text)) << text;
  }
}

}  // namespace
}  // namespace convwatch::agent::miopen
