#include <google/protobuf/text_format.h>

#include "server/rpc/request_options.h"
#include "tests/testing.h"

namespace yolo::server {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;

constexpr int kClasses = 40;

template <typename Message = v1::DetectRequest>
absl::StatusOr<hls::Options> Read(const std::string& fields,
                                  hls::HeadKind head = hls::HeadKind::kYolo) {
  ServedModel model{.name = "pets", .classes_by_label = {{"cat", {1}}, {"crane", {2, 35}}}};
  model.network.labels.resize(kClasses);
  model.network.head = {.kind = head, .top_k = 500};
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(fields, &message));
  return ReadOptions(message, model);
}

std::vector<int> Classes(const std::string& fields) {
  const hls::Options options = Read(fields).value();
  std::vector<int> ids;
  for (int id = 0; id < kClasses; ++id) {
    if (options.class_score[id] <= hls::kOne) ids.push_back(id);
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

TEST(RequestOptions, AClassThresholdMayBeLowerOrHigherButAddsNoClass) {
  const std::string thresholds =
      "threshold: 0.5 class_thresholds: [{key: 'cat' value: 0.25}, {key: 'crane' value: 1}]";
  const hls::Options options = Read(thresholds).value();
  EXPECT_EQ(options.min_score, 16384);
  EXPECT_THAT(std::span(options.class_score).first(4), ElementsAre(32768, 16384, 65536, 32768));
  EXPECT_THAT(Classes(thresholds + " class_ids: 2"), ElementsAre(2));
}

TEST(RequestOptions, ARefusalNamesTheField) {
  for (const std::string field :
       {"threshold: -0.1", "threshold: 25", "threshold: nan", "iou: 1.5", "iou: inf",
        "max_detections: 0", "class_ids: -1", "class_ids: 40", "labels: 'Cat'",
        "class_thresholds: {key: 'dog'}", "class_thresholds: {key: 'cat' value: 2}",
        "regions: {x: 5 y: 5}", "regions: {x: nan width: 9 height: 9}",
        "regions: {x: 0.2 y: 0.1 width: 0.8 height: 0.5}"}) {
    EXPECT_THAT(Read(field), FailsWith(field.substr(0, field.find(' ')))) << field;
  }
}

}  // namespace
}  // namespace yolo::server
