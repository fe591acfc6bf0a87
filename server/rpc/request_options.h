#ifndef YOLO_SERVER_RPC_REQUEST_OPTIONS_H_
#define YOLO_SERVER_RPC_REQUEST_OPTIONS_H_

#include "absl/status/statusor.h"
#include "server/models/served_model.h"
#include "yolo/v1/detector.pb.h"

namespace yolo::server {

// Checks that `message` is the call for `model`, and gives its options as integers. A failure names
// the field.
absl::StatusOr<hls::Options> ReadOptions(const v1::DetectRequest& message,
                                         const ServedModel& model);
absl::StatusOr<hls::Options> ReadOptions(const v1::ClassifyRequest& message,
                                         const ServedModel& model);

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_REQUEST_OPTIONS_H_
