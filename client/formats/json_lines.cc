#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "client/formats/format.h"
#include "client/formats/text.h"

namespace yolo::client {
namespace {

using Json = nlohmann::ordered_json;

Json ToJson(const v1::Detection& detection) {
  const v1::Box& box = detection.box();
  return {
      {"label", detection.label()},
      {"class_id", detection.class_id()},
      {"score", detection.score()},
      {"box", {{"x", box.x()}, {"y", box.y()}, {"width", box.width()}, {"height", box.height()}}}};
}

class JsonLines final : public Format {
 public:
  absl::StatusOr<std::string> Detected(const std::string& image,
                                       const v1::DetectResponse& reply) override {
    Json detections = Json::array();
    for (const v1::Detection& detection : reply.detections()) {
      detections.push_back(ToJson(detection));
    }
    const Json line = {{"image", image},
                       {"width", reply.image_width()},
                       {"height", reply.image_height()},
                       {"model", reply.model()},
                       {"model_digest", reply.model_digest()},
                       {"device", reply.device()},
                       {"top_k_reached", reply.top_k_reached()},
                       {"detections", std::move(detections)}};
    return JsonLine(line) + "\n";
  }

  std::string Failed(const std::string& image, const absl::Status& why) override {
    const Json line = {{"image", image},
                       {"error", absl::StrCat(why.message())},
                       {"code", absl::StatusCodeToString(why.code())}};
    return JsonLine(line) + "\n";
  }
};

}  // namespace

std::unique_ptr<Format> JsonLinesFormat() { return std::make_unique<JsonLines>(); }

}  // namespace yolo::client
