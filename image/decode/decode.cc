#include "image/decode/decode.h"

#include "image/decode/codecs.h"

namespace yolo::image {
namespace {

using std::string_view_literals::operator""sv;

struct Signature {
  const char* name;
  std::string_view pattern;  // '?' stands for any byte.
  absl::StatusOr<Bitmap> (*decode)(std::string_view, const DecodeOptions&) = nullptr;

  bool Matches(std::string_view bytes) const {
    return bytes.size() >= pattern.size() &&
           std::equal(pattern.begin(), pattern.end(), bytes.begin(),
                      [](char wanted, char byte) { return wanted == '?' || wanted == byte; });
  }
};

// Those without a decoder are here so that the error can name them. The first match counts.
constexpr Signature kSignatures[] = {
    {"JPEG", "\xff\xd8\xff", DecodeJpeg},
    {"PNG", "\x89PNG\r\n\x1a\n", DecodePng},
    {"WebP", "RIFF????WEBP", DecodeWebp},
    {"BMP", "BM?????????????\0\0\0"sv, DecodeBmp},
    {"GIF", "GIF8"},
    {"TIFF", "II*\0"sv},
    {"TIFF", "MM\0*"sv},
    {"AVIF", "????ftypavi"},
    {"HEIC", "????ftyphe"},
    {"HEIF", "????ftypm?f1"},
    {"MP4 or QuickTime", "????ftyp"},
    {"AVI", "RIFF????AVI "},
    {"JPEG 2000", "\0\0\0\x0cjP  "sv},
    {"JPEG 2000", "\xff\x4f\xff\x51"},
    {"JPEG XL", "\0\0\0\x0cJXL "sv},
    {"JPEG XL", "\xff\x0a"},
    {"Netpbm", "P5\n"},
    {"Netpbm", "P6\n"},
    {"Photoshop", "8BPS"},
    {"PDF", "%PDF-"},
    {"SVG", "<svg"},
    {"Base64 text", "/9j/"},
    {"Base64 text", "iVBORw0K"},
    {"Base64 text", "data:image/"},
};

}  // namespace

absl::StatusOr<Size> DecodeOptions::Admit(int64_t width, int64_t height) const {
  absl::StatusOr<Size> size = CheckedSize(width, height, max_pixels);
  if (size.ok() && before_decoding) before_decoding(width * height);
  return size;
}

absl::StatusOr<Bitmap> Decode(std::string_view encoded, const DecodeOptions& options) {
  constexpr char kAccepted[] = "JPEG, PNG, WebP or BMP";
  if (encoded.empty()) return Invalid("the image is empty (0 bytes). Send a ", kAccepted, " file.");
  for (const Signature& signature : kSignatures) {
    if (!signature.Matches(encoded)) continue;
    if (signature.decode != nullptr) return signature.decode(encoded, options);
    return Invalid(signature.name, " is not a supported image format. Convert it to ", kAccepted,
                   ".");
  }
  return Invalid("the data is not an image in a known format. Send a ", kAccepted, " file.");
}

}  // namespace yolo::image
