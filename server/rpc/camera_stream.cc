#include "server/rpc/camera_stream.h"

#include <grpcpp/alarm.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <deque>

#include "proto/grpc_status.h"
#include "server/rpc/unary_call.h"
#include "server/text.h"

namespace yolo::server {
namespace {

// After a frame that was read for nothing. A camera of 60 frames a second is not held up by it,
// and one that floods fills its own connection instead of the server's time.
constexpr std::chrono::milliseconds kPauseAfterWaste(15);
// A client that reads no replies gets no more frames read.
constexpr size_t kMaxUnsentReplies = 32;

}  // namespace

// It has one frame in the Scheduler at a time, so streams take turns there, and one more waiting.
class CameraStreams::Stream final : public Reactor, public std::enable_shared_from_this<Stream> {
 public:
  Stream(CameraStreams& owner, const grpc::CallbackServerContext& context)
      : owner_(owner), backend_(owner.backend_), context_(context) {}

  void Begin() {
    if (const absl::Status status = Authenticate(backend_, context_); !status.ok())
      return Close(status);
    Proceed(std::unique_lock(mutex_));
  }

  void Close(const absl::Status& why) {
    std::unique_lock lock(mutex_);
    if (!closing_) closing_ = why;
    if (waiting_ != nullptr) Drop(*std::exchange(waiting_, nullptr));
    Proceed(std::move(lock));
  }

  std::list<std::shared_ptr<Stream>>::iterator entry;

 private:
  struct Frame final : ImageRequest {
    explicit Frame(std::shared_ptr<Stream> of)
        : ImageRequest(of->backend_), stream(std::move(of)) {}

    absl::StatusOr<image::Frame> Decode() override {
      stream->Refresh(*this);
      return ImageRequest::Decode();
    }
    void Complete(const absl::Status& status) override {
      std::shared_ptr(stream)->Complete(*this, status);
    }

    std::shared_ptr<Stream> stream;
    uint64_t id = 0;
    Scheduler::Claim claim;  // While it waits here.
  };

  void OnReadDone(bool ok) override {
    const auto frame = std::make_shared<Frame>(shared_from_this());
    v1::DetectStreamRequest message;
    absl::Status status;
    if (ok) {
      const absl::StatusOr<Payloads> payloads = frame->Parse(received_, message);
      status = payloads.status();
      frame->id = status.ok() ? message.frame_id() : PeekFrameId(received_);
      if (status.ok())
        status = frame->Take(*message.mutable_request(), ImageOf(message.request(), *payloads));
      received_.Clear();
      // A token may have been revoked since.
      if (const absl::Status allowed = Authenticate(backend_, context_); !allowed.ok())
        Close(allowed);
    }
    std::unique_lock lock(mutex_);
    reading_ = false;
    if (!ok) {
      if (!closing_) closing_ = absl::OkStatus();
    } else if (!status.ok()) {
      Reply(*frame, status);
    } else if (closing_) {
      Drop(*frame);
    } else {
      if (waiting_ != nullptr) Drop(*std::exchange(waiting_, nullptr));
      if (running_ != nullptr)
        frame->claim = backend_.scheduler.ClaimIfRoom(frame->priority, frame->bytes);
      running_ == nullptr || frame->claim != nullptr ? void(waiting_ = frame) : Drop(*frame);
    }
    Proceed(std::move(lock));
  }

  void OnWriteDone(bool ok) override {
    std::unique_lock lock(mutex_);
    writing_ = false;
    unsent_.pop_front();
    broken_ |= !ok;
    if (broken_ && !closing_) closing_ = absl::CancelledError();
    Proceed(std::move(lock));
  }

  void OnCancel() override {
    Close(absl::CancelledError());
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Frame> running = running_;
    lock.unlock();
    if (running != nullptr) backend_.scheduler.Cancel(*running);
  }

  void OnDone() override {
    backend_.metrics.CountStreams(-1);
    const std::shared_ptr<Stream> last = *entry;
    const std::lock_guard lock(owner_.mutex_);
    owner_.open_.erase(entry);
  }

  // A frame may have waited long for its turn, which then goes to the newest.
  void Refresh(Frame& frame) {
    std::unique_lock lock(mutex_);
    if (waiting_ == nullptr || waiting_->model != frame.model) return;
    const std::shared_ptr<Frame> newer = std::exchange(waiting_, nullptr);
    frame.TakeOver(*newer);
    std::swap(frame.id, newer->id);
    Drop(*newer);
    Proceed(std::move(lock));
  }

