#include "image/decode/jpeg_huffman.h"

#include <algorithm>

namespace yolo::image {

HuffmanTable::HuffmanTable(const JHUFF_TBL& table) : table_(table) {
  int code = 0;
  int index = 0;
  for (int length = 1; length <= kLongestCode; ++length, code *= 2) {
    offsets_[length] = index - code;
    for (int i = 0; i < table.bits[length]; ++i, ++code, ++index) {
      const int spare = kLookupBits - length;
      if (spare < 0) continue;
      std::fill_n(&short_codes_[code << spare], 1 << spare,
                  Code{static_cast<uint8_t>(length), table.huffval[index]});
    }
    ends_[length] = code;
  }
}

HuffmanTable::Code HuffmanTable::LongCode(uint64_t bits) const {
  for (uint8_t length = kLookupBits + 1; length <= kLongestCode; ++length) {
    const int code = static_cast<int>(bits >> (64 - length));
    if (code < ends_[length]) return {length, table_.huffval[code + offsets_[length]]};
  }
  return {};
}

void HuffmanTable::FindPairs() {
  const auto fits = [](const Coefficient& it, int room) {
    return it.length > 0 && it.length <= room;
  };
  for (uint64_t index = 0; index < pairs_.size(); ++index) {
    const uint64_t bits = index << (64 - kLookupBits);
    const Coefficient first = One(bits);
    Coefficient second = One(bits << first.length);
    int valid_before = kLastPlace - first.step;
    if (valid_before <= 0 || !fits(second, kLookupBits - first.length)) {
      second = {.length = 0, .step = 0, .value = first.value};
      valid_before = fits(first, kLookupBits) ? kLastPlace : 0;
    }
    pairs_[index] = {static_cast<uint8_t>(first.length + second.length),
                     static_cast<uint8_t>(valid_before),
                     {static_cast<uint8_t>(first.step), static_cast<uint8_t>(second.step)},
                     {static_cast<int16_t>(first.value), static_cast<int16_t>(second.value)}};
  }
}

}  // namespace yolo::image
