#include "server/security/credentials.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "server/text.h"
#include "system/log.h"
#include "system/sha256.h"
#include "system/status.h"
#include "system/tokens.h"

namespace yolo::server {

absl::Status CheckExposure(const SecurityConfig& config, const Address& rpc,
                           const Address& metrics) {
  if (config.insecure) return absl::OkStatus();
  if (!rpc.loopback() && (config.tls.certificate.empty() ||
                          (config.tls.authority.empty() && config.token_file.empty()))) {
    return Invalid("--listen ", rpc.ToString(),
                   " is beyond loopback. Pass --tls-cert and --tls-key, with --token-file or "
                   "--tls-client-ca. On a network that you trust, pass --insecure.");
  }
  if (!metrics.loopback() && !config.public_metrics) {
    return Invalid("--metrics-listen ", metrics.ToString(),
                   " is beyond loopback, and metrics have no TLS or token. If anyone there may "
                   "see the models' names and the load, pass --public-metrics.");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Credentials>> Credentials::Load(const SecurityConfig& config) {
  std::unique_ptr<Credentials> credentials(new Credentials(config));
  credentials->seen_ = credentials->read_ = credentials->Stamps();
  RETURN_IF_ERROR(credentials->ReadTlsFiles());
  RETURN_IF_ERROR(credentials->ReadTokenFile());
  return credentials;
}

std::vector<FileStamp> Credentials::Stamps() const {
  return {StampOf(config_.tls.certificate), StampOf(config_.tls.key),
          StampOf(config_.tls.authority), StampOf(config_.token_file)};
}

absl::Status Credentials::ReadTlsFiles() {
  if (config_.tls.certificate.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(Tls tls, ReadTls(config_.tls));
  const std::lock_guard lock(mutex_);
  if (tls_ == nullptr || *tls_ != tls) tls_ = std::make_shared<Tls>(std::move(tls));
  return absl::OkStatus();
}

absl::Status Credentials::ReadTokenFile() {
  if (!needs_token()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Tokens tokens, ReadTokens(config_.token_file));
  const std::lock_guard lock(mutex_);
  // Whatever else is wrong with the file, a token that has left it is revoked.
  token_hashes_.clear();
  for (const std::string& token : tokens.good) token_hashes_.insert(Sha256(token));
  return tokens.complaint;
}

void Credentials::Reload() {
  const std::vector<FileStamp> stamps = Stamps();
  // A failure is tried again, since a certificate may only be not valid yet.
  if (std::exchange(seen_, stamps) != stamps || (stamps == read_ && complaint_.empty())) return;
  read_ = stamps;
  absl::Status status = ReadTlsFiles();
  status.Update(ReadTokenFile());
  const std::string complaint = OneLine(absl::StrCat(status.message()));
  if (status.ok()) Log("reloaded the certificates and tokens");
  if (std::exchange(complaint_, complaint) != complaint && !status.ok())
    Log("not reloaded in full: ", complaint);
}

std::shared_ptr<const Tls> Credentials::tls() const {
  const std::lock_guard lock(mutex_);
  return tls_;
}

absl::Status Credentials::Check(std::string_view authorization) const {
  constexpr absl::string_view kScheme = "bearer ";
  const absl::string_view header(authorization.data(), authorization.size());
  if (!absl::StartsWithIgnoreCase(header, kScheme)) {
    return absl::UnauthenticatedError(
        "This server needs a token: \"authorization: Bearer TOKEN\", or yolo-client's "
        "--token-file.");
  }
  const std::string hash =
      Sha256(std::string(absl::StripAsciiWhitespace(header.substr(kScheme.size()))));
  const std::lock_guard lock(mutex_);
  return token_hashes_.contains(hash)
             ? absl::OkStatus()
             : absl::UnauthenticatedError("The token is not one of this server's.");
}

}  // namespace yolo::server
