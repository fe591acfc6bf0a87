#include "system/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <tuple>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "system/status.h"

namespace yolo {
namespace {

constexpr int kMaxPort = 65535;

std::error_code TryToBind(const addrinfo& address) {
  const int fd = socket(address.ai_family, address.ai_socktype | SOCK_CLOEXEC, 0);
  if (fd < 0) return {errno, std::system_category()};
  const absl::Cleanup closer = [fd] { close(fd); };
  // As the real listeners do, so that the last run's closing connections are no obstacle.
  const int on = 1;
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (bind(fd, address.ai_addr, address.ai_addrlen) != 0) return {errno, std::system_category()};
  return {};
}

}  // namespace

bool Address::loopback() const {
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  in6_addr v6{};
  return inet_pton(AF_INET6, host.c_str(), &v6) == 1 ? IN6_IS_ADDR_LOOPBACK(&v6)
                                                     : host == "localhost";
}

std::string Address::ToString() const {
  return absl::StrCat(ipv6() ? "[" + host + "]" : host, ":", port);
}

absl::StatusOr<Address> ParseAddress(const std::string& text) {
  const size_t colon = text.rfind(':');
  Address address{.host = text.substr(0, colon)};
  if (address.host.starts_with('[') && address.host.ends_with(']')) {
    address.host = address.host.substr(1, address.host.size() - 2);
  }
  const bool has_port = absl::SimpleAtoi(text.substr(colon + 1), &address.port) &&
                        address.port >= 0 && address.port <= kMaxPort;
  if (!has_port || address.host.empty() || address.ToString() != text) {
    return Invalid(text, " is not HOST:PORT with a port up to 65535, as in 127.0.0.1:50051 or ",
                   "[::1]:50051");
  }
  return address;
}

absl::StatusOr<Address> ResolveForListening(const Address& address) {
  const auto failure = [&](const std::string& cause) {
    return absl::UnavailableError("cannot listen on " + address.ToString() + ": " + cause);
  };
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* all = nullptr;
  if (const int error =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &all)) {
    return failure(gai_strerror(error));
  }
  const absl::Cleanup freer = [all] { freeaddrinfo(all); };
  const addrinfo* ipv4 = all;
  while (ipv4 != nullptr && ipv4->ai_family != AF_INET) ipv4 = ipv4->ai_next;
  const addrinfo& chosen = ipv4 != nullptr ? *ipv4 : *all;

  if (const std::error_code error = TryToBind(chosen)) {
    return failure(error.message() + (error == std::errc::address_in_use
                                          ? ". Stop the program that has it, or pick another port."
                                          : ". Pick another address or port."));
  }
  char host[NI_MAXHOST];
  if (const int error = getnameinfo(chosen.ai_addr, chosen.ai_addrlen, host, sizeof host, nullptr,
                                    0, NI_NUMERICHOST)) {
    return failure(gai_strerror(error));
  }
  return Address{host, address.port};
}

void Knock(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* target = nullptr;
  if (getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &target)) {
    return;
  }
  const absl::Cleanup freer = [target] { freeaddrinfo(target); };
  const int fd = socket(target->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0) return;
  std::ignore = connect(fd, target->ai_addr, target->ai_addrlen);
  close(fd);
}

}  // namespace yolo
