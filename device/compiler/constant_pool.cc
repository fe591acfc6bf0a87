#include "device/compiler/constant_pool.h"

#include <algorithm>
#include <string_view>

namespace yolo::device::compiler {

Constant ConstantPool::Add(core::Target target, std::span<const uint8_t> bytes) {
  const size_t row_bytes = core::WordsInRow(target) * core_.word_bytes;
  const size_t start = buffer_.size();
  const Constant added{target, static_cast<int64_t>(start) / core_.word_bytes,
                       static_cast<int>(bytes.size() / row_bytes)};
  const size_t parts = core::WordsInRow(target) > 1 ? 2 : 1;
  for (size_t part = 0; part < parts; ++part) {
    for (size_t at = part * row_bytes / parts; at < bytes.size(); at += row_bytes) {
      buffer_.insert(buffer_.end(), &bytes[at], &bytes[at] + row_bytes / parts);
    }
  }

  const auto text = [&](int64_t address) {
    return std::string_view(
        reinterpret_cast<const char*>(buffer_.data()) + address * core_.word_bytes, bytes.size());
  };
  const size_t hash = std::hash<std::string_view>{}(text(added.address));
  for (auto [same, end] = known_.equal_range(hash); same != end; ++same) {
    const Constant& known = same->second;
    if (known.target == target && known.rows == added.rows &&
        text(known.address) == text(added.address)) {
      buffer_.resize(start);
      return known;
    }
  }
  // The next starts on a whole burst.
  const size_t alignment = core::kRowWords * core_.word_bytes;
  buffer_.resize((buffer_.size() + alignment - 1) / alignment * alignment);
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
