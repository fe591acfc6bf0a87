#ifndef YOLO_SERVER_RPC_REPLIES_H_
#define YOLO_SERVER_RPC_REPLIES_H_

#include "server/scheduler/request.h"
#include "yolo/v1/detector.pb.h"

namespace yolo::server {

// Fills in all but the request id, from a request that has completed successfully.
void WriteReply(const Request& request, v1::DetectResponse& reply);
void WriteReply(const Request& request, v1::ClassifyResponse& reply);

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_REPLIES_H_
