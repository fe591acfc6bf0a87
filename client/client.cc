#include "client/client.h"

#include <grpcpp/create_channel.h>

#include <thread>

#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "client/policy.h"
#include "proto/grpc_status.h"
#include "system/status.h"
#include "yolo/v1/detector.grpc.pb.h"

namespace yolo::client {
namespace {

using Clock = std::chrono::system_clock;  // The only one that gRPC takes deadlines in.

std::shared_ptr<grpc::Channel> OpenChannel(
    const std::string& address, const std::shared_ptr<grpc::ChannelCredentials>& credentials) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  if (IsOnThisMachine(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Calls fail at once until the next attempt to connect, so that must come before they give up.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 200);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1'000);
  // Without probes, a server that vanished would cost every waiting image its whole timeout.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  // A name with several addresses stands for replicas.
  arguments.SetLoadBalancingPolicyName("round_robin");
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

}  // namespace

struct Client::Connection {
  std::string address;
  ClientOptions options;
  std::shared_ptr<grpc::Channel> channel;
  v1::Detector::Stub stub{channel};

  void Authorize(grpc::ClientContext& context) const {
    if (!options.token.empty()) context.AddMetadata("authorization", "Bearer " + options.token);
  }

  // gRPC's own messages do not name the server.
  absl::Status Explain(const grpc::Status& status, std::chrono::milliseconds timeout) const {
    switch (status.error_code()) {
      // This client cancels nothing, but gRPC does so to a call that arrives as its server closes.
      case grpc::CANCELLED:
      case grpc::UNAVAILABLE:
        // The server's own reasons are sentences, and gRPC's are not.
        if (status.error_message().ends_with('.')) return FromGrpc(status);
        return absl::UnavailableError(absl::StrCat(
            "cannot reach ", address, " (", LastCause(status), "). Is yolo-server running there, ",
            options.tls ? "with TLS and certificates that fit these?" : "without TLS?"));
      case grpc::DEADLINE_EXCEEDED:
        return absl::DeadlineExceededError(absl::StrCat("no answer from ", address, " within ",
                                                        timeout.count() / 1000.0, " seconds"));
      case grpc::UNIMPLEMENTED:
        return absl::UnimplementedError(address + " speaks gRPC, but is not a yolo-server");
      default:
        return FromGrpc(status);
    }
  }

  template <typename Request, typename Reply>
  absl::StatusOr<Reply> CallWithRetries(
      grpc::Status (v1::Detector::Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
      const Request& request, std::chrono::milliseconds timeout) {
    const auto deadline = Clock::now() + timeout;
    for (RetryPolicy retries(options.patient);;) {
      grpc::ClientContext context;
      Authorize(context);
      context.set_deadline(deadline);
      Reply reply;
      absl::Status status = Explain((stub.*method)(&context, request, &reply), timeout);
      if (status.ok()) return reply;

      const auto pause = retries.PauseAfter(status.code());
      if (!pause || Clock::now() + *pause >= deadline) return status;
      // Requests that were refused together should not come back together.
      std::this_thread::sleep_for(*pause * absl::Uniform(absl::BitGen(), 0.5, 1.0));
    }
  }
};

Client::Client(Connection connection)
    : connection_(std::make_shared<Connection>(std::move(connection))) {}

Client::Client(const std::string& address)
    : Client(Connection{address, {}, OpenChannel(address, grpc::InsecureChannelCredentials())}) {}

absl::StatusOr<Client> Client::Create(const std::string& address, const ClientOptions& options) {
  if (!std::ranges::all_of(options.token, absl::ascii_isgraph))
    return Invalid("a token is ASCII without spaces");
  if (!options.tls && !options.token.empty() && !IsOnThisMachine(address)) {
    return Invalid("the token would go to ", address, " unencrypted. Use TLS.");
  }
  ASSIGN_OR_RETURN(const Tls tls, ReadTls(options.tls_files));
  return Client(Connection{
      address, options,
      OpenChannel(address, options.tls
                               ? grpc::SslCredentials({tls.authority, tls.key, tls.certificate})
                               : grpc::InsecureChannelCredentials())});
}

void Client::Authorize(grpc::ClientContext& context) const { connection_->Authorize(context); }

const std::string& Client::address() const { return connection_->address; }

std::shared_ptr<grpc::Channel> Client::channel() const { return connection_->channel; }

absl::StatusOr<v1::DetectResponse> Client::Detect(const v1::DetectRequest& request,
                                                  std::chrono::milliseconds timeout) const {
  return connection_->CallWithRetries(&v1::Detector::Stub::Detect, request, timeout);
}

absl::StatusOr<v1::ClassifyResponse> Client::Classify(const v1::ClassifyRequest& request,
                                                      std::chrono::milliseconds timeout) const {
  return connection_->CallWithRetries(&v1::Detector::Stub::Classify, request, timeout);
}

absl::StatusOr<v1::GetStatusResponse> Client::GetStatus(std::chrono::milliseconds timeout) const {
  grpc::ClientContext context;
  context.set_deadline(Clock::now() + timeout);
  Authorize(context);
  v1::GetStatusResponse reply;
  const grpc::Status status = connection_->stub.GetStatus(&context, {}, &reply);
  if (!status.ok()) return connection_->Explain(status, timeout);
  return reply;
}

}  // namespace yolo::client
