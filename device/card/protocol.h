// Between card.proto and the types on either side of it. Neither side trusts what it reads.
#ifndef YOLO_DEVICE_CARD_PROTOCOL_H_
#define YOLO_DEVICE_CARD_PROTOCOL_H_

#include <span>

#include "absl/status/statusor.h"
#include "device/device.h"
#include "model/network.h"
#include "yolo/card/v1/card.pb.h"

namespace yolo::device::card {

namespace v1 = ::yolo::card::v1;

// A local worker's descriptors.
constexpr int kWorkerSocket = 3;
constexpr int kWorkerFrames = 4;

// Each side pings this often, and gives the other up after as long again.
constexpr int kPingPeriodMs = 4'000;
// For a gRPC channel or server.
template <typename Set>
void SetChannelArguments(const Set& set) {
  set("grpc.keepalive_time_ms", kPingPeriodMs);
  set("grpc.keepalive_timeout_ms", kPingPeriodMs);
  set("grpc.http2.max_pings_without_data", 0);
  set("grpc.http2.min_ping_interval_without_data_ms", kPingPeriodMs / 2);
  set("grpc.max_receive_message_length", INT32_MAX);
}

// What a message about one model has to agree with.
struct ModelShape {
  explicit ModelShape(const model::Network& network)
      : input(network.input),
        layers(static_cast<int>(network.layers.size())),
        classes(static_cast<int>(network.labels.size())),
        top_k(network.head.top_k) {}

  image::FrameFormat input;
  int layers;
  int classes;
  int top_k;
};

// An image, as the card's side has it.
struct Input {
  const uint8_t* pixels() const { return unpacked.empty() ? shared : unpacked.data(); }

  const uint8_t* shared = nullptr;
  image::Pixels unpacked;
  hls::Options options{};
};

// A frame that lies in `shared` is only pointed at.
void WriteImage(const Job& job, const ModelShape& model, std::span<const uint8_t> shared,
                v1::Image& image);
absl::StatusOr<Input> ReadImage(const v1::Image& image, const ModelShape& model,
                                std::span<const uint8_t> shared);

v1::Event FaultEvent(const absl::Status& why);

void WriteDetections(std::span<const hls::Detection> detections, v1::Result& result);
// Fills in the job's outputs.
absl::Status ReadResult(const v1::Result& result, const ModelShape& model, Job& job);

}  // namespace yolo::device::card

#endif  // YOLO_DEVICE_CARD_PROTOCOL_H_
