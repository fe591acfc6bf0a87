// Where a program listens, or connects to.
#ifndef YOLO_SYSTEM_ADDRESS_H_
#define YOLO_SYSTEM_ADDRESS_H_

#include <string>

#include "absl/status/statusor.h"

namespace yolo {

struct Address {
  std::string host;  // A name or an IP address, without brackets.
  int port = 0;      // 0 asks for any free one.

  bool ipv6() const { return host.find(':') != std::string::npos; }
  // Judged by the text alone: "localhost", or an address of the loopback interface.
  bool loopback() const;
  // "127.0.0.1:80" or "[::1]:80".
  std::string ToString() const;
  bool operator==(const Address&) const = default;
};

// Reads HOST:PORT or [IPV6]:PORT. The host is required, so that no interface is opened by omission.
absl::StatusOr<Address> ParseAddress(const std::string& text);

// Settles on one IP address for the host, IPv4 if it has one, and checks that its port can be
// taken.
//
// Neither gRPC nor the metrics library tells its caller why it cannot listen, and given a name
// with two addresses, gRPC is content with one even if another server has the other.
absl::StatusOr<Address> ResolveForListening(const Address& address);

// Wakes whoever is waiting for connections on a resolved address, by opening one and closing it.
// Never blocks.
void Knock(const Address& address);

}  // namespace yolo

#endif  // YOLO_SYSTEM_ADDRESS_H_
