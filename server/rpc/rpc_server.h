#ifndef YOLO_SERVER_RPC_RPC_SERVER_H_
#define YOLO_SERVER_RPC_RPC_SERVER_H_

#include <atomic>
#include <chrono>
#include <memory>

#include "absl/status/statusor.h"
#include "server/rpc/backend.h"
#include "system/address.h"

namespace grpc {
class Channel;
class Server;
class ServerCredentials;
class Service;
}  // namespace grpc

namespace yolo::server {

class CameraStreams;

// The gRPC port: yolo.v1.Detector, the Open Inference Protocol, the standard health service and
// reflection.
class RpcServer {
 public:
  // Listens, and reports that it is not ready. Clients are asked to connect anew after
  // `connection_age`, unless that is zero, so that new replicas get their share; calls under way go
  // on.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(const Address& address,
                                                          std::chrono::seconds connection_age,
                                                          const Backend& backend);
  // Gives replies a moment to leave, then cancels what is still open, such as health watches, and
  // waits for the Scheduler to complete the requests that it holds.
  ~RpcServer();

  // With the port that was really taken.
  const Address& address() const { return address_; }

  // gRPC's callback threads sleep for 100 ms after each second in which they had no work, and a
  // call that arrives meanwhile waits. Calling this at least every kNudgePeriod keeps one awake.
  static constexpr std::chrono::milliseconds kNudgePeriod{500};
  void Nudge();

  // What the health service reports.
  void SetReady(bool ready);
  // See CameraStreams::End.
  void EndStreams();

 private:
  explicit RpcServer(const Backend& backend);

  const Backend backend_;
  Address address_;
  std::atomic<bool> ready_ = true;
  const std::unique_ptr<CameraStreams> streams_;
  const std::unique_ptr<grpc::Service> detector_;
  const std::unique_ptr<grpc::Service> kserve_;
  const std::shared_ptr<grpc::ServerCredentials> credentials_;
  std::unique_ptr<grpc::Server> server_;
  std::shared_ptr<grpc::Channel> to_self_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_RPC_SERVER_H_
