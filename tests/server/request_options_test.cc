#include <google/protobuf/text_format.h>

#include "server/rpc/image_messages.h"
#include "tests/testing.h"

namespace yolo::server {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;

constexpr int kClasses = 40;

template <typename Message = v1::DetectRequest>
absl::StatusOr<hls::Options> Read(const std::string& fields,
                                  hls::HeadKind head = hls::HeadKind::kYolo,
                                  const std::string& image = "encoded: 'x'") {
  ServedModel model{.name = "pets", .classes_by_label = {{"cat", {1}}, {"crane", {2, 35}}}};
  model.network.labels.resize(kClasses);
  model.network.head = {.kind = head, .top_k = 500};
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(image + " " + fields, &message));
  return ReadOptions(message, model);
}

std::vector<int> Classes(const std::string& fields) {
  const hls::Options options = Read(fields).value();
  std::vector<int> ids;
  for (int id = 0; id < kClasses; ++id) {
    if ((options.excluded[id / 32] >> id % 32 & 1) == 0) ids.push_back(id);
  }
  return ids;
}

std::array<int, 3> Numbers(const std::string& fields) {
  const hls::Options options = Read(fields).value();
  return {options.min_score, options.max_overlap, options.max_detections};
}

TEST(RequestOptions, UnsetDiffersFromZero) {
  EXPECT_THAT(Numbers(""), ElementsAre(16384, 29491, 100));
  EXPECT_THAT(Numbers("threshold: 0 iou: 0 max_detections: 1"), ElementsAre(0, 0, 1));
}

TEST(RequestOptions, TheThresholdRoundsUpAndTheCountStopsAtTopK) {
  // 0.2 is 13107.2 steps.
  EXPECT_THAT(Numbers("threshold: 0.2 iou: 0.2 max_detections: 2147483647"),
              ElementsAre(13108, 13107, 500));
}

TEST(RequestOptions, AYolov10HeadDropsNoBoxesUnlessAsked) {
  EXPECT_EQ(Read("", hls::HeadKind::kYolov10).value().max_overlap, 65536);
  EXPECT_EQ(Read("iou: 0.5", hls::HeadKind::kYolov10).value().max_overlap, 32768);
}

TEST(RequestOptions, ClassifyGivesFiveClassesOfAnyScoreUnlessAsked) {
  const auto read = [](const std::string& fields) {
    const auto options = Read<v1::ClassifyRequest>(fields, hls::HeadKind::kClassifier).value();
    return std::array{options.min_score, options.max_detections};
  };
  EXPECT_THAT(read(""), ElementsAre(0, 5));
  EXPECT_THAT(read("threshold: 0.5 top: 2147483647"), ElementsAre(32768, 500));
}

TEST(RequestOptions, LabelsAndIdsAddUp) {
  EXPECT_EQ(Classes("").size(), kClasses);
  EXPECT_THAT(Classes("labels: 'crane' class_ids: [39, 0, 2]"), ElementsAre(0, 2, 35, 39));
}

TEST(RequestOptions, ARefusalNamesTheField) {
  for (const std::string field :
       {"threshold: -0.1", "threshold: 25", "threshold: nan", "iou: 1.5", "iou: inf",
        "max_detections: 0", "class_ids: -1", "class_ids: 40", "labels: 'Cat'"}) {
    EXPECT_THAT(Read(field), FailsWith(field.substr(0, field.find(' ')))) << field;
  }
  EXPECT_THAT(Read("", hls::HeadKind::kYolo, ""), FailsWith("image: missing"));
  EXPECT_THAT(Read("", hls::HeadKind::kYolo, "raw { width: 1 }"), FailsWith("raw.format:"));
}

}  // namespace
}  // namespace yolo::server
