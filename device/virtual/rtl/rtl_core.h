#ifndef YOLO_DEVICE_VIRTUAL_RTL_RTL_CORE_H_
#define YOLO_DEVICE_VIRTUAL_RTL_RTL_CORE_H_

#include "device/virtual/rtl/axi_memory.h"

namespace yolo::device {

// The board's RTL under Verilator, clocked cycle by cycle against a model of its memory.
class RtlCore final : public VirtualCore {
 public:
  // `seed` is that of the faults, and of what the registers hold at power-on.
  explicit RtlCore(const core::Board& board, int seed = 0);

  CardMemory& memory() override { return memory_; }
  absl::StatusOr<CoreRun> Run(const CoreArguments& arguments) override;

  // The two halves of Run, and what they are made of.
  void Start(const CoreArguments& arguments);
  absl::StatusOr<CoreRun> Finish();
  void Write(int offset, uint32_t value);
  uint32_t Read(int offset);
  void Tick();

  AxiMemory& bus() { return bus_; }

 private:
  CardMemory memory_;
  const std::unique_ptr<CorePins> pins_;
  AxiMemory bus_;
  int64_t cycles_ = 0;  // Since the start.
};

}  // namespace yolo::device

#endif  // YOLO_DEVICE_VIRTUAL_RTL_RTL_CORE_H_
