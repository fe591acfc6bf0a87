#include "device/compiler/constant_pool.h"

#include <algorithm>
#include <string_view>

namespace yolo::device::compiler {

Constant ConstantPool::Add(core::Target target, std::span<const uint8_t> bytes) {
  const size_t row_bytes = core::WordsInRow(target) * core_.word_bytes;
  const size_t start = buffers_[0].size();
  const Constant added{target, static_cast<int64_t>(start) / core_.word_bytes,
                       static_cast<int>(bytes.size() / row_bytes)};
  const size_t parts = core::WordsInRow(target) > 1 ? 2 : 1;
  const size_t length = bytes.size() / parts;
  const auto resize = [&](size_t size) {
    for (std::vector<uint8_t>& buffer : buffers_) buffer.resize(size);
  };
  // The next starts on a whole burst.
  const size_t alignment = core::kRowWords * core_.word_bytes;
  resize(start + (length + alignment - 1) / alignment * alignment);
  for (size_t piece = 0, size = row_bytes / parts; piece < bytes.size() / size; ++piece) {
    std::copy_n(&bytes[piece * size], size, &buffers_[piece % parts][start + piece / parts * size]);
  }

  const auto content = [&](const Constant& constant) {
    const auto of = [&](int port) {
      return std::string_view(
          reinterpret_cast<const char*>(&buffers_[port][constant.address * core_.word_bytes]),
          length);
    };
    return std::pair(of(0), of(1));
  };
  const size_t hash =
      std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  for (auto [same, end] = known_.equal_range(hash); same != end; ++same) {
    const Constant& known = same->second;
    if (known.target == target && known.rows == added.rows && content(known) == content(added)) {
      resize(start);
      return known;
    }
  }
  known_.emplace(hash, added);
  return added;
}

Constant ConstantPool::AddWeights(std::span<const core::WeightRow> rows) {
  const size_t row_bytes = core::kRowWords * core_.word_bytes;
  std::vector<uint8_t> bytes(rows.size() * row_bytes);
  for (size_t i = 0; i < rows.size(); ++i)
    PackWeights(rows[i], core_, wide_, &bytes[i * row_bytes]);
  return Add(core::kWeights, bytes);
}

}  // namespace yolo::device::compiler
