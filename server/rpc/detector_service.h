#ifndef YOLO_SERVER_RPC_DETECTOR_SERVICE_H_
#define YOLO_SERVER_RPC_DETECTOR_SERVICE_H_

#include <memory>

#include "server/rpc/backend.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace yolo::server {

class CameraStreams;

// yolo.v1.Detector. It leaves all slow work to the Scheduler, so gRPC's threads never wait.
std::unique_ptr<grpc::Service> MakeDetectorService(const Backend& backend, CameraStreams& streams);

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_DETECTOR_SERVICE_H_
