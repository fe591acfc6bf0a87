#include "tests/fuzz/target.h"
#include "tests/image/jpeg_pixels.h"
#include "tests/image/samples.h"

namespace yolo::fuzz {
namespace {

bool Run(const std::string& bytes) {
  const std::optional<std::string> fast = image::PixelsOf(bytes, true);
  Expect(!fast || fast == image::PixelsOf(bytes, false), "it gives up, or agrees with libjpeg");
  return fast.has_value();
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  seeds.reserve(7);
  for (int i = 0; i < 7; ++i) {
    // The last is longer than the decoder's window.
    seeds.push_back(image::Jpeg(image::Noise(i < 6 ? 24 : 300, i < 6 ? 16 : 48),
                                [i](jpeg_compress_struct& jpeg) {
                                  jpeg_set_quality(&jpeg, 10 + 15 * i, TRUE);
                                  jpeg.restart_interval = i % 3;
                                  jpeg.optimize_coding = i % 2;
                                }));
  }
  return seeds;
}

}  // namespace

const Target jpeg_scan{Run, Seeds};

}  // namespace yolo::fuzz
