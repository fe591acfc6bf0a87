#include "client/cli/frame_reader.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "system/status.h"

namespace yolo::client {
namespace {

constexpr std::string_view kJpegStart = "\xFF\xD8\xFF";
constexpr uint8_t kStartOfImage = 0xD8;
constexpr uint8_t kEndOfImage = 0xD9;
constexpr uint8_t kFirstWithLength = 0xC0;
constexpr uint8_t kFirstRestart = 0xD0;

}  // namespace

bool FrameReader::Fill(size_t bytes) {
  constexpr size_t kPipeBytes = 1 << 16;
  if (buffer_.size() >= bytes) return true;
  size_t held = buffer_.size();
  buffer_.resize(raw_bytes_ > 0 ? bytes : bytes + kPipeBytes);
  for (ssize_t got = 1; held < bytes && got > 0; held += std::max<ssize_t>(got, 0)) {
    got = TEMP_FAILURE_RETRY(read(fd_, &buffer_[held], buffer_.size() - held));
    if (got < 0) error_ = errno;
  }
  buffer_.resize(held);
  return held >= bytes;
}

// Segments are stepped over by their lengths, since one may hold a thumbnail with markers of its
// own.
size_t FrameReader::JpegEnd() {
  for (size_t at = 2; at <= max_bytes_ && Fill(at + 2);) {
    const uint8_t marker = At(at + 1);
    if (At(at) != 0xFF) {
      at = std::min(buffer_.find('\xFF', at), buffer_.size());
    } else if (marker == kStartOfImage || marker == kEndOfImage) {
      return marker == kEndOfImage ? at + 2 : at;
    } else if (marker == 0xFF || marker < kFirstWithLength ||
               (marker >= kFirstRestart && marker < kStartOfImage)) {
      ++at;
    } else {
      at += Fill(at + 4) ? 2 + (At(at + 2) << 8 | At(at + 3)) : 2;
    }
  }
  return buffer_.size();
}

absl::StatusOr<std::string> FrameReader::Next() {
  size_t end = raw_bytes_;
  if (raw_bytes_ > 0) {
    if (!Fill(end) && !buffer_.empty()) {
      return Invalid("the input ends ", WithCommas(buffer_.size()), " bytes into a frame of ",
                     WithCommas(end), ". Check --size and --pixel-format.");
    }
  } else {
    // Cameras pad their frames, and ffmpeg's mpjpeg puts headers between them.
    constexpr int64_t kMostBetween = 256;
    int64_t skipped = 0;
    while (Fill(kJpegStart.size()) && !buffer_.starts_with(kJpegStart)) {
      const size_t gap = std::min(buffer_.find(kJpegStart), buffer_.size() + 1 - kJpegStart.size());
      skipped += std::ranges::count_if(
          buffer_.substr(0, gap), [this](char c) { return first_ || (c != '\0' && c != '\xFF'); });
      buffer_.erase(0, gap);
      if (first_ && skipped > kMostBetween) {
        return Invalid(
            "the input is not JPEGs. Use `ffmpeg -i VIDEO -f mjpeg -`, or for raw frames pass "
            "--size.");
      }
    }
    // It was a frame, and should fail as one.
    if (skipped > kMostBetween) return "not a JPEG";
    first_ = false;
    end = buffer_.starts_with(kJpegStart) ? JpegEnd() : 0;
    if (end > max_bytes_)
      return Invalid("a frame has over ", WithCommas(max_bytes_),
                     " bytes, the server's --max-request-bytes");
  }
  if (error_ != 0) return absl::ErrnoToStatus(error_, "cannot read the frames");
  if (end >= buffer_.size()) return std::exchange(buffer_, {});
  std::string frame = buffer_.substr(0, end);
  buffer_.erase(0, end);
  return frame;
}

}  // namespace yolo::client
