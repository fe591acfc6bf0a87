#ifndef YOLO_SERVER_SECURITY_CREDENTIALS_H_
#define YOLO_SERVER_SECURITY_CREDENTIALS_H_

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "system/address.h"
#include "system/file_stamp.h"
#include "system/tls.h"

namespace yolo::server {

struct SecurityConfig {
  TlsFiles tls;  // With an authority, clients need certificates.
  std::filesystem::path token_file;
  bool insecure = false;
  bool public_metrics = false;
};

// Fails, naming the flags, if a resolved address would let strangers in or expose tokens.
absl::Status CheckExposure(const SecurityConfig& config, const Address& rpc,
                           const Address& metrics);

// The server's certificate and tokens, as their files last had them in good order. Thread-safe, but
// only one thread may reload.
class Credentials {
 public:
  static absl::StatusOr<std::unique_ptr<Credentials>> Load(const SecurityConfig& config);

  // Takes up changes once the files have stayed the same from one call to the next. Logs what it
  // does.
  void Reload();

  // Null without TLS. The same pointer until the files change.
  std::shared_ptr<const Tls> tls() const;
  bool needs_token() const { return !config_.token_file.empty(); }
  // `authorization` is the header's value.
  absl::Status Check(std::string_view authorization) const;

 private:
  explicit Credentials(SecurityConfig config) : config_(std::move(config)) {}
  std::vector<FileStamp> Stamps() const;
  absl::Status ReadTlsFiles();
  absl::Status ReadTokenFile();

  const SecurityConfig config_;
  std::vector<FileStamp> seen_;
  std::vector<FileStamp> read_;
  std::string complaint_;

  mutable std::mutex mutex_;  // Guards the fields below.
  std::shared_ptr<const Tls> tls_;
  // Comparing hashes takes a time that tells nothing of a token.
  std::set<std::string> token_hashes_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_SECURITY_CREDENTIALS_H_
