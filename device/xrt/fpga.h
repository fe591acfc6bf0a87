#ifndef YOLO_DEVICE_XRT_FPGA_H_
#define YOLO_DEVICE_XRT_FPGA_H_

#include <filesystem>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "device/card/protocol.h"
#include "device/xrt/xrt_api.h"
#include "kernels/boards/boards.h"
#include "kernels/core/registers.h"

namespace yolo::device::worker {

// A card with our xclbin on it, whose cores have each said that they are the board's.
struct Fpga {
  // One compute unit each.
  struct Core {
    xrt::kernel network;
    xrt::kernel head;  // Empty where the xclbin has none.
  };

  // `address` is the PCI address, or empty for the only card. `xclbin` is a file or a folder.
  static absl::StatusOr<std::unique_ptr<Fpga>> Open(const std::string& address,
                                                    const std::filesystem::path& xclbin);

  card::v1::Description Describe() const;
  card::v1::Readings ReadSensors() const;

  xrt::device device;
  std::string shell;
  const core::Board* board = nullptr;
  int clock_mhz = 0;  // What Vitis achieved, which may be less than the board's.
  std::vector<Core> cores;
};

}  // namespace yolo::device::worker

#endif  // YOLO_DEVICE_XRT_FPGA_H_
