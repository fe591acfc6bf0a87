#ifndef YOLO_SERVER_RPC_KSERVE_SERVICE_H_
#define YOLO_SERVER_RPC_KSERVE_SERVICE_H_

#include <atomic>
#include <memory>

#include "server/rpc/backend.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace yolo::server {

// inference.GRPCInferenceService. Both arguments must outlive it.
std::unique_ptr<grpc::Service> MakeKServeService(const Backend& backend,
                                                 const std::atomic<bool>& ready);

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_KSERVE_SERVICE_H_
