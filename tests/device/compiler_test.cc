// The compiler's programs, run by the interpreter.
#include "model/file/model_file.h"
#include "tests/device/card_check.h"

namespace yolo::device::compiler {
namespace {

using ::yolo::testing::PlanSize;
using ::yolo::testing::RandomPlan;

class CompilerTest : public ::testing::TestWithParam<Precision> {
 protected:
  void ExpectRight(int plans, const PlanSize& size, int largest_batch) {
    int fitted = 0;
    for (int seed = 0; seed < plans; ++seed) {
      const core::Board& board = core::kBoards[seed % 3];
      fitted += testing::ExpectSameAsReference(RandomPlan(seed, GetParam(), size), board,
                                               *MakeInterpreter(board.core), seed,
                                               1 + seed / 3 % largest_batch);
    }
    EXPECT_GE(fitted, plans * 9 / 10);
  }
};

TEST_P(CompilerTest, MatchesTheReferenceOnSmallNetworks) {
  ExpectRight(150, {.longest_side = 24, .most_channels = 28}, 4);
}
TEST_P(CompilerTest, MatchesTheReferenceWhereImagesAreTiled) {
  ExpectRight(15, {.longest_side = 200, .most_channels = 20, .layers = 4}, 2);
}
TEST_P(CompilerTest, MatchesTheReferenceWhereWeightsOutgrowTheBuffer) {
  ExpectRight(12,
              {.longest_side = 2,
               .most_channels = 3200,
               .layers = 3,
               .family = testing::Family::kLongFilters},
              2);
}
TEST_P(CompilerTest, MatchesTheReferenceWithMoreImagesThanLanes) {
  ExpectRight(48, {.longest_side = 6, .most_channels = 20}, 16);
}

INSTANTIATE_TEST_SUITE_P(All, CompilerTest, ::testing::ValuesIn(model::kPrecisions),
                         [](const auto& test) { return model::PrecisionName(test.param); });

int64_t FilledRows(const Program& program) {
  int64_t rows = 0;
  for (int64_t i = 0; i < program.segments[0].instructions; ++i) {
    const auto fill = core::Decode<core::Fill>(program.Instruction(i));
    if (fill.opcode == core::kFill && fill.target == core::kWeights) rows += fill.rows;
  }
  return rows;
}

TEST(CompileTest, ImagesOfABatchShareEachFetchOfWeights) {
  const model::Plan plan = RandomPlan(3, Precision::kInt8,
                                      {.longest_side = 8,
                                       .most_channels = 600,
                                       .layers = 3,
                                       .family = testing::Family::kThreeByThree});
  const core::Board& board = *core::FindBoard("kv260");
  const int64_t alone = FilledRows(Compile(plan, board, 1).value());
  EXPECT_GT(alone, board.core.weight_rows);
  EXPECT_EQ(FilledRows(Compile(plan, board, 4).value()), alone);
}

TEST(CompileTest, TakesTheMostChannelsThatAPlanCanHave) {
  const model::Plan plan = RandomPlan(1, Precision::kInt16,
                                      {.longest_side = 1,
                                       .most_channels = model::kMaxChannels,
                                       .layers = 2,
                                       .family = testing::Family::kLongFilters});
  const core::Board& board = *core::FindBoard("kv260");
  EXPECT_TRUE(testing::ExpectSameAsReference(plan, board, *MakeInterpreter(board.core), 1, 1));
}

TEST(CompileTest, TheCheckOfWaitsNoticesOneThatIsTooShort) {
  const model::Plan plan =
      model::ReadPlan(testing::SourceDir() / "models/digits/digits.yolo")->plan;
  Program program = Compile(plan, core::kBoards[0]).value();
  EXPECT_EQ(testing::MissingWait(program), "");
  uint8_t* first = program.code.data();
  while (core::Decode<core::Begin>(first).opcode != core::kCompute)
    first += core::kInstructionBytes;
  auto compute = core::Decode<core::Compute>(first);
  --compute.wait_filled;
  Encode(compute, first);
  EXPECT_NE(testing::MissingWait(program), "");
}

TEST(CompileTest, ReusesMemory) {
  const model::Plan plan =
      model::ReadPlan(testing::SourceDir() / "models/digits/digits.yolo")->plan;
  const Layout layout = Compile(plan, core::kBoards[1])->layout;
  int64_t all = 0;
  for (const Plane& plane : layout.planes) all += plane.pixels() * plane.words;
  EXPECT_LT(layout.words, all * 0.8);
}

TEST(CompileTest, NamesALayerThatIsTooLarge) {
  model::Plan plan = RandomPlan(1, Precision::kInt16,
                                {.longest_side = 8,
                                 .most_channels = 90,
                                 .layers = 3,
                                 .family = testing::Family::kThreeByThree});
  plan.network.input.width = plan.network.layers[0].shape.width = 8000;
  for (size_t i = 1; i < plan.layers.size(); ++i) {
    plan.network.layers[i].pooled = false;
    plan.network.layers[i].shape = OutputShape(plan.network.layers, plan.network.layers[i]).value();
  }
  EXPECT_THAT(Compile(plan, core::kBoards[0]),
              testing::FailsWith("does not fit zynq7020: one row of it reads"));
  EXPECT_THAT(Compile(plan, core::kBoards[0], 0), testing::FailsWith("1 to 64 images"));
}

}  // namespace
}  // namespace yolo::device::compiler
