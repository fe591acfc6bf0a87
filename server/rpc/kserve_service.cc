#include "server/rpc/kserve_service.h"

#include "inference/inference.grpc.pb.h"
#include "server/rpc/kserve_messages.h"
#include "server/rpc/unary_call.h"
#include "system/status.h"

namespace yolo::server {
namespace {

class InferCall final : public UnaryCall {
 public:
  using UnaryCall::UnaryCall;

 private:
  template <typename Message>
  absl::Status TakeAs(const inference::ModelInferRequest& request, const Payloads& payloads) {
    Message message;
    RETURN_IF_ERROR(kserve::Translate(request, message));
    ASSIGN_OR_RETURN(absl::Cord image, kserve::ImageOf(request, payloads));
    return Take(message, std::move(image));
  }

  absl::Status Read(grpc::ByteBuffer& wire) override {
    inference::ModelInferRequest request;
    ASSIGN_OR_RETURN(const Payloads payloads, Parse(wire, request));
    // Take keeps to this version, whatever is loaded meanwhile.
    ASSIGN_OR_RETURN(
        model, kserve::FindModel(backend.models, request.model_name(), request.model_version()));
    ASSIGN_OR_RETURN(outputs_, kserve::WantedOutputs(request, *model));
    return model->network.head.classifies() ? TakeAs<v1::ClassifyRequest>(request, payloads)
                                            : TakeAs<v1::DetectRequest>(request, payloads);
  }

  const google::protobuf::Message& Write(google::protobuf::Arena& arena) override {
    auto& answer = *google::protobuf::Arena::CreateMessage<v1::DetectResponse>(&arena);
    auto& reply = *google::protobuf::Arena::CreateMessage<inference::ModelInferResponse>(&arena);
    Answer(answer);
    kserve::Translate(answer, outputs_, reply);
    return reply;
  }

  std::vector<std::string> outputs_;
};

using Api = inference::GRPCInferenceService;
using Context = grpc::CallbackServerContext;
using Reactor = grpc::ServerUnaryReactor;

// Like the health service, the first two need no token.
class KServeService final
    : public Api::WithCallbackMethod_ServerLive<
          Api::WithCallbackMethod_ServerReady<Api::WithCallbackMethod_ModelReady<
              Api::WithCallbackMethod_ServerMetadata<Api::WithCallbackMethod_ModelMetadata<
                  Api::WithRawCallbackMethod_ModelInfer<Api::Service>>>>>> {
 public:
  KServeService(const Backend& backend, const std::atomic<bool>& ready)
      : backend_(backend), ready_(ready) {}

  Reactor* ServerLive(Context* context, const inference::ServerLiveRequest* /*request*/,
                      inference::ServerLiveResponse* reply) override {
    reply->set_live(true);
    return FinishNow(*context, absl::OkStatus());
  }

  Reactor* ServerReady(Context* context, const inference::ServerReadyRequest* /*request*/,
                       inference::ServerReadyResponse* reply) override {
    reply->set_ready(ready_);
    return FinishNow(*context, absl::OkStatus());
  }

  Reactor* ModelReady(Context* context, const inference::ModelReadyRequest* request,
                      inference::ModelReadyResponse* reply) override {
    const auto model = kserve::FindModel(backend_.models, request->name(), request->version());
    reply->set_ready(ready_ && model.ok() && backend_.scheduler.CanRun(**model));
    return FinishNow(*context, Authenticate(backend_, *context));
  }

  Reactor* ServerMetadata(Context* context, const inference::ServerMetadataRequest* /*request*/,
                          inference::ServerMetadataResponse* reply) override {
    reply->set_name("yolo-server");
    reply->set_version(YOLO_VERSION);
    return FinishNow(*context, Authenticate(backend_, *context));
  }

  Reactor* ModelMetadata(Context* context, const inference::ModelMetadataRequest* request,
                         inference::ModelMetadataResponse* reply) override {
    const auto model = kserve::FindModel(backend_.models, request->name(), request->version());
    absl::Status status = Authenticate(backend_, *context);
    status.Update(model.status());
    if (status.ok()) kserve::Describe(**model, *reply);
    return FinishNow(*context, status);
  }

  Reactor* ModelInfer(Context* context, const grpc::ByteBuffer* request,
                      grpc::ByteBuffer* reply) override {
    return (new InferCall(backend_, *reply))->Start(*context, *request);
  }

 private:
  const Backend& backend_;
  const std::atomic<bool>& ready_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeKServeService(const Backend& backend,
                                                 const std::atomic<bool>& ready) {
  return std::make_unique<KServeService>(backend, ready);
}

}  // namespace yolo::server
