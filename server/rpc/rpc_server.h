#ifndef YOLO_SERVER_RPC_RPC_SERVER_H_
#define YOLO_SERVER_RPC_RPC_SERVER_H_

#include <chrono>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "server/rpc/backend.h"
#include "system/address.h"

namespace grpc {
class Channel;
class Server;
class Service;
}  // namespace grpc

namespace yolo::server {

// The gRPC port: yolo.v1.Detector, the standard health service and reflection.
class RpcServer {
 public:
  // Listens, and at once reports whether a device works.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(const Address& address,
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

 private:
  RpcServer();

  Address address_;
  std::optional<bool> ready_;
  std::unique_ptr<grpc::Service> detector_;
  std::unique_ptr<grpc::Server> server_;
  std::shared_ptr<grpc::Channel> to_self_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_RPC_SERVER_H_
