#ifndef YOLO_SERVER_RPC_IMAGE_REQUEST_H_
#define YOLO_SERVER_RPC_IMAGE_REQUEST_H_

#include <optional>
#include <string>

#include "image/prepare.h"
#include "server/rpc/backend.h"
#include "server/rpc/payloads.h"
#include "server/rpc/replies.h"

namespace yolo::server {

// A Request that came as a message, by whichever call. A call derives from this to carry the answer
// back.
class ImageRequest : public Request {
 public:
  explicit ImageRequest(const Backend& from) : backend(from) { received = Clock::now(); }

  // Empties `wire`, unless it refuses the message as oversized or malformed.
  absl::StatusOr<Payloads> Parse(grpc::ByteBuffer& wire, google::protobuf::Message& message);
  // Checks all of the message but its image's bytes, which come apart from it. Finds the model,
  // unless that is set. Then it can be submitted.
  absl::Status Take(v1::DetectRequest& message, absl::Cord image);
  absl::Status Take(v1::ClassifyRequest& message, absl::Cord image);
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
  absl::Status TakeFrom(Message& message, absl::Cord image);

  absl::Cord image_;
  std::optional<image::RawImage> raw_;  // The layout of `image_`, unless that is a file.
  std::string request_id_;
};

// The file or the raw pixels of a DetectRequest or ClassifyRequest.
template <typename Message>
absl::Cord ImageOf(const Message& message, const Payloads& payloads) {
  return payloads.Get(message.has_raw() ? message.raw().pixels() : message.encoded());
}

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_IMAGE_REQUEST_H_
