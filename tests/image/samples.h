// Image files made on the spot by the codecs' own encoders, and ways to look at frames.
#ifndef YOLO_TESTS_IMAGE_SAMPLES_H_
#define YOLO_TESTS_IMAGE_SAMPLES_H_

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "image/jpeg_guard.h"
#include "image/prepare.h"

namespace yolo::image {

using Rgb = std::array<int, 3>;

struct Samples {
  int width = 0;
  int height = 0;
  int channels = 3;
  std::string bytes;

  RawImage AsRaw() const { return {RawFormat::kRgb, width, height, 0, bytes}; }
  FrameFormat SameSize() const { return {.width = width, .height = height}; }
};

Samples Noise(int width, int height, int channels = 3);
Samples Paint(int width, int height, const std::function<std::vector<int>(int x, int y)>& color);

// Four channels are CMYK. `adjust` may change the encoder's settings.
std::string Jpeg(const Samples& samples,
                 const std::function<void(jpeg_compress_struct&)>& adjust = {});
std::string ProgressiveJpeg(const Samples& samples);
// Four channels are RGBA. `filter` is one of libspng's SPNG_FILTER_CHOICE values, or 0 for any.
std::string Png(const Samples& samples, int filter = 0, bool interlaced = false);
std::string LosslessWebp(const Samples& samples);
std::string LossyWebp(const Samples& samples);
std::string Bmp(const Samples& samples);
// A BMP with a 40-byte header, then `table` (its masks or palette), then `pixels`.
std::string AssembleBmp(int width, int height, int bits, int compression,
                        const std::vector<uint32_t>& table, const std::vector<uint8_t>& pixels);
// 5x3, in greys of 10 times the index, with every kind of instruction. `bits` is 4 or 8.
std::string RunLengthBmp(int bits);

// EXIF data that holds an orientation and nothing else.
std::string Exif(int orientation, bool big_endian = true);
// A copy of a JPEG, PNG or WebP file that carries `exif`. In a PNG, it follows the pixels.
std::string WithExif(std::string file, const std::string& exif);

// The colours of all pixels, row by row.
std::vector<Rgb> Colors(const Frame& frame);
std::vector<Rgb> Colors(const Samples& samples);
int LargestDifference(const std::vector<Rgb>& a, const std::vector<Rgb>& b);

}  // namespace yolo::image

#endif  // YOLO_TESTS_IMAGE_SAMPLES_H_
