#include "client/policy.h"

#include <arpa/inet.h>

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"

namespace yolo::client {

bool IsOnThisMachine(std::string_view address) {
  for (const std::string_view scheme : {"dns:///", "ipv4:", "ipv6:"}) {
    if (address.starts_with(scheme)) address.remove_prefix(scheme.size());
  }
  std::string host = absl::AsciiStrToLower(std::string(address.substr(0, address.rfind(':'))));
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  if (host.starts_with("::ffff:")) host.erase(0, host.rfind(':') + 1);

  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET || v4.s_addr == INADDR_ANY;
  }
  if (in6_addr v6{}; inet_pton(AF_INET6, host.c_str(), &v6) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&v6) || IN6_IS_ADDR_UNSPECIFIED(&v6);
  }
  return host == "localhost" || host.ends_with(".localhost") || address.starts_with("unix:");
}

std::optional<std::chrono::milliseconds> RetryPolicy::PauseAfter(absl::StatusCode failure) {
  using std::chrono::milliseconds;
  if (failure == absl::StatusCode::kResourceExhausted) {
    return milliseconds(10 << std::min(times_full_++, 6));
  }
  // Enough to get past a replica that is being replaced, without hiding an outage.
  if (failure == absl::StatusCode::kUnavailable && (times_unavailable_ < 4 || patient_)) {
    return milliseconds(100 << std::min(times_unavailable_++, 3));
  }
  return std::nullopt;
}

// If half of the replicas are unready, fewer than one request in a million then meets only those.
bool RetryPolicy::TryNextReplica() { return times_refused_++ < 16; }

}  // namespace yolo::client
