// Certificates and keys, checked before a library gets them: gRPC takes bad ones without a word,
// and then fails every handshake.
#ifndef YOLO_SYSTEM_TLS_H_
#define YOLO_SYSTEM_TLS_H_

#include <chrono>
#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace yolo {

// PEM files. An empty path stands for none.
struct TlsFiles {
  std::filesystem::path certificate;  // One's own, and after it any intermediates.
  std::filesystem::path key;
  std::filesystem::path authority;  // Whose certificates the other side may show.
};

// The files' contents.
struct Tls {
  std::string certificate;
  std::string key;
  std::string authority;
  std::chrono::system_clock::time_point expires;  // Of `certificate`.

  bool operator==(const Tls&) const = default;
};

// Fails, naming the file, unless each can be parsed, the key is the certificate's, and that is
// valid now. No message holds any of a file's content.
absl::StatusOr<Tls> ReadTls(const TlsFiles& files);

}  // namespace yolo

#endif  // YOLO_SYSTEM_TLS_H_
