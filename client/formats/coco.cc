#include <map>
#include <nlohmann/json.hpp>

#include "client/formats/format.h"
#include "client/formats/text.h"
#include "system/status.h"

namespace yolo::client {
namespace {

using Json = nlohmann::ordered_json;

class Coco final : public DetectFormat {
 public:
  explicit Coco(image::CocoIds ids) : ids_(std::move(ids)) {}

  void Recall(const std::string& image, bool written) override {
    if (const auto id = ids_.Image(image); id.ok()) owners_.emplace(*id, image);
    opened_ |= written;
  }

  absl::StatusOr<std::string> Answered(const std::string& image,
                                       const v1::DetectResponse& reply) override {
    ASSIGN_OR_RETURN(const image::CocoIds::ImageId id, ids_.Image(image));
    const Json image_id = std::visit([](const auto& value) { return Json(value); }, id);
    // Two images under one id would be scored as one.
    if (const auto [owner, fresh] = owners_.emplace(id, image); !fresh) {
      return Invalid("its image_id, ", JsonLine(image_id), ", is already that of ", owner->second,
                     ". Rename one, or give the ids with --annotations.");
    }
    std::string text;
    for (const v1::Detection& detection : reply.detections()) {
      ASSIGN_OR_RETURN(const int64_t category_id, ids_.Category(detection.class_id()));
      const v1::Box& box = detection.box();
      text += (opened_ || !text.empty() ? ",\n" : "[\n") +
              JsonLine({{"image_id", image_id},
                        {"category_id", category_id},
                        {"bbox", {box.x(), box.y(), box.width(), box.height()}},
                        {"score", detection.score()}});
    }
    opened_ |= !text.empty();
    return text;
  }

  std::string End() override { return opened_ ? "\n]\n" : "[]\n"; }

 private:
  image::CocoIds ids_;
  std::map<image::CocoIds::ImageId, std::string> owners_;
  bool opened_ = false;
};

}  // namespace

std::unique_ptr<DetectFormat> CocoFormat(image::CocoIds ids) {
  return std::make_unique<Coco>(std::move(ids));
}

}  // namespace yolo::client
