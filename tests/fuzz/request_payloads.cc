// The bytes are read as each request that carries images, and Protocol Buffers' own parse is the
// reference.
#include <google/protobuf/stubs/logging.h>
#include <grpcpp/support/byte_buffer.h>

#include "inference/inference.pb.h"
#include "server/rpc/payloads.h"
#include "tests/fuzz/target.h"
#include "yolo/v1/detector.pb.h"

namespace yolo::fuzz {
namespace {

namespace pb = google::protobuf;

// Puts each payload in the place of its ticket.
void Redeem(const server::Payloads& payloads, pb::Message& message) {
  const pb::Reflection& fields = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> present;
  fields.ListFields(message, &present);
  for (const pb::FieldDescriptor* field : present) {
    const bool is_payload = field->type() == pb::FieldDescriptor::TYPE_BYTES;
    if (!is_payload && (field->message_type() == nullptr || field->is_map())) continue;
    if (!field->is_repeated()) {
      is_payload ? fields.SetString(&message, field,
                                    std::string(payloads.Get(fields.GetString(message, field))))
                 : Redeem(payloads, *fields.MutableMessage(&message, field));
      continue;
    }
    for (int i = 0; i < fields.FieldSize(message, field); ++i) {
      is_payload ? fields.SetRepeatedString(
                       &message, field, i,
                       std::string(payloads.Get(fields.GetRepeatedString(message, field, i))))
                 : Redeem(payloads, *fields.MutableRepeatedMessage(&message, field, i));
    }
  }
}

template <typename Request>
bool RunAs(const std::string& bytes) {
  // As from the network, in pieces.
  std::vector<grpc::Slice> slices;
  for (size_t at = 0, size = 1; at <= bytes.size(); at += size, size *= 3)
    slices.emplace_back(bytes.substr(at, size));
  grpc::ByteBuffer wire(slices.data(), slices.size());
  Request ours;
  Request expected;
  const auto payloads = server::Payloads::Parse(wire, ours);
  if (!expected.ParseFromString(bytes)) return false;
  Expect(payloads.has_value(), "a valid request is accepted");
  Redeem(*payloads, ours);
  // Text, because NaN differs from itself and maps have no order.
  Expect(ours.DebugString() == expected.DebugString(), "a request keeps its contents");
  return true;
}

bool Run(const std::string& bytes) {
  const pb::LogSilencer quiet;
  const bool streamed = RunAs<v1::DetectStreamRequest>(bytes);
  const bool inferred = RunAs<inference::ModelInferRequest>(bytes);
  return RunAs<v1::DetectRequest>(bytes) || streamed || inferred;
}

std::vector<std::string> Seeds() {
  v1::DetectRequest encoded;
  encoded.set_encoded(std::string(12'000, 'e'));
  encoded.set_model("model");
  v1::DetectRequest raw;
  raw.mutable_raw()->set_width(2);
  raw.mutable_raw()->set_pixels("pixels");
  inference::ModelInferRequest tensors;
  tensors.add_inputs()->mutable_contents()->add_bytes_contents("first");
  tensors.add_raw_input_contents("second");
  (*tensors.mutable_parameters())["threshold"].set_string_param("0.5");
  return {encoded.SerializeAsString(), raw.SerializeAsString(), tensors.SerializeAsString()};
}

}  // namespace

// Mutated as bytes, not as a message, because wrong lengths are what this parser must survive.
const Target request_payloads{Run, Seeds};

}  // namespace yolo::fuzz
