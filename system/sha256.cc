#include "system/sha256.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <memory>

#include "absl/strings/escaping.h"

namespace yolo {
namespace {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

std::string Hex(const Digest& digest) {
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

}  // namespace

std::string Sha256(std::string_view bytes) {
  Digest digest{};
  EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
  return Hex(digest);
}

std::string Sha256(std::istream& stream) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit(state.get(), EVP_sha256());
  std::array<char, 65536> buffer;
  while (stream.read(buffer.data(), buffer.size()).gcount() > 0) {
    EVP_DigestUpdate(state.get(), buffer.data(), stream.gcount());
  }
  Digest digest{};
  EVP_DigestFinal(state.get(), digest.data(), nullptr);
  return Hex(digest);
}

}  // namespace yolo
