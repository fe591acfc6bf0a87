#ifndef YOLO_IMAGE_DECODE_JPEG_SCAN_H_
#define YOLO_IMAGE_DECODE_JPEG_SCAN_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "image/decode/jpeg_huffman.h"

namespace yolo::image {

// The fast way for a JPEG with one Huffman scan. It stands in for libjpeg's entropy decoder, which
// takes most of the time, and hands the rest of libjpeg the same coefficients. At data that is at
// all irregular it makes jpeg_read_scanlines return 0, and leaves it to libjpeg's own to judge.
class JpegScan {
 public:
  // Call it just after jpeg_start_decompress. It leaves any other kind of JPEG alone.
  void TakeOver(jpeg_decompress_struct& jpeg);

 private:
  // A coefficient has at most 31 bits, and 8 bytes are loaded at a time.
  static constexpr size_t kMostMcuBytes = D_MAX_BLOCKS_IN_MCU * DCTSIZE2 * 4 + 8;
  static constexpr size_t kWindowBytes = 16 << 10;

  struct Component {
    const HuffmanTable* dc = nullptr;
    const HuffmanTable* ac = nullptr;
    int last_dc = 0;
  };

  bool ReadMcu(const jpeg_decompress_struct& jpeg, JBLOCKROW* blocks);
  bool ReadBlock(Component& component, JCOEF* block);
  bool Restart();
  void FillWindow();

  std::array<std::optional<HuffmanTable>, NUM_HUFF_TBLS> dc_tables_;
  std::array<std::optional<HuffmanTable>, NUM_HUFF_TBLS> ac_tables_;
  std::array<Component, MAX_COMPS_IN_SCAN> components_;
  unsigned mcus_since_restart_ = 0;
  int restarts_ = 0;

  std::string_view rest_;   // What has not yet been in the window.
  bool at_marker_ = false;  // Or at the file's end.
  // The data without its stuffed bytes. An MCU may run on into the zeros after it.
  std::array<uint8_t, kWindowBytes + kMostMcuBytes> window_;
  size_t window_bytes_ = 0;
  size_t bits_read_ = 0;
};

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DECODE_JPEG_SCAN_H_
