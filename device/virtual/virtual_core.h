// A core without hardware.
#ifndef YOLO_DEVICE_VIRTUAL_VIRTUAL_CORE_H_
#define YOLO_DEVICE_VIRTUAL_VIRTUAL_CORE_H_

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "kernels/boards/boards.h"
#include "kernels/core/registers.h"

namespace yolo::device {

// A card's address space. It does not own the bytes.
class CardMemory {
 public:
  void Map(uint64_t address, std::span<uint8_t> bytes) { buffers_[address] = bytes; }
  void UnmapAll() { buffers_.clear(); }

  // Null unless they all lie in one buffer.
  uint8_t* Find(uint64_t address, uint64_t bytes) const {
    auto buffer = buffers_.upper_bound(address);
    if (buffer == buffers_.begin()) return nullptr;
    const auto& [start, content] = *--buffer;
    const bool inside = bytes <= content.size() && address - start <= content.size() - bytes;
    return inside ? content.data() + (address - start) : nullptr;
  }

  // Told each time that the core has written words to the tensors.
  std::function<void(uint64_t address, int64_t words)> on_store = [](uint64_t, int64_t) {};
  // The same for reading them. Only an interpreter tells.
  std::function<void(uint64_t address, int64_t words)> on_load = [](uint64_t, int64_t) {};

 private:
  std::map<uint64_t, std::span<uint8_t>> buffers_;
};

// By core::ArgumentIndex.
using CoreArguments = std::array<uint64_t, core::kArguments.size()>;

struct CoreRun {
  core::Outcome outcome;
  int64_t cycles;  // From start to done. An interpreter counts only the array's steps.
};

class VirtualCore {
 public:
  virtual ~VirtualCore() = default;

  virtual CardMemory& memory() = 0;
  // Starts the core and waits until it is done. Fails only if the core itself misbehaves.
  virtual absl::StatusOr<CoreRun> Run(const CoreArguments& arguments) = 0;
};

// Carries out each instruction whole, in order. It gives the RTL's results and outcomes, but checks
// no waits.
std::unique_ptr<VirtualCore> MakeInterpreter(const core::CoreShape& shape);

}  // namespace yolo::device

#endif  // YOLO_DEVICE_VIRTUAL_VIRTUAL_CORE_H_
