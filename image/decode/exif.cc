#include "image/decode/exif.h"

#include <libexif/exif-data.h>

#include <iterator>
#include <memory>
#include <string>

namespace yolo::image {
namespace {

// By the tag's value, less one.
constexpr Orientation kOrientations[] = {
    {},
    {.mirror_x = true},
    {.mirror_x = true, .mirror_y = true},
    {.mirror_y = true},
    {.transposed = true},
    {.transposed = true, .mirror_x = true},
    {.transposed = true, .mirror_x = true, .mirror_y = true},
    {.transposed = true, .mirror_y = true},
};

// 0 if there is none.
size_t OrientationTag(ExifData& data) {
  const ExifEntry* entry = exif_content_get_entry(data.ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->components < 1) return 0;
  const ExifByteOrder order = exif_data_get_byte_order(&data);
  if (entry->format == EXIF_FORMAT_SHORT) return exif_get_short(entry->data, order);
  // Against the standard, but some software writes it.
  if (entry->format == EXIF_FORMAT_LONG) return exif_get_long(entry->data, order);
  return 0;
}

}  // namespace

Orientation ExifOrientation(std::string_view exif) {
  constexpr size_t kMostLibexifReads = 1 << 16;
  std::string block(exif.starts_with(kExifPrefix) ? "" : kExifPrefix);
  block += exif.substr(0, kMostLibexifReads);

  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new(),
                                                                   exif_data_unref);
  if (data == nullptr) return {};
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_load_data(data.get(), reinterpret_cast<const unsigned char*>(block.data()),
                      block.size());
  const size_t tag = OrientationTag(*data);
  return tag >= 1 && tag <= std::size(kOrientations) ? kOrientations[tag - 1] : Orientation{};
}

}  // namespace yolo::image
