// Pins every bit from an image file to its boxes. These values may change only together with
// kArithmeticVersion, or with the golden files, which a released format never does.
#include "absl/strings/str_cat.h"
#include "device/cpu/engine.h"
#include "image/prepare.h"
#include "model/file/model_file.h"
#include "model/reference.h"
#include "system/files.h"
#include "system/sha256.h"
#include "tests/testing.h"

namespace yolo::device::cpu {
namespace {

struct Golden {
  const char* model;
  const char* frame;
  const char* layers;
  const char* boxes;
};

constexpr Golden kGoldens[] = {
    {"models/digits/digits.yolo", "2429b43bf68fc513", "71f6f0fa06fac40d", "33a30e5f10952f9a"},
    {"tests/model/golden/format1-int8.yolo", "31f0b33c9384f766", "0de48fa9d9ef4b66",
     "56a9b3d99fa72b69"},
    {"tests/model/golden/format1-int12.yolo", "31f0b33c9384f766", "ab572aa0ac5296f2",
     "30d803eff4ec9da9"},
    {"tests/model/golden/format1-int16.yolo", "31f0b33c9384f766", "c3b4d3775ff77f0b",
     "1fb60f50c9e5adc5"},
    {"tests/model/golden/format1-region.yolo", "8d894041d86b3f72", "2f86d853ae627ad9",
     "abc3e827c55c0efa"},
    {"tests/model/golden/format1-yolov5.yolo", "ea68e6c05232e261", "ef263982a643093c",
     "5ae108f9030a763a"},
    {"tests/model/golden/format1-yolox.yolo", "d5107b0a7fa2d97c", "2527e8f0e551ab58",
     "758261c17a0cd0dd"},
    {"tests/model/golden/format1-yolov10.yolo", "ea68e6c05232e261", "569dd1a599c266d4",
     "137a4c9f9f4426af"},
    {"tests/model/golden/format1-classifier.yolo", "b7f8f6c095aeba5a", "7051323ba7d688b5",
     "a8d229b21b869804"},
};

std::string Hash(std::span<const model::Codes> layers) {
  std::string text;
  for (const model::Codes& layer : layers) {
    for (const int32_t code : layer.values) absl::StrAppend(&text, code, " ");
  }
  return Sha256(text).substr(0, 16);
}

std::string Hash(const std::vector<hls::Detection>& detections) {
  std::string text;
  for (const auto& [box, score, class_id] : detections) {
    absl::StrAppend(&text, class_id, " ", score, " ", box.left, " ", box.top, " ", box.right, " ",
                    box.bottom, "\n");
  }
  return Sha256(text).substr(0, 16);
}

TEST(GoldenTest, EveryEngineGivesThePinnedBitsFromFileToBoxes) {
  const auto jpeg = ReadFile(testing::SourceDir() / "models/digits/sample.jpg", 1 << 20);
  ASSERT_OK(jpeg);
  for (const Golden& golden : kGoldens) {
    SCOPED_TRACE(golden.model);
    const auto stored = model::ReadPlan(testing::SourceDir() / golden.model);
    ASSERT_OK(stored);
    EXPECT_OK(model::ReadGraph(testing::SourceDir() / golden.model));
    const model::Plan& plan = stored->plan;
    const auto frame = image::Prepare(*jpeg, plan.network.input);
    ASSERT_OK(frame);
    Job job{*frame, {.min_score = 328, .max_overlap = 29491, .max_detections = 100}};

    const std::vector<model::Codes> layers = RunReference(plan, job.frame);
    const std::vector<hls::Detection> boxes = DetectReference(plan, layers, job.frame, job.options);
    EXPECT_GE(boxes.size(), plan.network.head.classifies() ? 2 : 6);
    EXPECT_EQ(Hash(std::span(layers).first(1)), golden.frame);
    EXPECT_EQ(Hash(layers), golden.layers);
    EXPECT_EQ(Hash(boxes), golden.boxes);

    for (const Isa isa : SupportedIsas()) {
      WorkerPool pool(2);
      const auto engine = Engine::Create(plan, isa, pool);
      ASSERT_OK(engine);
      pool.Run([&] {
        (*engine)->RunNetwork(job.frame, [&](int i) {
          EXPECT_TRUE((*engine)->Output(i) == layers[i]) << IsaName(isa);
        });
        (*engine)->Run(job);
      });
      EXPECT_EQ(job.detections, boxes) << IsaName(isa);
    }
  }
}

}  // namespace
}  // namespace yolo::device::cpu
