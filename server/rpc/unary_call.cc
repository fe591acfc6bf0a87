#include "server/rpc/unary_call.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include "proto/grpc_status.h"

namespace yolo::server {
namespace {

Clock::time_point SteadyDeadline(const grpc::CallbackServerContext& context) {
  using std::chrono::system_clock;
  // Also keeps "no deadline", which is the largest time there is, from overflowing.
  constexpr system_clock::duration kAsGoodAsNever = std::chrono::years(1);
  return Clock::now() + std::min(context.deadline() - system_clock::now(), kAsGoodAsNever);
}

}  // namespace

grpc::ServerUnaryReactor* UnaryCall::Start(const grpc::CallbackServerContext& context,
                                           const grpc::ByteBuffer& wire_request) {
  deadline = SteadyDeadline(context);
  absl::Status status = Authenticate(backend, context);
  // The buffer belongs to this call alone, and gRPC only destroys it.
  if (status.ok()) status = Read(const_cast<grpc::ByteBuffer&>(wire_request));
  status.ok() ? backend.scheduler.Submit(*this) : Complete(status);
  return this;
}

void UnaryCall::Complete(const absl::Status& status) {
  backend.metrics.RecordRequest(*this, status.code());
  if (!status.ok()) return Finish(ToGrpc(status));
  google::protobuf::Arena arena;
  bool owned = false;
  Finish(grpc::SerializationTraits<google::protobuf::Message>::Serialize(Write(arena), &wire_reply_,
                                                                         &owned));
}

grpc::ServerUnaryReactor* FinishNow(grpc::CallbackServerContext& context,
                                    const absl::Status& status) {
  grpc::ServerUnaryReactor* const reactor = context.DefaultReactor();
  reactor->Finish(ToGrpc(status));
  return reactor;
}

absl::Status Authenticate(const Backend& backend, const grpc::CallbackServerContext& context) {
  if (!backend.credentials.needs_token()) return absl::OkStatus();
  const auto found = context.client_metadata().find("authorization");
  if (found == context.client_metadata().end()) return backend.credentials.Check("");
  return backend.credentials.Check({found->second.data(), found->second.size()});
}

}  // namespace yolo::server
