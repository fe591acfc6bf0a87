#include "client/camera.h"

#include <grpcpp/channel.h>

#include "proto/grpc_status.h"
#include "yolo/v1/detector.grpc.pb.h"

namespace yolo::client {
namespace {

constexpr std::chrono::milliseconds kPauseBeforeRetry(200);
constexpr int kRetriesAtTheEnd = 25;
// More would only grow stale in the network's buffers: one that the server works on, one that waits
// there, and one to take its place.
constexpr size_t kMaxUnanswered = 3;

}  // namespace

Camera::Camera(Client client, Handlers handlers, bool every_frame)
    : client_(std::move(client)),
      handlers_(std::move(handlers)),
      every_frame_(every_frame),
      thread_([this] { Run(); }) {}

Camera::~Camera() { Finish().IgnoreError(); }

absl::Status Camera::Send(v1::DetectStreamRequest frame) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] {
    return !every_frame_ || ended_ || (next_ == nullptr && unanswered_.empty());
  });
  if (ended_) return *ended_;
  if (next_ != nullptr) Drop(next_->frame_id());
  next_ = std::make_shared<v1::DetectStreamRequest>(std::move(frame));
  changed_.notify_all();
  return absl::OkStatus();
}

absl::Status Camera::Finish() {
  std::unique_lock lock(mutex_);
  finishing_ = true;
  changed_.notify_all();
  changed_.wait(lock, [this] { return ended_.has_value(); });
  return *ended_;
}

void Camera::Drop(uint64_t frame_id) {
  v1::DetectStreamResponse reply;
  reply.set_frame_id(frame_id);
  reply.mutable_dropped();
  handlers_.on_reply(reply);
}

void Camera::Take(const v1::DetectStreamResponse& reply) {
  const auto found = unanswered_.find(reply.frame_id());
  if (found == unanswered_.end()) return;
  if (!connection_.ok() && reply.has_response())
    handlers_.on_connection(connection_ = absl::OkStatus());
  const auto frame = unanswered_.extract(found);
  const int code = reply.failure().code();
  const bool passing =
      reply.has_dropped() || code == grpc::RESOURCE_EXHAUSTED || code == grpc::UNAVAILABLE;
  every_frame_&& passing ? void(next_ = frame.mapped()) : handlers_.on_reply(reply);
  changed_.notify_all();
}

void Camera::Run() {
  for (int retries = 0;; std::this_thread::sleep_for(kPauseBeforeRetry)) {
    absl::Status refusal;
    absl::Status status = Connect(refusal);
    if (status.ok()) status = refusal;
    // A server that waits for a card is there, and worth waiting for.
    if (!refusal.ok()) retries = 0;
    const std::lock_guard lock(mutex_);
    for (const auto& [id, frame] : std::exchange(unanswered_, {}))
      every_frame_ ? void(next_ = frame) : Drop(id);
    const bool passing = absl::IsUnavailable(status) || absl::IsCancelled(status) ||
                         absl::IsInternal(status) || absl::IsUnknown(status) || status.ok();
    if (!passing || (finishing_ && (next_ == nullptr || ++retries > kRetriesAtTheEnd))) {
      if (next_ != nullptr) Drop(next_->frame_id());
      ended_ = status;
      return changed_.notify_all();
    }
    if (connection_.ok() && !status.ok()) handlers_.on_connection(connection_ = status);
  }
}

absl::Status Camera::Connect(absl::Status& refusal) {
  grpc::ClientContext context;
  client_.Authorize(context);
  v1::Detector::Stub stub(client_.channel());
  const auto stream = stub.DetectStream(&context);
  bool open = true;  // Guarded by mutex_, as `refusal` is meanwhile.
  std::jthread writer([&] {
    for (std::unique_lock lock(mutex_);;) {
      const auto sendable = [&] { return next_ != nullptr && unanswered_.size() < kMaxUnanswered; };
      changed_.wait(lock, [&] {
        return !open || !refusal.ok() || sendable() ||
               (finishing_ && next_ == nullptr && unanswered_.empty());
      });
      if (!open) return;
      const auto frame = refusal.ok() ? std::exchange(next_, nullptr) : nullptr;
      if (frame != nullptr) unanswered_.emplace(frame->frame_id(), every_frame_ ? frame : nullptr);
      lock.unlock();
      if (frame == nullptr) return void(stream->WritesDone());
      if (!stream->Write(*frame)) return;
      lock.lock();
    }
  });
  for (v1::DetectStreamResponse reply; stream->Read(&reply);) {
    const std::lock_guard lock(mutex_);
    if (reply.failure().code() == grpc::UNAVAILABLE)
      refusal = absl::UnavailableError(reply.failure().message());
    Take(reply);
  }
  {
    const std::lock_guard lock(mutex_);
    open = false;
    changed_.notify_all();
  }
  const grpc::Status status = stream->Finish();
  return status.error_code() == grpc::UNAVAILABLE ? absl::UnavailableError(LastCause(status))
                                                  : FromGrpc(status);
}

}  // namespace yolo::client
