#include "server/rpc/rpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/service_type.h>

#include <chrono>
#include <limits>

#include "server/rpc/camera_stream.h"
#include "server/rpc/detector_service.h"
#include "server/rpc/kserve_service.h"
#include "server/rpc/tls_credentials.h"
#include "yolo/v1/detector.grpc.pb.h"

namespace yolo::server {
namespace {

constexpr std::chrono::milliseconds kTimeForLastReplies(500);

void Configure(grpc::ServerBuilder& builder) {
  // Otherwise a second server on the same port would start, and take half of the connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // gRPC checks its limit only once it holds the whole message, and cannot name our flag.
  builder.SetMaxReceiveMessageSize(std::numeric_limits<int>::max());

  // Notice a vanished client within a minute and a half, and let clients probe as well.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
}

}  // namespace

RpcServer::RpcServer(const Backend& backend)
    : backend_(backend),
      streams_(std::make_unique<CameraStreams>(backend_)),
      detector_(MakeDetectorService(backend_, *streams_)),
      kserve_(MakeKServeService(backend_, ready_)),
      credentials_(MakeServerCredentials(backend_.credentials)) {}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(const Address& address,
                                                            std::chrono::seconds connection_age,
                                                            const Backend& backend) {
  // Both affect only builders that are made afterwards.
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  std::unique_ptr<RpcServer> rpc(new RpcServer(backend));
  rpc->address_ = address;

  grpc::ServerBuilder builder;
  Configure(builder);
  if (connection_age.count() > 0) {
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS,
                               static_cast<int>(1000 * connection_age.count()));
  }
  builder.AddListeningPort(address.ToString(), rpc->credentials_, &rpc->address_.port);
  builder.RegisterService(rpc->detector_.get());
  builder.RegisterService(rpc->kserve_.get());
  rpc->server_ = builder.BuildAndStart();
  if (rpc->server_ == nullptr) {
    return absl::UnavailableError("cannot listen on " + address.ToString() +
                                  ". Pick another address or port.");
  }
  rpc->SetReady(false);
  rpc->to_self_ = rpc->server_->InProcessChannel({});
  return rpc;
}

RpcServer::~RpcServer() {
  if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now() + kTimeForLastReplies);
}

void RpcServer::Nudge() {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kNudgePeriod);
  v1::GetStatusResponse unused;
  v1::Detector::Stub(to_self_).GetStatus(&context, {}, &unused);
}

void RpcServer::EndStreams() { streams_->End(); }

void RpcServer::SetReady(bool ready) {
  if (ready_.exchange(ready) == ready) return;
  for (const char* service : {"", "yolo.v1.Detector"})
    server_->GetHealthCheckService()->SetServingStatus(service, ready);
}

}  // namespace yolo::server
