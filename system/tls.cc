#include "system/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <ctime>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/time/time.h"
#include "system/files.h"
#include "system/status.h"

namespace yolo {
namespace {

constexpr uint64_t kMaxPemBytes = 16 << 20;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

Owned<BIO> Reader(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all};
}

// Without this, OpenSSL would ask for one on the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*user*/) { return -1; }

// Checks all of the file's certificates, since a half-copied chain begins well.
absl::StatusOr<Owned<X509>> FirstCertificate(const std::filesystem::path& path,
                                             const std::string& text) {
  const Owned<BIO> reader = Reader(text);
  const auto next = [&] {
    return Owned<X509>(PEM_read_bio_X509(reader.get(), nullptr, NoPassword, nullptr), X509_free);
  };
  Owned<X509> first = next();
  for (bool more = first != nullptr; more;) more = next() != nullptr;
  if (first == nullptr || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return Invalid(path.string(), ": not a PEM certificate, or an incomplete one");
  }
  return first;
}

std::chrono::system_clock::time_point TimeOf(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  // The clock ends in 2262, and a certificate that never expires names 9999.
  parts.tm_year = std::min(parts.tm_year, 2200 - 1900);
  // Not through time_t, which ends in 2038 on a 32-bit board.
  return absl::ToChronoTime(absl::FromTM(parts, absl::UTCTimeZone()));
}

}  // namespace

absl::StatusOr<Tls> ReadTls(const TlsFiles& files) {
  const absl::Cleanup forget = ERR_clear_error;
  Tls tls;
  if (!files.authority.empty()) {
    ASSIGN_OR_RETURN(tls.authority, ReadFile(files.authority, kMaxPemBytes));
    RETURN_IF_ERROR(FirstCertificate(files.authority, tls.authority).status());
  }
  if (files.certificate.empty()) return tls;

  ASSIGN_OR_RETURN(tls.certificate, ReadFile(files.certificate, kMaxPemBytes));
  ASSIGN_OR_RETURN(tls.key, ReadFile(files.key, kMaxPemBytes));
  ASSIGN_OR_RETURN(const Owned<X509> certificate,
                   FirstCertificate(files.certificate, tls.certificate));
  const Owned<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(Reader(tls.key).get(), nullptr, NoPassword, nullptr), EVP_PKEY_free);
  if (key == nullptr)
    return Invalid(files.key.string(), ": not a PEM private key, or one with a password");
  if (X509_check_private_key(certificate.get(), key.get()) != 1) {
    return Invalid(files.key.string(), " is not the key of ", files.certificate.string());
  }
  const Owned<SSL_CTX> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  if (SSL_CTX_use_certificate(context.get(), certificate.get()) != 1) {
    return Invalid(files.certificate.string(),
                   ": its key or signature is too weak for this machine's OpenSSL");
  }
  const auto now = std::chrono::system_clock::now();
  tls.expires = TimeOf(X509_get0_notAfter(certificate.get()));
  if (tls.expires < now) return Invalid(files.certificate.string(), " has expired. Renew it.");
  if (TimeOf(X509_get0_notBefore(certificate.get())) > now) {
    return Invalid(files.certificate.string(), " is not valid yet. Check this machine's clock.");
  }
  return tls;
}

}  // namespace yolo
