#ifndef YOLO_SERVER_RPC_UNARY_CALL_H_
#define YOLO_SERVER_RPC_UNARY_CALL_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include "server/rpc/image_request.h"

namespace yolo::server {

// One call with one image. It takes its request unparsed, to refuse an oversized one without
// copying it and to own the image, which it can then free early.
//
// Every path ends in Complete, the only place that finishes it. gRPC calls OnDone after that and
// after any OnCancel, so neither it nor the Scheduler can meet a deleted call.
class UnaryCall : public grpc::ServerUnaryReactor, protected ImageRequest {
 public:
  UnaryCall(const Backend& from, grpc::ByteBuffer& wire_reply)
      : ImageRequest(from), wire_reply_(wire_reply) {}

  // It deletes itself when the call is over.
  grpc::ServerUnaryReactor* Start(const grpc::CallbackServerContext& context,
                                  const grpc::ByteBuffer& wire_request);

 private:
  // With Parse and Take.
  virtual absl::Status Read(grpc::ByteBuffer& wire) = 0;
  // With Answer.
  virtual const google::protobuf::Message& Write(google::protobuf::Arena& arena) = 0;

  void Complete(const absl::Status& status) final;
  void OnCancel() final { backend.scheduler.Cancel(*this); }
  void OnDone() final { delete this; }

  grpc::ByteBuffer& wire_reply_;
};

// For a call that is answered at once.
grpc::ServerUnaryReactor* FinishNow(grpc::CallbackServerContext& context,
                                    const absl::Status& status);

// UNAUTHENTICATED unless the server needs no token, or the call has one of its tokens.
absl::Status Authenticate(const Backend& backend, const grpc::CallbackServerContext& context);

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_UNARY_CALL_H_
