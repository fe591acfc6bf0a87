#include <unistd.h>

#include "client/camera.h"
#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/frame_reader.h"
#include "client/cli/image_run.h"
#include "client/formats/text.h"

namespace yolo::client {
namespace {

// Returns the bytes of each frame.
absl::StatusOr<size_t> DescribeRaw(const StreamOptions& options, size_t max_bytes,
                                   v1::RawImage& raw) {
  const auto [width, height] = *options.size;
  raw.set_format(options.pixel_format);
  raw.set_width(width);
  raw.set_height(height);
  const bool nv12 = options.pixel_format == v1::PIXEL_FORMAT_NV12;
  if (nv12 && (width % 2 != 0 || height % 2 != 0))
    return Invalid("--size: an NV12 frame has even sides");
  const size_t bytes = size_t{3} * width * height / (nv12 ? 2 : 1);
  if (bytes > max_bytes)
    return Invalid("a frame has over ", WithCommas(max_bytes),
                   " bytes, the server's --max-request-bytes");
  return bytes;
}

}  // namespace

absl::Status RunStream(const Client& client, const StreamOptions& options) {
  if (isatty(STDIN_FILENO) != 0)
    return Invalid("pipe frames in, as in: ffmpeg -i VIDEO -f mjpeg - | yolo-client stream");
  ASSIGN_OR_RETURN(const ImageRun run, ImageRun::Plan(client, options, v1::TASK_DETECT));
  v1::DetectStreamRequest blank;
  ASSIGN_OR_RETURN(*blank.mutable_request(), run.BlankRequest(options));
  size_t raw_bytes = 0;
  if (options.size) {
    ASSIGN_OR_RETURN(raw_bytes, DescribeRaw(options, run.max_request_bytes,
                                            *blank.mutable_request()->mutable_raw()));
  }

  size_t frames = 0;
  std::atomic<size_t> dropped = 0;
  std::atomic<size_t> failed = 0;
  std::atomic<bool> output_gone = false;
  const auto on_reply = [&](const v1::DetectStreamResponse& reply) {
    if (!reply.has_response()) ++(reply.has_failure() ? failed : dropped);
    if (!Print(FrameLine(reply)).ok()) output_gone = true;
  };
  const auto on_connection = [&](const absl::Status& status) {
    Note(status.ok()
             ? "connected again"
             : absl::StrCat("lost ", client.address(), " (", status.message(), "); trying again"));
  };
  Camera camera(client, {on_reply, on_connection}, options.every_frame);
  absl::Status status;
  for (FrameReader reader(STDIN_FILENO, raw_bytes, run.max_request_bytes);
       status.ok() && !output_gone;) {
    absl::StatusOr<std::string> bytes = reader.Next();
    status = bytes.status();
    if (!bytes.ok() || bytes->empty()) break;
    v1::DetectStreamRequest frame = blank;
    frame.set_frame_id(frames++);
    v1::DetectRequest& request = *frame.mutable_request();
    bytes->swap(options.size ? *request.mutable_raw()->mutable_pixels()
                             : *request.mutable_encoded());
    status = camera.Send(std::move(frame));
  }
  status.Update(camera.Finish());
  RETURN_IF_ERROR(status);
  if (output_gone) return Invalid("cannot write the results");
  if (frames == 0)
    return Invalid(
        "no frame came. Pipe them in, as in: ffmpeg -i VIDEO -f mjpeg - | yolo-client stream");
  if (dropped > 0)
    Note(WithCommas(dropped) + " of " + Count(frames, "frame") +
         " gave way to newer ones. For a file, pass --every-frame.");
  return failed == 0
             ? absl::OkStatus()
             : absl::UnknownError(WithCommas(failed) + " of " + Count(frames, "frame") + " failed");
}

}  // namespace yolo::client
