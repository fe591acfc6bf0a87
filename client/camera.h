#ifndef YOLO_CLIENT_CAMERA_H_
#define YOLO_CLIENT_CAMERA_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "client/client.h"

namespace yolo::client {

// One camera's DetectStream, opened again whenever it ends or its server has no working device.
// Every frame gets one reply, also while there is no server. Thread-safe.
class Camera {
 public:
  struct Handlers {
    // Both are called on any thread, one call at a time, and must not call the camera.
    std::function<void(const v1::DetectStreamResponse&)> on_reply;
    std::function<void(const absl::Status&)>
        on_connection;  // When it is lost, and OK when it is back.
  };

  // With `every_frame`, Send waits for the last frame's answer, and none is dropped.
  Camera(Client client, Handlers handlers, bool every_frame = false);
  ~Camera();

  // Takes the place of a frame that has not gone out yet. Fails once the server has refused the
  // stream for good.
  absl::Status Send(v1::DetectStreamRequest frame);
  // Waits for the last replies. Fails if the server is not there to give them.
  absl::Status Finish();

 private:
  void Run();
  // A server without a device sets `refusal`. The next stream may find another replica.
  absl::Status Connect(absl::Status& refusal);
  // These need mutex_.
  void Drop(uint64_t frame_id);
  void Take(const v1::DetectStreamResponse& reply);

  const Client client_;
  const Handlers handlers_;
  const bool every_frame_;

  std::mutex mutex_;  // Guards the fields below.
  std::condition_variable changed_;
  std::shared_ptr<const v1::DetectStreamRequest> next_;
  // Their images are kept only for `every_frame`.
  std::multimap<uint64_t, std::shared_ptr<const v1::DetectStreamRequest>> unanswered_;
  bool finishing_ = false;
  absl::Status connection_;
  std::optional<absl::Status> ended_;

  std::jthread thread_;
};

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CAMERA_H_
