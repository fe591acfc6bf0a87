#ifndef YOLO_DEVICE_COMPILER_CONSTANT_POOL_H_
#define YOLO_DEVICE_COMPILER_CONSTANT_POOL_H_

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "kernels/core/weight_row.h"

namespace yolo::device::compiler {

// Rows for one of the core's tables. With none, it stands for no constant.
struct Constant {
  core::Target target = core::kWeights;
  int64_t address = 0;
  int rows = 0;
};

// Builds the weights buffers. Equal constants are stored once, and so also loaded once.
class ConstantPool {
 public:
  ConstantPool(const core::CoreShape& core, bool wide, std::array<std::vector<uint8_t>, 2>& buffers)
      : core_(core), wide_(wide), buffers_(buffers) {}

  // `bytes` holds whole rows, one after another.
  Constant Add(core::Target target, std::span<const uint8_t> bytes);
  Constant AddWeights(std::span<const core::WeightRow> rows);

  // One to a word.
  template <typename Record>
  Constant AddRecords(core::Target target, const std::vector<Record>& records) {
    std::vector<uint8_t> bytes(records.size() * core_.word_bytes);
    for (size_t i = 0; i < records.size(); ++i) Write(records[i], &bytes[i * core_.word_bytes]);
    return Add(target, bytes);
  }

  // Encodes any record, noting a field that is too narrow.
  template <typename Record>
  void Write(const Record& record, uint8_t* bytes) {
    if (const char* field = core::Encode(record, bytes)) misfit_ = field;
  }
  const char* misfit() const { return misfit_; }

 private:
  const core::CoreShape core_;
  const bool wide_;
  std::array<std::vector<uint8_t>, 2>& buffers_;     // Equally long.
  std::unordered_multimap<size_t, Constant> known_;  // By hash.
  const char* misfit_ = nullptr;
};

}  // namespace yolo::device::compiler

#endif  // YOLO_DEVICE_COMPILER_CONSTANT_POOL_H_
