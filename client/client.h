// Calls yolo.v1.Detector from C++, with the channel settings and retries that every caller needs.
#ifndef YOLO_CLIENT_CLIENT_H_
#define YOLO_CLIENT_CLIENT_H_

#include <chrono>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "system/tls.h"
#include "yolo/v1/detector.pb.h"

namespace grpc {
class Channel;
class ClientContext;
}  // namespace grpc

namespace yolo::client {

struct ClientOptions {
  // With `tls`, the server's certificate must be signed by `tls_files.authority`, or without that
  // by one that the system trusts. The other two files are for a server that asks for mutual TLS.
  bool tls = false;
  TlsFiles tls_files;
  // Takes any certificate in place of that check. Only for a server on this machine, as a probe has
  // it: such a server's certificate seldom names a loopback address.
  bool tls_skip_verify = false;
  std::string token;
  // An unavailable server is tried until the call's timeout, and not only for a second.
  bool patient = false;
};

// One connection, made when first needed and again after it is lost. Any number of threads may
// call at once; that is how to have several requests in flight. Copies share the connection.
class Client {
 public:
  // `address` is HOST:PORT, or any other gRPC target.
  explicit Client(const std::string& address);
  // Fails if a file is no good, or if the token would cross a network without TLS.
  static absl::StatusOr<Client> Create(const std::string& address, const ClientOptions& options);

  // Failures are the server's, as in detector.proto. While its queue is full, the request is sent
  // again after growing pauses until `timeout`; if it is unavailable, a few times only.
  absl::StatusOr<v1::DetectResponse> Detect(
      const v1::DetectRequest& request,
      std::chrono::milliseconds timeout = std::chrono::minutes(2)) const;

  // Fails and retries as Detect does.
  absl::StatusOr<v1::ClassifyResponse> Classify(
      const v1::ClassifyRequest& request,
      std::chrono::milliseconds timeout = std::chrono::minutes(2)) const;

  // Tries once, which makes it the quick way to learn whether a server is there.
  absl::StatusOr<v1::GetStatusResponse> GetStatus(
      std::chrono::milliseconds timeout = std::chrono::seconds(5)) const;

  // OK if the standard health service says SERVING. Tries once, and sends no token.
  absl::Status CheckHealth(std::chrono::milliseconds timeout = std::chrono::seconds(5)) const;

  const std::string& address() const;
  // For calls of one's own, such as streams. Each needs its context authorised.
  std::shared_ptr<grpc::Channel> channel() const;
  void Authorize(grpc::ClientContext& context) const;

 private:
  struct Connection;
  explicit Client(Connection connection);

  std::shared_ptr<Connection> connection_;
};

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLIENT_H_
