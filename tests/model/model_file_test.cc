#include "model/file/model_file.h"

#include <cmath>
#include <random>

#include "absl/strings/str_replace.h"
#include "model/file/messages.h"
#include "model/reference.h"
#include "system/files.h"
#include "tests/testing.h"

namespace yolo::model {
namespace {

using ::yolo::testing::FailsWith;
using ::yolo::testing::Put;

class ModelFileTest : public ::testing::Test {
 protected:
  const std::filesystem::path golden_ =
      testing::SourceDir() / "tests/model/golden/format1-int8.yolo";
  const std::filesystem::path path_ = testing::FreshDir() / "a.yolo";
  const std::string bytes_ = ReadFile(golden_, 1 << 20).value();
  Plan plan_ = ReadPlan(golden_).value().plan;
};

TEST_F(ModelFileTest, GivesBackWhatWasWritten) {
  plan_.network.labels[0] = "\"犬\"";
  const Graph graph{plan_.network, ReadGraph(golden_).value().layers};
  const auto digest = WriteModelFile(path_, plan_, graph);
  ASSERT_OK(digest);
  EXPECT_EQ(ReadPlan(path_).value().plan, plan_);
  EXPECT_EQ(ReadGraph(path_).value(), graph);
  EXPECT_EQ(ReadPlan(path_).value().digest, *digest);
  EXPECT_NE(ReadPlan(golden_).value().digest, *digest);
}

TEST_F(ModelFileTest, RefusesAFlippedBitAnywhere) {
  for (size_t at = 0; at < bytes_.size(); ++at) {
    std::string damaged = bytes_;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << (at % 8)));
    ASSERT_THAT(ReadPlan(Put(path_, damaged)), FailsWith("a.yolo: ")) << at;
  }
}

TEST_F(ModelFileTest, RefusesAnyOtherLength) {
  for (size_t size = 8; size < bytes_.size(); size += 37) {
    ASSERT_THAT(ReadPlan(Put(path_, bytes_.substr(0, size))), FailsWith("damaged"));
  }
  EXPECT_THAT(ReadPlan(Put(path_, bytes_ + "\n")), FailsWith("but its header says"));
  EXPECT_THAT(ReadPlan(Put(path_, "")), FailsWith("not a .yolo file"));
}

TEST_F(ModelFileTest, NamesTheFeaturesThatItLacks) {
  EXPECT_THAT(ParsePlan(absl::StrReplaceAll(Serialize(plan_), {{"depthwise", "teleports"}})),
              FailsWith("it needs teleports"));
}

TEST_F(ModelFileTest, RefusesAPlanWhoseSumsCouldOverflow) {
  int64_t largest_sum = 0;
  for (int i = 0; i < 27; ++i) largest_sum += 255 * std::abs(plan_.layers[1].weights[i]);
  plan_.layers[1].requantizers[0].bias = INT32_MAX - largest_sum;
  EXPECT_OK(ParsePlan(Serialize(plan_)));
  ++plan_.layers[1].requantizers[0].bias;
  EXPECT_THAT(ParsePlan(Serialize(plan_)), FailsWith("layer conv0: a sum could overflow 32 bits"));
}

TEST_F(ModelFileTest, RefusesFloatWeightsThatAreNotFinite) {
  for (const auto numbers : {&FloatLayer::weights, &FloatLayer::biases}) {
    Graph graph = ReadGraph(golden_).value();
    (graph.layers[1].*numbers).back() = numbers == &FloatLayer::weights ? NAN : INFINITY;
    EXPECT_THAT(ParseGraph(Serialize(graph), graph.network), FailsWith("conv0 is not finite"));
  }
}

// The checksum only catches accidents, so whatever gets past the parser must also be safe to run.
TEST_F(ModelFileTest, AnyMutationOfAPlanIsRefusedOrRuns) {
  const std::string clean = Serialize(plan_);
  std::mt19937 bits(1);
  int ran = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string bytes = clean;
    bytes[bits() % bytes.size()] = static_cast<char>(bits() % 2 != 0 ? bits() : bits() % 4);
    const auto plan = ParsePlan(bytes);
    if (!plan.ok()) continue;
    const image::FrameFormat& input = plan->network.input;
    const image::Frame frame{image::Pixels(4 * input.width * input.height, 99),
                             {9, 0, input.width},
                             {9, 0, input.height}};
    EXPECT_LE(
        DetectReference(*plan, RunReference(*plan, frame), frame, {.max_detections = 5}).size(), 5);
    ++ran;
  }
  EXPECT_THAT(ran, ::testing::AllOf(::testing::Gt(100), ::testing::Lt(1400)));
}

}  // namespace
}  // namespace yolo::model
