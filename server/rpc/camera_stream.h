#ifndef YOLO_SERVER_RPC_CAMERA_STREAM_H_
#define YOLO_SERVER_RPC_CAMERA_STREAM_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include <list>
#include <memory>
#include <mutex>

#include "server/rpc/backend.h"

namespace yolo::server {

// The open DetectStream calls. It must outlive the gRPC server. Thread-safe.
class CameraStreams {
 public:
  using Reactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

  explicit CameraStreams(const Backend& backend) : backend_(backend) {}

  Reactor* Open(const grpc::CallbackServerContext& context);
  // Each stream, also any later one, answers the frames that it has and ends with UNAVAILABLE.
  void End();

 private:
  class Stream;

  const Backend& backend_;
  std::mutex mutex_;  // Guards the fields below.
  std::list<std::shared_ptr<Stream>> open_;
  bool ended_ = false;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_CAMERA_STREAM_H_
