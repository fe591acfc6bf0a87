// Abseil and gRPC number their codes alike.
#ifndef YOLO_PROTO_GRPC_STATUS_H_
#define YOLO_PROTO_GRPC_STATUS_H_

#include <grpcpp/support/status.h>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace yolo {

inline grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), absl::StrCat(status.message())};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

// gRPC buries why it cannot reach a server at the end of a chain of causes.
inline std::string LastCause(const grpc::Status& status) {
  const std::string& message = status.error_message();
  const size_t colon = message.rfind(": ");
  return colon == std::string::npos ? message : message.substr(colon + 2);
}

}  // namespace yolo

#endif  // YOLO_PROTO_GRPC_STATUS_H_
