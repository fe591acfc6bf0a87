#ifndef YOLO_SERVER_RPC_TLS_CREDENTIALS_H_
#define YOLO_SERVER_RPC_TLS_CREDENTIALS_H_

#include <memory>

#include "server/security/credentials.h"

namespace grpc {
class ServerCredentials;
}  // namespace grpc

namespace yolo::server {

// Each handshake gets the certificate that `credentials` has then. Both must outlive the gRPC
// server. gRPC's own watcher of files would take up a key and a certificate that do not match.
std::shared_ptr<grpc::ServerCredentials> MakeServerCredentials(const Credentials& credentials);

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_TLS_CREDENTIALS_H_
