// The Verilated core against the reference engine, under a memory that checks AXI's rules.
#include "device/compiler/estimate.h"
#include "device/virtual/rtl/rtl_core.h"
#include "model/file/model_file.h"
#include "tests/device/card_check.h"

namespace yolo::device {
namespace {

using ::yolo::testing::PlanSize;
using ::yolo::testing::RandomPlan;

class RtlTest : public ::testing::TestWithParam<std::tuple<const char*, Precision>> {
 protected:
  // One core runs them all, so that anything one leaves behind would show in the next.
  void ExpectRight(int plans, const PlanSize& size, int largest_batch) {
    const auto [name, precision] = GetParam();
    const core::Board& board = *core::FindBoard(name);
    RtlCore core(board, plans);
    int fitted = 0;
    for (int seed = 0; seed < plans && !HasFailure(); ++seed) {
      core.bus().faults.stall_chance = std::array{0.0, 0.02, 0.3}[seed % 3];
      fitted += testing::ExpectSameAsReference(RandomPlan(seed, precision, size), board, core, seed,
                                               1 + seed % largest_batch);
    }
    EXPECT_GE(fitted, plans * 3 / 4);
  }
};

TEST_P(RtlTest, MatchesTheReferenceOnSmallNetworks) {
  ExpectRight(24, {.longest_side = 16, .most_channels = 28}, 2);
}
TEST_P(RtlTest, MatchesTheReferenceWhereImagesAreTiled) {
  ExpectRight(3, {.longest_side = 100, .most_channels = 12, .layers = 3}, 1);
}
TEST_P(RtlTest, MatchesTheReferenceWhereWeightsOutgrowTheBuffer) {
  const core::CoreShape& core = core::FindBoard(std::get<0>(GetParam()))->core;
  const int channels =
      core.weight_rows / 45 * core.WordChannels(std::get<1>(GetParam()) != Precision::kInt8);
  ExpectRight(core.lanes < 8 ? 6 : 1,
              {.longest_side = 4,
               .most_channels = channels,
               .layers = 3,
               .family = testing::Family::kLongFilters},
              2);
}

TEST_P(RtlTest, MatchesTheReferenceWithMoreImagesThanLanes) {
  const auto [name, precision] = GetParam();
  const core::Board& board = *core::FindBoard(name);
  RtlCore core(board);
  for (int seed = 0; seed < 6; ++seed) {
    const model::Plan plan = RandomPlan(seed, precision, {.longest_side = 4, .most_channels = 20});
    EXPECT_TRUE(testing::ExpectSameAsReference(plan, board, core, seed, board.core.lanes + 2));
  }
}

INSTANTIATE_TEST_SUITE_P(All, RtlTest,
                         ::testing::Values(std::tuple("zynq7020", Precision::kInt8),
                                           std::tuple("zynq7020", Precision::kInt12),
                                           std::tuple("zynq7020", Precision::kInt16),
                                           std::tuple("kv260", Precision::kInt8),
                                           std::tuple("kv260", Precision::kInt16),
                                           std::tuple("zcu104", Precision::kInt8),
                                           std::tuple("zcu104", Precision::kInt16)),
                         [](const auto& test) {
                           return std::get<0>(test.param) +
                                  ("_" + model::PrecisionName(std::get<1>(test.param)));
                         });

TEST(RtlCountsTest, AddUpAndAreCloseToTheEstimate) {
  const model::Plan plan =
      model::ReadPlan(testing::SourceDir() / "models/digits/digits.yolo")->plan;
  for (const core::Board& board : core::kBoards) {
    SCOPED_TRACE(board.name);
    compiler::Program program = compiler::Compile(plan, board).value();
    const std::vector frames = {testing::RandomFrame(0, plan.network.input)};
    RtlCore core(board);
    const auto counts = LoadedProgram(plan, program, core).Run(frames, [](int) {});
    const auto steps =
        LoadedProgram(plan, program, *MakeInterpreter(board.core)).Run(frames, [](int) {});
    ASSERT_OK(counts);
    ASSERT_OK(steps);
    int64_t cycles = 0;
    int64_t explained = 0;
    for (size_t i = 0; i < plan.layers.size(); ++i) {
      const core::Report& layer = counts->by_layer[i];
      EXPECT_NEAR(layer.busy, steps->by_layer[i].busy, 1);
      EXPECT_GE(layer.busy * board.core.macs_per_cycle(),
                plan.network.Macs(plan.network.layers[i]));
      cycles += layer.cycles;
      explained += layer.busy + layer.input_stall + layer.weight_stall + layer.output_stall;
    }
    EXPECT_NEAR(cycles, counts->cycles, 400);
    // What is left is the start, and lining up the first pixels of each Compute.
    int64_t set_up = 100;
    for (int64_t i = 0; i < program.segments[0].instructions; ++i) {
      if (core::Decode<core::Begin>(program.Instruction(i)).opcode == core::kCompute)
        set_up += board.core.lanes + 2;
    }
    EXPECT_THAT(cycles - explained, ::testing::AllOf(::testing::Ge(0), ::testing::Le(set_up)));
    EXPECT_NEAR(Estimate(program, board).total, counts->cycles, 0.05 * counts->cycles);
  }
}

}  // namespace
}  // namespace yolo::device
