#include "server/rpc/detector_service.h"

#include "server/rpc/camera_stream.h"
#include "server/rpc/status_message.h"
#include "server/rpc/unary_call.h"
#include "system/status.h"
#include "yolo/v1/detector.grpc.pb.h"

namespace yolo::server {
namespace {

template <typename Message, typename Response>
class Call final : public UnaryCall {
 public:
  using UnaryCall::UnaryCall;

 private:
  absl::Status Read(grpc::ByteBuffer& wire) override {
    Message message;
    ASSIGN_OR_RETURN(const Payloads payloads, Parse(wire, message));
    return Take(message, ImageOf(message, payloads));
  }

  const google::protobuf::Message& Write(google::protobuf::Arena& arena) override {
    auto& reply = *google::protobuf::Arena::CreateMessage<Response>(&arena);
    Answer(reply);
    return reply;
  }
};

using Detector = v1::Detector;

class DetectorService final
    : public Detector::WithRawCallbackMethod_Detect<
          Detector::WithRawCallbackMethod_DetectStream<Detector::WithRawCallbackMethod_Classify<
              Detector::WithCallbackMethod_GetStatus<Detector::Service>>>> {
 public:
  DetectorService(const Backend& backend, CameraStreams& streams)
      : backend_(backend), streams_(streams) {}

  grpc::ServerUnaryReactor* Detect(grpc::CallbackServerContext* context,
                                   const grpc::ByteBuffer* request,
                                   grpc::ByteBuffer* reply) override {
    return (new Call<v1::DetectRequest, v1::DetectResponse>(backend_, *reply))
        ->Start(*context, *request);
  }

  CameraStreams::Reactor* DetectStream(grpc::CallbackServerContext* context) override {
    return streams_.Open(*context);
  }

  grpc::ServerUnaryReactor* Classify(grpc::CallbackServerContext* context,
                                     const grpc::ByteBuffer* request,
                                     grpc::ByteBuffer* reply) override {
    return (new Call<v1::ClassifyRequest, v1::ClassifyResponse>(backend_, *reply))
        ->Start(*context, *request);
  }

  grpc::ServerUnaryReactor* GetStatus(grpc::CallbackServerContext* context,
                                      const v1::GetStatusRequest* /*request*/,
                                      v1::GetStatusResponse* reply) override {
    const absl::Status allowed = Authenticate(backend_, *context);
    if (allowed.ok()) WriteStatus(backend_, *reply);
    return FinishNow(*context, allowed);
  }

 private:
  const Backend& backend_;
  CameraStreams& streams_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDetectorService(const Backend& backend, CameraStreams& streams) {
  return std::make_unique<DetectorService>(backend, streams);
}

}  // namespace yolo::server