  void Complete(Frame& frame, const absl::Status& status) {
    std::unique_lock lock(mutex_);
    Reply(frame, status);
    const std::shared_ptr<Frame> done = std::exchange(running_, nullptr);
    Proceed(std::move(lock));
  }

  // The field comes first, as Protocol Buffers writes it.
  static uint64_t PeekFrameId(grpc::ByteBuffer& wire) {
    grpc::ProtoBufferReader reader(&wire);
    google::protobuf::io::CodedInputStream input(&reader);
    uint64_t id = 0;
    return input.ReadTag() == v1::DetectStreamRequest::kFrameIdFieldNumber << 3 &&
                   input.ReadVarint64(&id)
               ? id
               : 0;
  }

  // The rest need mutex_.
  void Drop(const Frame& frame) {
    backend_.metrics.RecordDrop(*frame.model);
    v1::DetectStreamResponse reply;
    reply.mutable_dropped();
    Queue(frame, reply);
    wasted_ = true;
  }

  void Reply(Frame& frame, const absl::Status& status) {
    backend_.metrics.RecordRequest(frame, status.code());
    v1::DetectStreamResponse reply;
    if (status.ok()) {
      frame.Answer(*reply.mutable_response());
    } else {
      reply.mutable_failure()->set_code(status.raw_code());
      reply.mutable_failure()->set_message(OneLine(absl::StrCat(status.message())));
      wasted_ = true;
    }
    Queue(frame, reply);
  }

  void Queue(const Frame& frame, v1::DetectStreamResponse& reply) {
    reply.set_frame_id(frame.id);
    bool owned = false;
    grpc::SerializationTraits<v1::DetectStreamResponse>::Serialize(reply, &unsent_.emplace_back(),
                                                                   &owned);
  }

  // Starts whatever can start. gRPC never reacts from within these calls, but the Scheduler may.
  void Proceed(std::unique_lock<std::mutex> lock) {
    if (finished_) return;
    const bool submit = running_ == nullptr && waiting_ != nullptr;
    if (submit) running_ = std::exchange(waiting_, nullptr);
    if (!writing_ && !unsent_.empty() && !broken_) {
      writing_ = true;
      StartWrite(&unsent_.front());
    }
    if (!closing_ && !reading_ && unsent_.size() < kMaxUnsentReplies) {
      reading_ = true;
      std::exchange(wasted_, false) ? Pause() : StartRead(&received_);
    }
    if (closing_ && running_ == nullptr && !writing_) {
      finished_ = true;
      Finish(ToGrpc(*closing_));
    }
    if (!submit) return;
    const std::shared_ptr<Frame> frame = running_;
    lock.unlock();
    frame->claim.reset();
    backend_.scheduler.Submit(*frame);
  }

  void Pause() {
    pause_.emplace().Set(std::chrono::system_clock::now() + kPauseAfterWaste,
                         [weak = weak_from_this()](bool expired) {
                           const std::shared_ptr<Stream> self = expired ? weak.lock() : nullptr;
                           if (self == nullptr) return;
                           const std::lock_guard lock(self->mutex_);
                           if (!self->finished_) self->StartRead(&self->received_);
                         });
  }

  CameraStreams& owner_;
  const Backend& backend_;
  const grpc::CallbackServerContext& context_;
  grpc::ByteBuffer received_;

  std::mutex mutex_;  // Guards the fields below.
  std::shared_ptr<Frame> running_;
  std::shared_ptr<Frame> waiting_;
  std::deque<grpc::ByteBuffer> unsent_;
  std::optional<grpc::Alarm> pause_;
  std::optional<absl::Status> closing_;  // No more frames are taken.
  bool reading_ = false;                 // Or pausing.
  bool wasted_ = false;
  bool writing_ = false;
  bool broken_ = false;
  bool finished_ = false;
};

CameraStreams::Reactor* CameraStreams::Open(const grpc::CallbackServerContext& context) {
  const auto stream = std::make_shared<Stream>(*this, context);
  backend_.metrics.CountStreams(1);
  std::unique_lock lock(mutex_);
  stream->entry = open_.insert(open_.end(), stream);
  const bool ended = ended_;
  lock.unlock();
  ended ? stream->Close(Stopping()) : stream->Begin();
  return stream.get();
}

void CameraStreams::End() {
  std::unique_lock lock(mutex_);
  ended_ = true;
  const auto streams = open_;
  lock.unlock();
  for (const auto& stream : streams) stream->Close(Stopping());
}

}  // namespace yolo::server
