#include "server/rpc/detector_service.h"

#include "proto/grpc_status.h"
#include "server/rpc/image_messages.h"
#include "server/rpc/status_message.h"
#include "system/status.h"
#include "yolo/v1/detector.grpc.pb.h"

namespace yolo::server {
namespace {

Clock::time_point SteadyDeadline(const grpc::CallbackServerContext& context) {
  using std::chrono::system_clock;
  // Also keeps "no deadline", which is the largest time there is, from overflowing.
  constexpr system_clock::duration kAsGoodAsNever = std::chrono::years(1);
  return Clock::now() + std::min(context.deadline() - system_clock::now(), kAsGoodAsNever);
}

// One Detect or Classify call. Every path ends in Complete, the only place that finishes it. gRPC
// calls OnDone after that and after any OnCancel, so neither it nor the Scheduler can meet a
// deleted call.
template <typename Message, typename Response>
class ImageCall final : public grpc::ServerUnaryReactor, private Request {
 public:
  ImageCall(const Backend& backend, const grpc::CallbackServerContext& context,
            grpc::ByteBuffer& wire_request, grpc::ByteBuffer& wire_reply)
      : backend_(backend), wire_reply_(wire_reply) {
    received = Clock::now();
    deadline = SteadyDeadline(context);
    if (const absl::Status status = Read(wire_request); status.ok()) {
      backend_.scheduler.Submit(*this);
    } else {
      Complete(status);
    }
  }

 private:
  absl::Status Read(grpc::ByteBuffer& wire) {
    bytes = static_cast<int64_t>(wire.Length());
    if (bytes > backend_.limits.max_bytes) {
      return absl::OutOfRangeError(
          absl::StrCat("The request has ", WithCommas(bytes), " bytes, and the limit is ",
                       WithCommas(backend_.limits.max_bytes),
                       ". Send a smaller image, or raise the server's --max-request-bytes."));
    }
    // This also frees the wire's copy of the image.
    if (!grpc::SerializationTraits<Message>::Deserialize(&wire, message_.get()).ok()) {
      return Invalid("The request is not a ", message_->GetTypeName(),
                     ", or has text that is not UTF-8.");
    }
    request_id_ = std::move(*message_->mutable_request_id());
    ASSIGN_OR_RETURN(model, backend_.models.Find(message_->model()));
    ASSIGN_OR_RETURN(job.options, ReadOptions(*message_, *model));
    return absl::OkStatus();
  }

  absl::StatusOr<image::Frame> Decode() override {
    const auto message = std::move(message_);  // So that the image is freed before the model runs.
    return ReadImage(*message, model->network.input, backend_.limits.max_pixels,
                     {&backend_.frames});
  }

  void Complete(const absl::Status& status) override {
    backend_.metrics.RecordRequest(*this, status.code());
    Finish(status.ok() ? Reply() : ToGrpc(status));
  }

  grpc::Status Reply() {
    google::protobuf::Arena arena;
    auto& reply = *google::protobuf::Arena::CreateMessage<Response>(&arena);
    WriteReply(*this, reply);
    reply.set_request_id(std::move(request_id_));
    bool owned = false;
    return grpc::SerializationTraits<Response>::Serialize(reply, &wire_reply_, &owned);
  }

  void OnCancel() override { backend_.scheduler.Cancel(*this); }
  void OnDone() override { delete this; }

  const Backend& backend_;
  grpc::ByteBuffer& wire_reply_;
  std::unique_ptr<Message> message_ = std::make_unique<Message>();
  std::string request_id_;
};

// Detect and Classify take their requests unparsed, to refuse an oversized one without copying it
// and to own the image, which they can then free early.
class DetectorService final
    : public v1::Detector::WithRawCallbackMethod_Detect<
          v1::Detector::WithRawCallbackMethod_Classify<
              v1::Detector::WithCallbackMethod_GetStatus<v1::Detector::Service>>> {
 public:
  explicit DetectorService(const Backend& backend) : backend_(backend) {}

  grpc::ServerUnaryReactor* Detect(grpc::CallbackServerContext* context,
                                   const grpc::ByteBuffer* request,
                                   grpc::ByteBuffer* reply) override {
    return Start<v1::DetectRequest, v1::DetectResponse>(*context, *request, *reply);
  }

  grpc::ServerUnaryReactor* Classify(grpc::CallbackServerContext* context,
                                     const grpc::ByteBuffer* request,
                                     grpc::ByteBuffer* reply) override {
    return Start<v1::ClassifyRequest, v1::ClassifyResponse>(*context, *request, *reply);
  }

  grpc::ServerUnaryReactor* GetStatus(grpc::CallbackServerContext* context,
                                      const v1::GetStatusRequest* /*request*/,
                                      v1::GetStatusResponse* reply) override {
    WriteStatus(backend_, *reply);
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }

 private:
  template <typename Message, typename Response>
  grpc::ServerUnaryReactor* Start(const grpc::CallbackServerContext& context,
                                  const grpc::ByteBuffer& request, grpc::ByteBuffer& reply) const {
    // The buffer belongs to this call alone, and gRPC only destroys it.
    return new ImageCall<Message, Response>(backend_, context,
                                            const_cast<grpc::ByteBuffer&>(request), reply);
  }

  const Backend backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDetectorService(const Backend& backend) {
  return std::make_unique<DetectorService>(backend);
}

}  // namespace yolo::server
