#include "image/decode/jpeg_scan.h"

#include <algorithm>
#include <cstring>

// The interfaces between libjpeg's modules. It needs jpeglib.h first.
#include <jpegint.h>

namespace yolo::image {
namespace {

// From zigzag order to rows. As in libjpeg, whatever runs past the last place lands on it.
constexpr auto kUnzigzag = [] {
  std::array<uint8_t, 2 * DCTSIZE2> places{};
  places.fill(HuffmanTable::kLastPlace);
  int next = 0;
  for (int diagonal = 0; diagonal < 2 * DCTSIZE - 1; ++diagonal) {
    for (int i = 0; i <= diagonal; ++i) {
      const int row = diagonal % 2 == 0 ? diagonal - i : i;
      const int column = diagonal - row;
      if (row < DCTSIZE && column < DCTSIZE) places[next++] = row * DCTSIZE + column;
    }
  }
  return places;
}();

// At least 57 of them.
uint64_t BitsAt(const uint8_t* bytes, size_t bit) {
  uint64_t word = 0;
  std::memcpy(&word, bytes + bit / 8, sizeof word);
  return __builtin_bswap64(word) << (bit % 8);
}

}  // namespace

void JpegScan::TakeOver(jpeg_decompress_struct& jpeg) {
  if (jpeg.arith_code || jpeg_has_multiple_scans(&jpeg)) return;
  for (int i = 0; i < jpeg.comps_in_scan; ++i) {
    const int dc = jpeg.cur_comp_info[i]->dc_tbl_no;
    const int ac = jpeg.cur_comp_info[i]->ac_tbl_no;
    if (!dc_tables_[dc]) dc_tables_[dc].emplace(*jpeg.dc_huff_tbl_ptrs[dc]);
    if (!ac_tables_[ac]) ac_tables_[ac].emplace(*jpeg.ac_huff_tbl_ptrs[ac]).FindPairs();
    components_[i] = {&*dc_tables_[dc], &*ac_tables_[ac]};
  }
  rest_ = {reinterpret_cast<const char*>(jpeg.src->next_input_byte), jpeg.src->bytes_in_buffer};
  jpeg.client_data = this;
  jpeg.entropy->decode_mcu = [](j_decompress_ptr of, JBLOCKROW* blocks) -> boolean {
    return static_cast<JpegScan*>(of->client_data)->ReadMcu(*of, blocks);
  };
}

inline bool JpegScan::ReadBlock(Component& component, JCOEF* block) {
  size_t at = bits_read_;
  uint64_t bits = BitsAt(window_.data(), at);
  // The next lookup need not wait for the load: enough of the old bits are left for it.
  uint64_t ahead = 0;
  const auto skip = [&](int length) {
    ahead = bits << length;
    at += length;
    bits = BitsAt(window_.data(), at);
  };

  const HuffmanTable::Coefficient dc = component.dc->One(bits);
  component.last_dc += dc.value;
  block[0] = static_cast<JCOEF>(component.last_dc);
  if (dc.length == 0 || block[0] != component.last_dc) return false;
  skip(dc.length);

  const HuffmanTable& table = *component.ac;
  for (size_t place = 0; place < HuffmanTable::kLastPlace;) {
    if (const HuffmanTable::Pair& pair = table.Two(ahead); place < pair.valid_before) [[likely]] {
      skip(pair.length);
      block[kUnzigzag[place += pair.steps[0]]] = pair.values[0];
      block[kUnzigzag[place += pair.steps[1]]] = pair.values[1];
    } else {
      const HuffmanTable::Coefficient one = table.One(bits);
      if (one.length == 0) return false;
      skip(one.length);
      block[kUnzigzag[place += one.step]] = static_cast<JCOEF>(one.value);
    }
  }
  bits_read_ = at;
  return true;
}

bool JpegScan::ReadMcu(const jpeg_decompress_struct& jpeg, JBLOCKROW* blocks) {
  if (jpeg.restart_interval > 0 && mcus_since_restart_ == jpeg.restart_interval && !Restart())
    return false;
  ++mcus_since_restart_;
  if (!at_marker_ && bits_read_ / 8 + kMostMcuBytes > window_bytes_) FillWindow();
  for (int i = 0; i < jpeg.blocks_in_MCU; ++i) {
    if (!ReadBlock(components_[jpeg.MCU_membership[i]], *blocks[i])) return false;
  }
  return bits_read_ <= 8 * window_bytes_;
}

bool JpegScan::Restart() {
  const char marker[] = {'\xff', static_cast<char>(JPEG_RST0 + restarts_++ % 8), 0};
  if (bits_read_ + 8 <= 8 * window_bytes_ || !rest_.starts_with(marker)) return false;
  rest_.remove_prefix(2);
  at_marker_ = false;
  window_bytes_ = bits_read_ = mcus_since_restart_ = 0;
  for (Component& component : components_) component.last_dc = 0;
  return true;
}

void JpegScan::FillWindow() {
  window_bytes_ -= bits_read_ / 8;
  std::memmove(window_.data(), &window_[bits_read_ / 8], window_bytes_);
  bits_read_ %= 8;
  while (!at_marker_ && window_bytes_ < kWindowBytes) {
    std::string_view plain = rest_.substr(0, kWindowBytes - window_bytes_);
    plain = plain.substr(0, plain.find('\xff'));
    std::memcpy(&window_[window_bytes_], plain.data(), plain.size());
    window_bytes_ += plain.size();
    rest_.remove_prefix(plain.size());
    if (window_bytes_ == kWindowBytes) break;
    at_marker_ = !rest_.starts_with(std::string_view("\xff\0", 2));
    if (at_marker_) break;
    window_[window_bytes_++] = 0xff;
    rest_.remove_prefix(2);
  }
  std::fill_n(&window_[window_bytes_], kMostMcuBytes, 0);
}

}  // namespace yolo::image
