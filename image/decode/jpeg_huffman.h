// One of a JPEG's Huffman tables, in forms that are quick to look up.
#ifndef YOLO_IMAGE_DECODE_JPEG_HUFFMAN_H_
#define YOLO_IMAGE_DECODE_JPEG_HUFFMAN_H_

#include <array>
#include <cstdint>

#include "image/jpeg_guard.h"

namespace yolo::image {

// Every `bits` below is the data to come, from the highest bit down.
class HuffmanTable {
 public:
  static constexpr int kLastPlace = DCTSIZE2 - 1;

  // A code and the value that follows it.
  struct Coefficient {
    int length;  // Of both, in bits. 0 if the table has no such code.
    int step;    // To its place in zigzag order. The end of a block is a 0 beyond the last place.
    int value;
  };

  // The one or two coefficients that fit in a lookup. One alone is given twice.
  struct Pair {
    uint8_t length;
    uint8_t valid_before;  // From this place on, the block may end between the two.
    std::array<uint8_t, 2> steps;
    std::array<int16_t, 2> values;
  };

  // libjpeg must have checked `table`.
  explicit HuffmanTable(const JHUFF_TBL& table);

  Coefficient One(uint64_t bits) const {
    Code code = short_codes_[bits >> (64 - kLookupBits)];
    if (code.length == 0) code = LongCode(bits);
    const int size = code.symbol & 15;
    const int run = code.symbol >> 4;
    const int all_ones = (1 << size) - 1;
    const int stored = static_cast<int>(bits >> 1 >> (63 - code.length - size)) & all_ones;
    // A leading 0 marks a negative value. Its sign is a coin toss, so there must be no branch.
    const int negative = (2 * stored - all_ones) >> 31;
    return {.length = code.length + size,
            .step = size == 0 && run != 15 ? DCTSIZE2 : run + 1,
            .value = stored - (negative & all_ones)};
  }

  // For a table of AC coefficients, before Two is called.
  void FindPairs();
  const Pair& Two(uint64_t bits) const { return pairs_[bits >> (64 - kLookupBits)]; }

 private:
  static constexpr int kLookupBits = 10;
  static constexpr int kLongestCode = 16;

  struct Code {
    uint8_t length;
    uint8_t symbol;
  };

  Code LongCode(uint64_t bits) const;

  const JHUFF_TBL& table_;
  // By length: the first code that is not used, and what turns a code into an index of its symbol.
  std::array<int, kLongestCode + 1> ends_{};
  std::array<int, kLongestCode + 1> offsets_{};
  std::array<Code, 1 << kLookupBits> short_codes_{};
  std::array<Pair, 1 << kLookupBits> pairs_;
};

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DECODE_JPEG_HUFFMAN_H_
