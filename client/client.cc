#include "client/client.h"

#include <grpcpp/create_channel.h>

#include <thread>

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "client/policy.h"
#include "proto/grpc_status.h"
#include "yolo/v1/detector.grpc.pb.h"

namespace yolo::client {
namespace {

using Clock = std::chrono::system_clock;  // The only one that gRPC takes deadlines in.

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  if (IsOnThisMachine(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Calls fail at once until the next attempt to connect, so that must come before they give up.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 200);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1'000);
  // Without probes, a server that vanished would cost every waiting image its whole timeout.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace

struct Client::Connection {
  std::string address;
  std::shared_ptr<grpc::Channel> channel = OpenChannel(address);
  v1::Detector::Stub stub{channel};

  // gRPC's own messages do not name the server.
  absl::Status Explain(const grpc::Status& status, std::chrono::milliseconds timeout) const {
    switch (status.error_code()) {
      case grpc::UNAVAILABLE:
        // The server's own reasons are sentences, and gRPC's are not.
        if (status.error_message().ends_with('.')) return FromGrpc(status);
        return absl::UnavailableError(absl::StrCat(
            "cannot reach ", address, " (", LastCause(status), "). Is yolo-server running there?"));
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
    for (RetryPolicy retries;;) {
      grpc::ClientContext context;
      context.set_deadline(deadline);
      Reply reply;
      const absl::Status status = Explain((stub.*method)(&context, request, &reply), timeout);
      if (status.ok()) return reply;

      const auto pause = retries.PauseAfter(status.code());
      if (!pause || Clock::now() + *pause >= deadline) return status;
      // Requests that were refused together should not come back together.
      std::this_thread::sleep_for(*pause * absl::Uniform(absl::BitGen(), 0.5, 1.0));
    }
  }
};

Client::Client(const std::string& address)
    : connection_(std::make_shared<Connection>(Connection{address})) {}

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
  v1::GetStatusResponse reply;
  const grpc::Status status = connection_->stub.GetStatus(&context, {}, &reply);
  if (!status.ok()) return connection_->Explain(status, timeout);
  return reply;
}

}  // namespace yolo::client
