#ifndef YOLO_DEVICE_VIRTUAL_CARDS_FLOORPLAN_H_
#define YOLO_DEVICE_VIRTUAL_CARDS_FLOORPLAN_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/boards/boards.h"
#include "kernels/core/registers.h"

namespace yolo::device::cards {

// The memories and compute units of a virtual board, and the xclbin that describes them to XRT.
struct Floorplan {
  struct Bank {
    uint64_t address;
    uint64_t bytes;
  };
  struct Unit {
    std::span<const core::Argument> arguments() const;

    std::string name;  // "KERNEL:INSTANCE"
    bool is_head;
    int bank;
    uint64_t registers;  // Their address.
  };

  // `bank_bytes` is 0 for what such a board commonly has.
  Floorplan(const core::Board& of, uint64_t bank_bytes);

  // It has no bitstream.
  std::string Xclbin() const;
  // Two of its sections, which the driver also shows in sysfs.
  std::string MemoryTopology() const;
  std::string IpLayout() const;

  const core::Board& board;
  std::string shell;
  std::array<uint64_t, 2> uuid;
  std::vector<Bank> banks;
  std::vector<Unit> units;  // By address, which is how XRT numbers them.
};

}  // namespace yolo::device::cards

#endif  // YOLO_DEVICE_VIRTUAL_CARDS_FLOORPLAN_H_
