// A Verilated core, of any shape, seen from its pins.
#ifndef YOLO_DEVICE_VIRTUAL_RTL_PINS_H_
#define YOLO_DEVICE_VIRTUAL_RTL_PINS_H_

#include <array>
#include <cstdint>
#include <memory>

#include "kernels/core/registers.h"
#include "kernels/core/shape.h"

namespace yolo::device {

struct AddressPins {
  const uint8_t* valid;
  uint8_t* ready;
  const uint64_t* address;
  const uint8_t* length;
  const uint8_t* size;
  const uint8_t* burst;
};

struct MemoryPins {
  AddressPins ar;
  uint8_t* rvalid;
  const uint8_t* rready;
  void* rdata;
  uint8_t* rlast;
  uint8_t* rresp;
  AddressPins aw;
  const uint8_t* wvalid;
  uint8_t* wready;
  const void* wdata;
  const void* wstrb;
  const uint8_t* wlast;
  uint8_t* bvalid;
  const uint8_t* bready;
  uint8_t* bresp;
};

struct ControlPins {
  uint8_t* awvalid;
  const uint8_t* awready;
  uint16_t* awaddr;
  uint8_t* wvalid;
  const uint8_t* wready;
  uint32_t* wdata;
  uint8_t* wstrb;
  const uint8_t* bvalid;
  uint8_t* bready;
  uint8_t* arvalid;
  const uint8_t* arready;
  uint16_t* araddr;
  const uint8_t* rvalid;
  uint8_t* rready;
  const uint32_t* rdata;
};

// It starts just after a reset, with every input low. All that reset leaves alone holds noise.
class CorePins {
 public:
  virtual ~CorePins() = default;
  // One rising edge. No output depends on an input without one.
  virtual void Clock() = 0;

  std::array<MemoryPins, core::kPortCount> memory{};
  ControlPins control{};
  const uint8_t* interrupt = nullptr;
};

// `seed` is that of the noise.
std::unique_ptr<CorePins> MakeSmallPins(int seed);
std::unique_ptr<CorePins> MakeMediumPins(int seed);
std::unique_ptr<CorePins> MakeLargePins(int seed);

}  // namespace yolo::device

#endif  // YOLO_DEVICE_VIRTUAL_RTL_PINS_H_
