#ifndef YOLO_SERVER_RPC_IMAGE_REQUEST_H_
#define YOLO_SERVER_RPC_IMAGE_REQUEST_H_

#include <optional>
#include <string>

#include "server/rpc/backend.h"
#include "server/rpc/replies.h"

namespace grpc {
class ByteBuffer;
}  // namespace grpc

namespace yolo::server {

// A Request that came as a message, by whichever call. A call derives from this to carry the answer
// back.
class ImageRequest : public Request {
 public:
  explicit ImageRequest(const Backend& from) : backend(from) { received = Clock::now(); }

  // Refuses an oversized message without copying it. Otherwise frees `wire`.
  absl::Status Parse(grpc::ByteBuffer& wire, google::protobuf::Message& message);
  // Checks all of the message but its pixels, and takes those out of it. Finds the model, unless
  // that is set. Then it can be submitted.
  absl::Status Take(v1::DetectRequest& message);
  absl::Status Take(v1::ClassifyRequest& message);
  // Before decoding, in place of its own: the image and options of a request for the same model.
  void TakeOver(ImageRequest& newer);

  absl::StatusOr<image::Frame> Decode() override;

  // Once it has completed successfully.
  template <typename Reply>
  void Answer(Reply& reply) {
    WriteReply(*this, reply);
    reply.set_request_id(std::move(request_id_));
  }

 protected:
  const Backend& backend;

 private:
  template <typename Message>
  absl::Status TakeFrom(Message& message);

  std::string encoded_;
  std::optional<v1::RawImage> raw_;
  std::string request_id_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_IMAGE_REQUEST_H_
