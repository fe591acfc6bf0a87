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
std::string AnswerLine(Json line, const Reply& reply) {
  line["width"] = reply.image_width();
  line["height"] = reply.image_height();
  line["model"] = reply.model();
  line["model_digest"] = reply.model_digest();
  line["device"] = reply.device();
  if (reply.simulated()) line["simulated"] = true;
  AddAnswer(reply, line);
  return JsonLine(line) + "\n";
}

std::string FailureLine(Json line, const absl::Status& why) {
  line["error"] = absl::StrCat(why.message());
  line["code"] = absl::StatusCodeToString(why.code());
  return JsonLine(line) + "\n";
}

template <typename Reply>
class JsonLines final : public Format<Reply> {
 public:
  absl::StatusOr<std::string> Answered(const std::string& image, const Reply& reply) override {
    return AnswerLine({{"image", image}}, reply);
  }
  std::string Failed(const std::string& image, const absl::Status& why) override {
    return FailureLine({{"image", image}}, why);
  }
};

}  // namespace

std::string FrameLine(const v1::DetectStreamResponse& reply) {
  Json line = {{"frame", reply.frame_id()}};
  if (reply.has_response()) return AnswerLine(line, reply.response());
  if (reply.has_failure())
    return FailureLine(
        line, {static_cast<absl::StatusCode>(reply.failure().code()), reply.failure().message()});
  line["dropped"] = true;
  return JsonLine(line) + "\n";
}

template <typename Reply>
std::unique_ptr<Format<Reply>> JsonLinesFormat() {
  return std::make_unique<JsonLines<Reply>>();
}

template std::unique_ptr<Format<v1::DetectResponse>> JsonLinesFormat();
template std::unique_ptr<Format<v1::ClassifyResponse>> JsonLinesFormat();

}  // namespace yolo::client
