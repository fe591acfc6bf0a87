#include "client/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/tls_credentials_options.h>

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
  // A lost connection has the name looked up again, but by default only every 30 seconds. A rollout
  // can replace every replica in less.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 500);
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

std::shared_ptr<grpc::ChannelCredentials> TrustAnyServer(const Tls& tls) {
  namespace api = grpc::experimental;
  api::TlsChannelCredentialsOptions options;
  options.set_verify_server_certs(false);
  options.set_check_call_host(false);
  options.set_certificate_verifier(std::make_shared<api::NoOpCertificateVerifier>());
  if (!tls.certificate.empty()) {
    options.set_certificate_provider(std::make_shared<api::StaticDataCertificateProvider>(
        std::vector<api::IdentityKeyCertPair>{{tls.key, tls.certificate}}));
    options.watch_identity_key_cert_pairs();
  }
  return api::TlsCredentials(options);
}

std::shared_ptr<grpc::ChannelCredentials> ChooseCredentials(const ClientOptions& options,
                                                            const Tls& tls) {
  if (!options.tls) return grpc::InsecureChannelCredentials();
  if (options.tls_skip_verify) return TrustAnyServer(tls);
  return grpc::SslCredentials({tls.authority, tls.key, tls.certificate});
}

// By a server that is stopping or has no device. Its reasons are sentences, and gRPC's are not.
bool IsRefusal(const grpc::Status& status) {
  return status.error_code() == grpc::UNAVAILABLE && status.error_message().ends_with('.');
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
    // This is how it looks when a proxy loses its server in the middle of a reply.
    if (status.error_message().starts_with("Stream removed") ||
        status.error_message().starts_with("Received RST_STREAM")) {
      return absl::UnavailableError(
          absl::StrCat("the reply from ", address, " broke off (", status.error_message(), ")"));
    }
    switch (status.error_code()) {
      // This client cancels nothing, but gRPC does so to a call that arrives as its server closes.
      case grpc::CANCELLED:
      case grpc::UNAVAILABLE:
        if (IsRefusal(status)) return FromGrpc(status);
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
      const grpc::Status outcome = (stub.*method)(&context, request, &reply);
      if (outcome.ok()) return reply;
      if (IsRefusal(outcome) && retries.TryNextReplica()) continue;

      absl::Status status = Explain(outcome, timeout);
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
  if (options.tls_skip_verify && !IsOnThisMachine(address))
    return Invalid(address, " is not on this machine, so its certificate must be verified");
  ASSIGN_OR_RETURN(const Tls tls, ReadTls(options.tls_files));
  return Client(
      Connection{address, options, OpenChannel(address, ChooseCredentials(options, tls))});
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

absl::Status Client::CheckHealth(std::chrono::milliseconds timeout) const {
  // The messages are spelt out, since a program that links this may have its own health.proto.
  constexpr std::string_view kServing = "\x08\x01";
  const grpc::Slice whole_server;
  grpc::ClientContext context;
  context.set_deadline(Clock::now() + timeout);
  grpc::CompletionQueue queue;
  grpc::ByteBuffer reply;
  grpc::Status status;
  const auto call = grpc::GenericStub(channel()).PrepareUnaryCall(
      &context, "/grpc.health.v1.Health/Check", grpc::ByteBuffer(&whole_server, 1), &queue);
  call->StartCall();
  call->Finish(&reply, &status, &reply);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);
  if (!status.ok()) return connection_->Explain(status, timeout);

  grpc::Slice bytes;
  if (reply.DumpToSingleSlice(&bytes).ok() && std::ranges::equal(bytes, kServing))
    return absl::OkStatus();
  return absl::UnavailableError(
      address() + " is not ready: it is stopping, or has no model or no working device");
}

}  // namespace yolo::client
