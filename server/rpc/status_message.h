#ifndef YOLO_SERVER_RPC_STATUS_MESSAGE_H_
#define YOLO_SERVER_RPC_STATUS_MESSAGE_H_

#include "server/rpc/backend.h"
#include "yolo/v1/detector.pb.h"

namespace yolo::server {

// The answer to GetStatus.
void WriteStatus(const Backend& backend, v1::GetStatusResponse& reply);

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_STATUS_MESSAGE_H_
