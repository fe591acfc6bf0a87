#include "server/rpc/tls_credentials.h"

#include <grpc/grpc_security.h>
#include <grpcpp/security/server_credentials.h>

namespace yolo::server {
namespace {

class ReloadingCredentials final : public grpc::ServerCredentials {
 public:
  explicit ReloadingCredentials(const Credentials& source) : source_(source) {}

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    const auto clients = source_.tls()->authority.empty()
                             ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                             : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
    grpc_server_credentials* const credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(clients, Fetch, this));
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  static grpc_ssl_certificate_config_reload_status Fetch(
      void* user, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<ReloadingCredentials*>(user);
    const std::shared_ptr<const Tls> tls = self.source_.tls();
    const std::lock_guard lock(self.mutex_);
    if (std::exchange(self.given_, tls) == tls) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const grpc_ssl_pem_key_cert_pair pair{tls->key.c_str(), tls->certificate.c_str()};
    // gRPC insists on an authority even where it asks clients for nothing.
    const std::string& authority = tls->authority.empty() ? tls->certificate : tls->authority;
    *config = grpc_ssl_server_certificate_config_create(authority.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const Credentials& source_;
  std::mutex mutex_;
  std::shared_ptr<const Tls> given_;  // Guarded by mutex_.
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> MakeServerCredentials(const Credentials& credentials) {
  if (credentials.tls() == nullptr) return grpc::InsecureServerCredentials();
  return std::make_shared<ReloadingCredentials>(credentials);
}

}  // namespace yolo::server
