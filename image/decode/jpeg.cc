#include "absl/cleanup/cleanup.h"
#include "image/decode/codecs.h"
#include "image/decode/exif.h"
#include "image/decode/jpeg_scan.h"
#include "image/jpeg_guard.h"

namespace yolo::image {
namespace {

// Encoders write about ten. Each one costs a pass over the image, and can be a few bytes long.
constexpr int kMaxScans = 100;

struct Decoder : jpeg_decompress_struct {
  JpegGuard guard;
  jpeg_progress_mgr monitor{};
  bool ran_out = false;

  static Decoder& Of(j_common_ptr codec) {
    return *static_cast<Decoder*>(reinterpret_cast<j_decompress_ptr>(codec));
  }

  absl::Status Failure() const {
    if (input_scan_number > kMaxScans) {
      return Invalid("the JPEG has more than ", kMaxScans, " scans. Save it as a baseline JPEG.");
    }
    return ran_out ? Truncated("JPEG") : Undecodable("JPEG", guard.message());
  }
};

// libjpeg only warns when it makes up pixels. Those warnings become errors; quirks are let pass.
void OnMessage(j_common_ptr codec, int /*level*/) {
  switch (codec->err->msg_code) {
    case JWRN_JPEG_EOF:
      Decoder::Of(codec).ran_out = true;
      break;
    case JWRN_ARITH_BAD_CODE:
    case JWRN_HIT_MARKER:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_MUST_RESYNC:
      codec->err->error_exit(codec);
      break;
    default:
      break;
  }
}

void LimitScans(j_common_ptr codec) {
  if (Decoder::Of(codec).input_scan_number > kMaxScans) codec->err->error_exit(codec);
}

void Create(Decoder& jpeg) {
  jpeg.err = &jpeg.guard;
  jpeg.err->emit_message = OnMessage;
  jpeg_create_decompress(&jpeg);
  jpeg.monitor.progress_monitor = LimitScans;
  jpeg.progress = &jpeg.monitor;
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
}

void ReadHeader(Decoder& jpeg, std::string_view encoded) {
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(encoded.data()), encoded.size());
  jpeg_read_header(&jpeg, TRUE);
}

Orientation FindOrientation(const Decoder& jpeg) {
  for (auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(kExifPrefix)) return ExifOrientation(data);
  }
  return {};
}

Layout ChooseLayout(Decoder& jpeg) {
  if (jpeg.out_color_space == JCS_GRAYSCALE) return Layout::kGrey;
  if (jpeg.out_color_space == JCS_CMYK) return Layout::kInvertedCmyk;
  jpeg.out_color_space = JCS_EXT_RGBX;
  return Layout::kRgbx;
}

// Stops at the last row, so whatever follows the picture is never looked at. It stops early
// if `fast`, which may be null, gives up.
void ReadPixels(Decoder& jpeg, JpegScan* fast, Bitmap& bitmap) {
  jpeg.dct_method = JDCT_ISLOW;
  jpeg.scale_num = 1;
  jpeg.scale_denom = bitmap.reduction;
  jpeg_start_decompress(&jpeg);
  if (fast != nullptr) fast->TakeOver(jpeg);
  while (jpeg.output_scanline < jpeg.output_height) {
    JSAMPROW row = bitmap.storage->data() + jpeg.output_scanline * bitmap.bytes_per_row;
    if (jpeg_read_scanlines(&jpeg, &row, 1) == 0) return;
  }
  // Some cameras leave out the end marker. Only a lone Huffman scan shows that no more is missing.
  if (jpeg.ran_out && (jpeg.arith_code || jpeg_has_multiple_scans(&jpeg))) {
    ERREXIT(&jpeg, JERR_INPUT_EOF);
  }
}

}  // namespace

absl::StatusOr<Bitmap> DecodeJpeg(std::string_view encoded, const DecodeOptions& options) {
  Decoder jpeg{};
  const absl::Cleanup destroy = [&] { jpeg_destroy_decompress(&jpeg); };
  const bool has_header = jpeg.guard.Try([&] {
    Create(jpeg);
    ReadHeader(jpeg, encoded);
  });
  if (!has_header && jpeg.guard.msg_code == JERR_IMAGE_TOO_BIG) {
    return absl::OutOfRangeError(absl::StrCat(jpeg.guard.message(), " for a JPEG. Scale it down."));
  }
  if (!has_header) return jpeg.Failure();
  ASSIGN_OR_RETURN(const Size size, options.Admit(jpeg.image_width, jpeg.image_height));

  const Orientation orientation = FindOrientation(jpeg);
  const int reduction =
      options.reduce_for ? LargestReduction(orientation.Upright(size), *options.reduce_for) : 1;
  ASSIGN_OR_RETURN(Bitmap bitmap, AllocateBitmap(ChooseLayout(jpeg), size, reduction));
  bitmap.orientation = orientation;
  const auto fast = std::make_unique_for_overwrite<JpegScan>();
  const bool read = jpeg.guard.Try([&] {
    ReadPixels(jpeg, fast.get(), bitmap);
    if (jpeg.output_scanline == jpeg.output_height) return;
    jpeg_abort_decompress(&jpeg);
    ReadHeader(jpeg, encoded);
    ChooseLayout(jpeg);
    ReadPixels(jpeg, nullptr, bitmap);
  });
  if (!read) return jpeg.Failure();
  return bitmap;
}

}  // namespace yolo::image
