// Shows Prepare to the Python tests and benchmark, which have other implementations to compare
// with.
//
//     prepare_image WIDTH HEIGHT FIT CHANNELS RUNS [rgb|bgr|nv12 RAW_WIDTH RAW_HEIGHT] < IMAGE
//
// FIT is a Fit's number, and CHANNELS is 1, 3 or bgr. Writes a line with the shortest run's
// milliseconds, then the frame's bytes.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>
#include <vector>

#include "image/prepare.h"
#include "system/files.h"

namespace yolo::image {
namespace {

absl::StatusOr<Frame> PrepareAsTold(const std::vector<std::string>& args, std::string_view bytes) {
  const FrameFormat format{.width = std::stoi(args.at(0)),
                           .height = std::stoi(args.at(1)),
                           .channels = args.at(3) == "1" ? 1 : 3,
                           .fit = static_cast<Fit>(std::stoi(args.at(2))),
                           .bgr = args.at(3) == "bgr"};
  if (args.size() <= 5) return Prepare(bytes, format);
  const RawFormat raw = args[5] == "rgb"   ? RawFormat::kRgb
                        : args[5] == "bgr" ? RawFormat::kBgr
                                           : RawFormat::kNv12;
  return Prepare(RawImage{raw, std::stoi(args.at(6)), std::stoi(args.at(7)), 0, bytes}, format);
}

int Run(const std::vector<std::string>& args) {
  const std::string bytes = ReadFile("/dev/stdin", 1 << 30).value();
  absl::StatusOr<Frame> frame;
  std::chrono::duration<double, std::milli> shortest = std::chrono::hours(1);
  for (int run = std::stoi(args.at(4)); run > 0; --run) {
    const auto start = std::chrono::steady_clock::now();
    frame = PrepareAsTold(args, bytes);
    shortest = std::min<decltype(shortest)>(shortest, std::chrono::steady_clock::now() - start);
  }
  if (!frame.ok()) {
    std::cerr << frame.status() << '\n';
    return 1;
  }
  std::cout << shortest.count() << '\n';
  std::cout.write(reinterpret_cast<const char*>(frame->pixels.data()), frame->pixels.size());
  return 0;
}

}  // namespace
}  // namespace yolo::image

int main(int argc, char** argv) { return yolo::image::Run({argv + 1, argv + argc}); }
