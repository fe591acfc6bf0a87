#include "server/rpc/payloads.h"

#include <grpcpp/support/byte_buffer.h>

#include <random>

#include "tests/testing.h"
#include "yolo/v1/detector.pb.h"

namespace yolo::server {
namespace {

// The message as Payloads parses it from slices of this size, with its payloads put back.
std::optional<std::string> ThroughPayloads(const std::string& bytes, size_t slice_bytes) {
  std::vector<grpc::Slice> slices;
  for (size_t at = 0; at < bytes.size(); at += slice_bytes)
    slices.emplace_back(bytes.substr(at, slice_bytes));
  grpc::ByteBuffer wire(slices.data(), slices.size());
  slices.clear();
  v1::DetectStreamRequest message;
  const std::optional<Payloads> payloads = Payloads::Parse(wire, message);
  if (!payloads) return std::nullopt;
  const auto redeem = [&](std::string* field) { *field = std::string(payloads->Get(*field)); };
  if (message.request().has_raw())
    redeem(message.mutable_request()->mutable_raw()->mutable_pixels());
  if (message.request().has_encoded()) redeem(message.mutable_request()->mutable_encoded());
  return message.DebugString();
}

std::optional<std::string> Plainly(const std::string& bytes) {
  v1::DetectStreamRequest message;
  if (!message.ParseFromString(bytes)) return std::nullopt;
  return message.DebugString();
}

std::string Frame(bool raw, size_t image_bytes) {
  v1::DetectStreamRequest message;
  message.set_frame_id(300);
  v1::DetectRequest& request = *message.mutable_request();
  request.set_threshold(0.5);
  request.add_class_ids(7);
  request.add_regions()->set_width(3);
  (*request.mutable_class_thresholds())["dog"] = 1;
  if (raw) request.mutable_raw()->set_width(9);
  std::string& image = raw ? *request.mutable_raw()->mutable_pixels() : *request.mutable_encoded();
  std::generate_n(std::back_inserter(image), image_bytes, std::mt19937(image_bytes));
  return message.SerializeAsString();
}

TEST(Payloads, AreTheSameHoweverTheMessageIsSlicedOrMerged) {
  for (const std::string& bytes :
       {std::string(), Frame(true, 30'000), Frame(false, 30'000), Frame(false, 0),
        Frame(true, 20) + Frame(true, 9000), Frame(true, 20) + Frame(false, 5) + Frame(true, 0)}) {
    for (const size_t slice_bytes : {1, 100, 5000, 100'000}) {
      ASSERT_TRUE(ThroughPayloads(bytes, slice_bytes) == Plainly(bytes).value()) << slice_bytes;
    }
  }
}

TEST(Payloads, JudgeADamagedMessageAsProtocolBuffersDoes) {
  const google::protobuf::LogSilencer about_utf8;
  std::mt19937 bits(1);
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = Frame(round % 2 == 0, 6);
    bytes[bits() % bytes.size()] = static_cast<char>(bits());
    if (round % 5 == 0) bytes.resize(bits() % bytes.size());
    ASSERT_EQ(ThroughPayloads(bytes, 7), Plainly(bytes)) << round;
  }
}

}  // namespace
}  // namespace yolo::server
