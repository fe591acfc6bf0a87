// Replies as text. docs/client.md shows each format.
#ifndef YOLO_CLIENT_FORMATS_FORMAT_H_
#define YOLO_CLIENT_FORMATS_FORMAT_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "image/coco_ids.h"
#include "yolo/v1/detector.pb.h"

namespace yolo::client {

// Gets Answered or Failed for each image in turn, then End. What they return, joined, is the
// output.
template <typename Reply>
class Format {
 public:
  virtual ~Format() = default;

  // First, for each image that an earlier run has dealt with, and whether it wrote anything for it.
  virtual void Recall(const std::string& /*image*/, bool /*written*/) {}
  // Fails if the format cannot express this image. The next may still succeed.
  virtual absl::StatusOr<std::string> Answered(const std::string& image, const Reply& reply) = 0;
  virtual std::string Failed(const std::string& /*image*/, const absl::Status& /*why*/) {
    return "";
  }
  virtual std::string End() { return ""; }
};

using DetectFormat = Format<v1::DetectResponse>;

// `Reply` is v1::DetectResponse or v1::ClassifyResponse.
template <typename Reply>
std::unique_ptr<Format<Reply>> TableFormat();
template <typename Reply>
std::unique_ptr<Format<Reply>> JsonLinesFormat();

// A line of JSON, with the number of the frame in place of an image's name.
std::string FrameLine(const v1::DetectStreamResponse& reply);

std::unique_ptr<DetectFormat> CocoFormat(image::CocoIds ids);
// With `name_images`, a comment line names each image.
std::unique_ptr<DetectFormat> YoloFormat(bool name_images);

// "class centre_x centre_y width height" for each detection, in fractions of the image's size.
std::string YoloLines(const v1::DetectResponse& reply, bool with_scores);

}  // namespace yolo::client

#endif  // YOLO_CLIENT_FORMATS_FORMAT_H_
