#include "tests/image/samples.h"

#include <libdeflate.h>
#include <spng.h>
#include <stb/stb_image_write.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <algorithm>
#include <random>

namespace yolo::image {
namespace {

const uint8_t* Bytes(const std::string& text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

std::string Take(const void* allocated, size_t size) {
  std::string bytes(static_cast<const char*>(allocated), size);
  std::free(const_cast<void*>(allocated));
  return bytes;
}

std::string Integer(uint32_t value, int bytes, bool big_endian = true) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> (8 * i));
  if (big_endian) std::reverse(text.begin(), text.end());
  return text;
}

std::vector<Rgb> Colors(const uint8_t* bytes, size_t size, int channels) {
  std::vector<Rgb> colors;
  const int step = channels == 1 ? 0 : 1;
  for (size_t i = 0; i < size; i += channels) {
    colors.push_back({bytes[i], bytes[i + step], bytes[i + 2 * step]});
  }
  return colors;
}

}  // namespace

Samples Noise(int width, int height, int channels) {
  std::mt19937 random(width * 1000 + height);
  std::string bytes(width * height * channels, 0);
  for (char& byte : bytes) byte = static_cast<char>(random());
  return {width, height, channels, bytes};
}

Samples Paint(int width, int height, const std::function<std::vector<int>(int, int)>& color) {
  Samples samples{width, height, static_cast<int>(color(0, 0).size())};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      for (const int value : color(x, y)) samples.bytes += static_cast<char>(value);
    }
  }
  return samples;
}

