#include "absl/strings/str_format.h"
#include "client/formats/format.h"
#include "client/formats/text.h"

namespace yolo::client {
namespace {

class Yolo final : public DetectFormat {
 public:
  explicit Yolo(bool name_images) : name_images_(name_images) {}

  absl::StatusOr<std::string> Answered(const std::string& image,
                                       const v1::DetectResponse& reply) override {
    const std::string heading = name_images_ ? "# " + Printable(image) + "\n" : "";
    return heading + YoloLines(reply, /*with_scores=*/true);
  }

 private:
  bool name_images_;
};

}  // namespace

std::unique_ptr<DetectFormat> YoloFormat(bool name_images) {
  return std::make_unique<Yolo>(name_images);
}

std::string YoloLines(const v1::DetectResponse& reply, bool with_scores) {
  const double width = reply.image_width();
  const double height = reply.image_height();
  std::string lines;
  for (const v1::Detection& detection : reply.detections()) {
    const v1::Box& box = detection.box();
    absl::StrAppendFormat(&lines, "%d %.6f %.6f %.6f %.6f", detection.class_id(),
                          (box.x() + box.width() / 2.0) / width,
                          (box.y() + box.height() / 2.0) / height, box.width() / width,
                          box.height() / height);
    if (with_scores) absl::StrAppendFormat(&lines, " %.6f", detection.score());
    lines += '\n';
  }
  return lines;
}

}  // namespace yolo::client
