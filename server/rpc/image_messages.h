// Between the messages of Detect and Classify and the server's own types.
#ifndef YOLO_SERVER_RPC_IMAGE_MESSAGES_H_
#define YOLO_SERVER_RPC_IMAGE_MESSAGES_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "server/models/served_model.h"
#include "server/scheduler/request.h"
#include "yolo/v1/detector.pb.h"

namespace yolo::server {

// Checks that `message` is the call for `model`, and all of it but its pixels, and gives its
// options as integers. A failure is INVALID_ARGUMENT and names the field.
absl::StatusOr<hls::Options> ReadOptions(const v1::DetectRequest& message,
                                         const ServedModel& model);
absl::StatusOr<hls::Options> ReadOptions(const v1::ClassifyRequest& message,
                                         const ServedModel& model);

// Decodes and resizes the image of a message that ReadOptions has accepted.
absl::StatusOr<image::Frame> ReadImage(const v1::DetectRequest& message,
                                       const image::FrameFormat& format, int64_t max_pixels,
                                       image::Pixels::allocator_type allocator);
absl::StatusOr<image::Frame> ReadImage(const v1::ClassifyRequest& message,
                                       const image::FrameFormat& format, int64_t max_pixels,
                                       image::Pixels::allocator_type allocator);

// Fills in all but the request id, from a request that has completed successfully.
void WriteReply(const Request& request, v1::DetectResponse& reply);
void WriteReply(const Request& request, v1::ClassifyResponse& reply);

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_IMAGE_MESSAGES_H_
