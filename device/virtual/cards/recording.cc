#include "device/virtual/cards/recording.h"

#include <algorithm>
#include <cstring>

namespace yolo::device::cards {

Recording::Recording(CardMemory& memory, const Block& tensors, int word_bytes,
                     absl::FunctionRef<void()> run)
    : size_(tensors.bytes.size()) {
  const std::vector<uint8_t> before(tensors.bytes.begin(), tensors.bytes.end());
  std::vector<bool> read(size_ / word_bytes);
  std::vector<bool> written(read.size());
  memory.on_load = [&](uint64_t address, int64_t words) {
    for (size_t at = (address - tensors.address) / word_bytes; words-- > 0 && at < read.size();
         ++at) {
      if (!written[at]) read[at] = true;
    }
  };
  memory.on_store = [&](uint64_t address, int64_t words) {
    for (size_t at = (address - tensors.address) / word_bytes; words-- > 0 && at < read.size();
         ++at)
      written[at] = true;
  };
  run();
  memory.on_load = memory.on_store = [](uint64_t, int64_t) {};

  const auto pieces = [&](const std::vector<bool>& marked, const uint8_t* bytes) {
    std::vector<Piece> all;
    for (auto end = marked.begin();;) {
      const auto first = std::find(end, marked.end(), true);
      if (first == marked.end()) return all;
      end = std::find(first, marked.end(), false);
      const size_t offset = (first - marked.begin()) * word_bytes;
      all.push_back({offset, {bytes + offset, bytes + offset + (end - first) * word_bytes}});
    }
  };
  read_ = pieces(read, before.data());
  written_ = pieces(written, tensors.bytes.data());
}

bool Recording::Replay(std::span<uint8_t> tensors) const {
  const auto holds = [&](const Piece& it) {
    return std::memcmp(&tensors[it.offset], it.bytes.data(), it.bytes.size()) == 0;
  };
  if (tensors.size() != size_ || !std::ranges::all_of(read_, holds)) return false;
  for (const Piece& piece : written_) std::ranges::copy(piece.bytes, &tensors[piece.offset]);
  return true;
}

}  // namespace yolo::device::cards