std::string Jpeg(const Samples& samples, const std::function<void(jpeg_compress_struct&)>& adjust) {
  jpeg_error_mgr errors;
  jpeg_compress_struct jpeg{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&jpeg);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_width = samples.width;
  jpeg.image_height = samples.height;
  jpeg.input_components = samples.channels;
  jpeg.in_color_space = samples.channels == 1   ? JCS_GRAYSCALE
                        : samples.channels == 3 ? JCS_RGB
                                                : JCS_CMYK;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  if (adjust) adjust(jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  for (int y = 0; y < samples.height; ++y) {
    auto* row = const_cast<JSAMPROW>(Bytes(samples.bytes) + y * samples.width * samples.channels);
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return Take(bytes, size);
}

std::string ProgressiveJpeg(const Samples& samples) {
  return Jpeg(samples, [](jpeg_compress_struct& jpeg) { jpeg_simple_progression(&jpeg); });
}

std::string Png(const Samples& samples, int filter, bool interlaced) {
  constexpr uint8_t kColorTypes[] = {SPNG_COLOR_TYPE_GRAYSCALE, SPNG_COLOR_TYPE_GRAYSCALE_ALPHA,
                                     SPNG_COLOR_TYPE_TRUECOLOR, SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
  spng_ihdr header{.width = static_cast<uint32_t>(samples.width),
                   .height = static_cast<uint32_t>(samples.height),
                   .bit_depth = 8,
                   .color_type = kColorTypes[samples.channels - 1],
                   .interlace_method = interlaced};
  spng_ctx* png = spng_ctx_new(SPNG_CTX_ENCODER);
  spng_set_option(png, SPNG_ENCODE_TO_BUFFER, 1);
  if (filter != 0) spng_set_option(png, SPNG_FILTER_CHOICE, filter);
  spng_set_ihdr(png, &header);
  spng_encode_image(png, samples.bytes.data(), samples.bytes.size(), SPNG_FMT_PNG,
                    SPNG_ENCODE_FINALIZE);
  size_t size = 0;
  int error = 0;
  const void* bytes = spng_get_png_buffer(png, &size, &error);
  spng_ctx_free(png);
  return Take(bytes, size);
}

std::string LosslessWebp(const Samples& samples) {
  uint8_t* bytes = nullptr;
  const size_t size = (samples.channels == 3 ? WebPEncodeLosslessRGB : WebPEncodeLosslessRGBA)(
      Bytes(samples.bytes), samples.width, samples.height, samples.width * samples.channels,
      &bytes);
  return Take(bytes, size);
}

std::string LossyWebp(const Samples& samples) {
  uint8_t* bytes = nullptr;
  const size_t size = WebPEncodeRGB(Bytes(samples.bytes), samples.width, samples.height,
                                    samples.width * 3, 95, &bytes);
  return Take(bytes, size);
}

std::string Bmp(const Samples& samples) {
  std::string file;
  const auto append = [](void* text, void* bytes, int size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
  };
  stbi_write_bmp_to_func(append, &file, samples.width, samples.height, samples.channels,
                         samples.bytes.data());
  return file;
}

std::string AssembleBmp(int width, int height, int bits, int compression,
                        const std::vector<uint32_t>& table, const std::vector<uint8_t>& pixels) {
  const int offset = 54 + 4 * table.size();
  std::string file = "BM";
  for (const int word :
       {0, 0, offset, 40, width, height, 1 | bits << 16, compression, 0, 0, 0, 0, 0}) {
    file += Integer(word, 4, /*big_endian=*/false);
  }
  for (const uint32_t word : table) file += Integer(word, 4, /*big_endian=*/false);
  return file.append(pixels.begin(), pixels.end());
}

std::string RunLengthBmp(int bits) {
  const std::vector<uint32_t> greys = {0, 0x0a0a0a, 0x141414, 0x1e1e1e};
  // A run, three literals, end of row; a move right and up; a run that is too long; end of image.
  const std::vector<uint8_t> bytes = {2, 3, 0, 3, 1, 2, 3, 0, 0, 0, 0, 2, 2, 1, 90, 1, 0, 1};
  const std::vector<uint8_t> nibbles = {2, 0x33, 0, 3, 0x12, 0x30, 0, 0,
                                        0, 2,    2, 1, 90,   0x12, 0, 1};
  return AssembleBmp(5, 3, bits, bits == 8 ? 1 : 2, greys, bits == 8 ? bytes : nibbles);
}

std::string Exif(int orientation, bool big_endian) {
  const auto u16 = [&](int value) { return Integer(value, 2, big_endian); };
  const auto u32 = [&](int value) { return Integer(value, 4, big_endian); };
  const std::string tiff_header = (big_endian ? "MM" : "II") + u16(42) + u32(8);
  const std::string one_short = u16(0x112) + u16(3) + u32(1) + u16(orientation) + u16(0);
  return tiff_header + u16(1) + one_short + u32(0);
}

std::string WithExif(std::string file, const std::string& exif) {
  if (file.starts_with("\xff\xd8")) {
    return file.insert(2, "\xff\xe1" + Integer(exif.size() + 8, 2) + "Exif" + Integer(0, 2) + exif);
  }
  if (file.starts_with("\x89PNG")) {
    const std::string chunk = "eXIf" + exif;
    const uint32_t crc = libdeflate_crc32(0, chunk.data(), chunk.size());
    return file.insert(file.rfind("IEND") - 4, Integer(exif.size(), 4) + chunk + Integer(crc, 4));
  }
  WebPData data{Bytes(file), file.size()};
  const WebPData chunk{Bytes(exif), exif.size()};
  WebPMux* mux = WebPMuxCreate(&data, 1);
  WebPMuxSetChunk(mux, "EXIF", &chunk, 1);
  WebPMuxAssemble(mux, &data);
  WebPMuxDelete(mux);
  return Take(data.bytes, data.size);
}

std::vector<Rgb> Colors(const Frame& frame) {
  return Colors(frame.pixels.data(), frame.pixels.size(), Frame::kBytesPerPixel);
}

std::vector<Rgb> Colors(const Samples& samples) {
  return Colors(Bytes(samples.bytes), samples.bytes.size(), samples.channels);
}

int LargestDifference(const std::vector<Rgb>& a, const std::vector<Rgb>& b) {
  int largest = a.size() == b.size() ? 0 : 256;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    for (int c = 0; c < 3; ++c) largest = std::max(largest, std::abs(a[i][c] - b[i][c]));
  }
  return largest;
}

}  // namespace yolo::image
