#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "client/formats/format.h"
#include "client/formats/text.h"

namespace yolo::client {
namespace {

using Json = nlohmann::ordered_json;

template <typename Entry>
Json ClassToJson(const Entry& entry) {
  return {{"label", entry.label()}, {"class_id", entry.class_id()}, {"score", entry.score()}};
}

void AddAnswer(const v1::DetectResponse& reply, Json& line) {
  line["top_k_reached"] = reply.top_k_reached();
  Json& detections = line["detections"] = Json::array();
  for (const v1::Detection& detection : reply.detections()) {
    const v1::Box& box = detection.box();
    detections.push_back(ClassToJson(detection));
    detections.back()["box"] = {
        {"x", box.x()}, {"y", box.y()}, {"width", box.width()}, {"height", box.height()}};
  }
}

void AddAnswer(const v1::ClassifyResponse& reply, Json& line) {
  Json& classes = line["classes"] = Json::array();
  for (const v1::Classification& entry : reply.classes()) classes.push_back(ClassToJson(entry));
}

template <typename Reply>
class JsonLines final : public Format<Reply> {
 public:
  absl::StatusOr<std::string> Answered(const std::string& image, const Reply& reply) override {
    Json line = {{"image", image},
                 {"width", reply.image_width()},
                 {"height", reply.image_height()},
                 {"model", reply.model()},
                 {"model_digest", reply.model_digest()},
                 {"device", reply.device()}};
    if (reply.simulated()) line["simulated"] = true;
    AddAnswer(reply, line);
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

template <typename Reply>
std::unique_ptr<Format<Reply>> JsonLinesFormat() {
  return std::make_unique<JsonLines<Reply>>();
}

template std::unique_ptr<Format<v1::DetectResponse>> JsonLinesFormat();
template std::unique_ptr<Format<v1::ClassifyResponse>> JsonLinesFormat();

}  // namespace yolo::client
