#include "server/rpc/image_request.h"

#include <grpcpp/support/byte_buffer.h>

#include <new>

#include "image/large_blocks.h"
#include "server/rpc/request_options.h"
#include "system/status.h"

namespace yolo::server {
namespace {

// What decoding a file is taken to need. A 16-bit PNG does, and a baseline JPEG needs far less.
constexpr int kDecodedBytesPerPixel = 8;

std::optional<image::RawFormat> ToRawFormat(v1::PixelFormat format) {
  switch (format) {
    case v1::PIXEL_FORMAT_RGB:
      return image::RawFormat::kRgb;
    case v1::PIXEL_FORMAT_BGR:
      return image::RawFormat::kBgr;
    case v1::PIXEL_FORMAT_NV12:
      return image::RawFormat::kNv12;
    default:
      return std::nullopt;
  }
}

template <typename Message>
absl::Status CheckImageFields(const Message& message) {
  if (message.image_case() == Message::IMAGE_NOT_SET) {
    return Invalid("image: missing. Set `encoded` to an image file's bytes, or `raw` to pixels.");
  }
  if (message.has_raw() && !ToRawFormat(message.raw().format())) {
    return Invalid("raw.format: ", message.raw().format(),
                   " is not PIXEL_FORMAT_RGB, PIXEL_FORMAT_BGR or PIXEL_FORMAT_NV12.");
  }
  return absl::OkStatus();
}

absl::StatusOr<image::Frame> ExplainFailure(absl::StatusOr<image::Frame> frame) {
  if (frame.ok()) return frame;
  const absl::Status& status = frame.status();
  const char* hint =
      absl::IsOutOfRange(status) ? " The server's --max-pixels sets the limit on pixels." : "";
  return absl::Status(status.code(), absl::StrCat("image: ", status.message(), hint));
}

}  // namespace

absl::StatusOr<Payloads> ImageRequest::Parse(grpc::ByteBuffer& wire,
                                             google::protobuf::Message& message) {
  bytes = static_cast<int64_t>(wire.Length());
  if (bytes > backend.limits.max_bytes) {
    return absl::OutOfRangeError(
        absl::StrCat("The request has ", WithCommas(bytes), " bytes, and the limit is ",
                     WithCommas(backend.limits.max_bytes),
                     ". Send a smaller image, or raise the server's --max-request-bytes."));
  }
  if (std::optional<Payloads> payloads = Payloads::Parse(wire, message))
    return *std::move(payloads);
  return Invalid("The request is not a ", message.GetTypeName(),
                 ", or has text that is not UTF-8.");
}

template <typename Message>
absl::Status ImageRequest::TakeFrom(Message& message, absl::Cord image) {
  if (model == nullptr) {
    ASSIGN_OR_RETURN(model, backend.models.Find(message.model()));
  }
  ASSIGN_OR_RETURN(job.options, ReadOptions(message, *model));
  RETURN_IF_ERROR(CheckImageFields(message));
  if (!v1::Priority_IsValid(message.priority()))
    return Invalid("priority: ", message.priority(), " is not PRIORITY_LIVE or PRIORITY_BULK.");
  priority = message.priority() == v1::PRIORITY_BULK ? kBulk : kLive;
  bytes += static_cast<int64_t>(model->network.input.pixels()) * image::Frame::kBytesPerPixel;
  image_ = std::move(image);
  if (const v1::RawImage& raw = message.raw(); message.has_raw())
    raw_ = {*ToRawFormat(raw.format()), raw.width(), raw.height(), raw.bytes_per_row()};
  request_id_ = std::move(*message.mutable_request_id());
  return absl::OkStatus();
}

absl::Status ImageRequest::Take(v1::DetectRequest& message, absl::Cord image) {
  return TakeFrom(message, std::move(image));
}
absl::Status ImageRequest::Take(v1::ClassifyRequest& message, absl::Cord image) {
  return TakeFrom(message, std::move(image));
}

void ImageRequest::TakeOver(ImageRequest& newer) {
  received = newer.received;
  job.options = newer.job.options;
  image_.swap(newer.image_);
  raw_.swap(newer.raw_);
  request_id_.swap(newer.request_id_);
}

absl::StatusOr<image::Frame> ImageRequest::Decode() try {
  // The image is freed before the model runs.
  absl::Cord pieces = std::exchange(image_, {});
  Scheduler::Claim claim;
  const image::Provision provision{{&backend.frames}, [&](int64_t pixels) {
                                     claim = backend.scheduler.ClaimToDecode(
                                         priority, pixels * kDecodedBytesPerPixel);
                                   }};
  const image::FrameFormat& format = model->network.input;
  if (std::optional<image::RawImage> raw = raw_) {
    raw->pieces = &pieces;
    return ExplainFailure(image::Prepare(*raw, format, backend.limits.max_pixels, provision));
  }
  image::Pixels file(pieces.size(), image::Pixels::allocator_type{&image::LargeBlocks()});
  image::CopyPieces(std::exchange(pieces, {}), file.data());
  const std::string_view encoded(reinterpret_cast<const char*>(file.data()), file.size());
  return ExplainFailure(image::Prepare(encoded, format, backend.limits.max_pixels, provision));
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError(
      "image: the server has no memory free to decode it. Retry later.");
}

}  // namespace yolo::server
