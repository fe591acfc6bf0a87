#include <algorithm>

#include "image/prepare.h"
#include "tests/fuzz/target.h"

namespace yolo::fuzz {
namespace {

constexpr int kLongestFrameSide = 8192;
constexpr int kMostFramePixels = 2 * kLongestFrameSide;
constexpr uint64_t kMostImageBytes = 1 << 19;

// The input starts with this. What follows is the first of the pixels.
struct Request {
  int64_t width;
  int64_t height;
  int64_t bytes_per_row;
  uint16_t frame_width;
  uint16_t frame_height;
  uint8_t format;
  uint8_t fit;
  uint8_t colours;
  int8_t spare_bytes;
};

// Any that a valid model can have, if it is small.
image::FrameFormat FormatOf(const Request& request) {
  const int width = 1 + request.frame_width % kLongestFrameSide;
  return {
      .width = width,
      .height = 1 + request.frame_height % std::min(kLongestFrameSide, kMostFramePixels / width),
      .channels = request.colours % 3 == 0 ? 1 : 3,
      .fit = static_cast<image::Fit>(request.fit % 5),
      .pad_value = request.colours,
      .bgr = request.colours % 3 == 1};
}

// The length follows the shape, or nearly every mutation would be refused for it.
size_t ByteCount(const image::RawImage& raw, int spare_bytes) {
  const bool planar = raw.format == image::RawFormat::kNv12;
  const uint64_t rows = static_cast<uint64_t>(raw.height) * (planar ? 3 : 2) / 2;
  const uint64_t used = static_cast<uint64_t>(raw.width) * (planar ? 1 : 3);
  return (rows * (raw.bytes_per_row == 0 ? used : raw.bytes_per_row) + spare_bytes) %
         kMostImageBytes;
}

bool Covers(const image::Placement& axis, int64_t original, int frame) {
  return axis.original == original && axis.resized >= 1 && axis.offset < frame &&
         axis.offset + axis.resized > 0;
}

bool Run(const std::string& bytes) {
  Request request{};
  const size_t start = bytes.copy(reinterpret_cast<char*>(&request), sizeof(request));
  image::RawImage raw{static_cast<image::RawFormat>(request.format % 3), request.width,
                      request.height, request.bytes_per_row};
  // Unlike a string, it ends where its allocation does.
  std::vector<char> pixels(ByteCount(raw, request.spare_bytes));
  bytes.copy(pixels.data(), pixels.size(), start);
  raw.bytes = {pixels.data(), pixels.size()};

  const image::FrameFormat format = FormatOf(request);
  const auto frame = Prepare(raw, format);
  if (!frame.ok()) {
    Expect(IsInvalidArgument(frame.status()) || IsOutOfRange(frame.status()),
           "a refusal blames the image");
    return false;
  }
  Expect(frame->pixels.size() == format.pixels() * image::Frame::kBytesPerPixel,
         "the frame is whole");
  Expect(Covers(frame->x, raw.width, format.width) && Covers(frame->y, raw.height, format.height),
         "the image covers some of the frame");
  return true;
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (uint8_t i = 0; i < 15; ++i) {
    // The last row's gap is left off.
    const int8_t gap = i % 2 * 2;
    const Request request{6,
                          4,
                          gap == 0 ? 0 : (i % 3 == 2 ? 6 : 18) + gap,
                          7,
                          4,
                          i,
                          i,
                          static_cast<uint8_t>(i / 3),
                          static_cast<int8_t>(-gap)};
    seeds.emplace_back(reinterpret_cast<const char*>(&request), sizeof(request));
  }
  return seeds;
}

}  // namespace

const Target raw_frame{Run, Seeds};

}  // namespace yolo::fuzz
