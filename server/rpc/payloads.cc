#include "server/rpc/payloads.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <vector>

namespace yolo::server {
namespace {

namespace pb = google::protobuf;
using Wire = pb::internal::WireFormatLite;

struct Ticket {
  int start = 0;
  int size = 0;
};

// Copies the next `size` bytes of `in`, which are a message of this type, with tickets in place of
// its payloads. The API's types do not contain themselves, which bounds the recursion.
bool CopyWithTickets(pb::io::CodedInputStream& in, int size, const pb::Descriptor& type,
                     std::string& copy) {
  pb::io::StringOutputStream stream(&copy);
  pb::io::CodedOutputStream out(&stream);
  const auto outer_limit = in.PushLimit(size);
  while (in.BytesUntilLimit() > 0) {
    const uint32_t tag = in.ReadTag();
    const pb::FieldDescriptor* field = Wire::GetTagWireType(tag) == Wire::WIRETYPE_LENGTH_DELIMITED
                                           ? type.FindFieldByNumber(Wire::GetTagFieldNumber(tag))
                                           : nullptr;
    const bool is_payload = field != nullptr && field->type() == pb::FieldDescriptor::TYPE_BYTES;
    if (!is_payload && (field == nullptr || field->message_type() == nullptr)) {
      if (!Wire::SkipField(&in, tag, &out)) return false;
      continue;
    }
    int length = 0;
    if (!in.ReadVarintSizeAsInt(&length) || length > in.BytesUntilLimit()) return false;
    std::string contents;
    if (is_payload) {
      const Ticket ticket{in.CurrentPosition(), length};
      if (length > 0) contents.assign(reinterpret_cast<const char*>(&ticket), sizeof ticket);
      if (!in.Skip(length)) return false;
    } else if (!CopyWithTickets(in, length, *field->message_type(), contents)) {
      return false;
    }
    Wire::WriteBytes(field->number(), contents, &out);
  }
  in.PopLimit(outer_limit);
  return true;
}

absl::Cord Share(const std::vector<grpc::Slice>& slices) {
  // A slice keeps the whole of a larger buffer alive, so small ones are copied.
  constexpr size_t kLeastSharedBytes = 4096;
  absl::Cord cord;
  for (const grpc::Slice& slice : slices) {
    const absl::string_view bytes(reinterpret_cast<const char*>(slice.begin()), slice.size());
    bytes.size() < kLeastSharedBytes ? cord.Append(bytes)
                                     : cord.Append(absl::MakeCordFromExternal(
                                           bytes, [slice] {}));
  }
  return cord;
}

bool ParseWithTickets(grpc::ByteBuffer& wire, pb::Message& message) {
  grpc::ProtoBufferReader reader(&wire);
  pb::io::CodedInputStream in(&reader);
  std::string copy;
  return CopyWithTickets(in, static_cast<int>(wire.Length()), *message.GetDescriptor(), copy) &&
         message.ParseFromString(copy);
}

}  // namespace

std::optional<Payloads> Payloads::Parse(grpc::ByteBuffer& wire, pb::Message& message) {
  std::vector<grpc::Slice> slices;
  if (!wire.Dump(&slices).ok() || !ParseWithTickets(wire, message)) return std::nullopt;
  wire.Clear();
  Payloads payloads;
  payloads.wire_ = Share(slices);
  return payloads;
}

absl::Cord Payloads::Get(const std::string& ticket) const {
  Ticket place;
  ticket.copy(reinterpret_cast<char*>(&place), sizeof place);
  return wire_.Subcord(place.start, place.size);
}

}  // namespace yolo::server
