#include "server/metrics/metrics_endpoint.h"

#include <chrono>
#include <exception>
#include <thread>

#include "absl/strings/str_cat.h"

namespace yolo::server {
namespace {

class Source final : public prometheus::Collectable {
 public:
  explicit Source(MetricsEndpoint::Collect collect) : collect_(std::move(collect)) {}

  std::vector<prometheus::MetricFamily> Collect() const override { return collect_(); }

 private:
  const MetricsEndpoint::Collect collect_;
};

}  // namespace

absl::StatusOr<MetricsEndpoint> MetricsEndpoint::Start(const Address& address, Collect collect) {
  MetricsEndpoint endpoint;
  try {
    // A connection that says nothing holds a thread until the timeout.
    endpoint.exposer_ = std::make_unique<prometheus::Exposer>(std::vector<std::string>{
        "listening_ports", address.ToString(), "num_threads", "4", "request_timeout_ms", "5000"});
  } catch (const std::exception& error) {
    const char* cause = address.ipv6() ? "the HTTP library may lack IPv6, as Debian 12's does. "
                                         "Give --metrics-listen an IPv4 address."
                                       : error.what();
    return absl::UnavailableError(
        absl::StrCat("cannot serve metrics on ", address.ToString(), ": ", cause));
  }
  endpoint.address_ = {address.host, endpoint.exposer_->GetListeningPorts().front()};
  endpoint.source_ = std::make_shared<Source>(std::move(collect));
  endpoint.exposer_->RegisterCollectable(endpoint.source_);
  return endpoint;
}

MetricsEndpoint::~MetricsEndpoint() {
  if (exposer_ == nullptr) return;
  // The HTTP library notices that it should stop only when a connection comes, or every 2 seconds.
  const std::jthread waker([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      Knock(address_);
    }
  });
  exposer_.reset();
}

}  // namespace yolo::server
