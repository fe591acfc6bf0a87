#ifndef YOLO_SERVER_RPC_PAYLOADS_H_
#define YOLO_SERVER_RPC_PAYLOADS_H_

#include <google/protobuf/message.h>

#include <optional>
#include <string>

#include "absl/strings/cord.h"

namespace grpc {
class ByteBuffer;
}  // namespace grpc

namespace yolo::server {

// The contents of a message's `bytes` fields, left in the buffers that gRPC received them into.
// Protocol Buffers would copy them, on gRPC's thread, which for raw pixels costs more than all
// else.
class Payloads {
 public:
  // Like an ordinary parse, but each `bytes` field of `message` holds a ticket for Get instead.
  // Empties `wire`, unless the message is malformed, which gives nothing.
  static std::optional<Payloads> Parse(grpc::ByteBuffer& wire, google::protobuf::Message& message);

  // Keeps only its own part of the buffers alive. A field that was not sent gives no bytes.
  absl::Cord Get(const std::string& ticket) const;

 private:
  absl::Cord wire_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_PAYLOADS_H_
