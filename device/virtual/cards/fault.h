// What can be made to go wrong with a virtual card. Each lasts until another is set.
#ifndef YOLO_DEVICE_VIRTUAL_CARDS_FAULT_H_
#define YOLO_DEVICE_VIRTUAL_CARDS_FAULT_H_

#include <map>
#include <string>

namespace yolo::device::cards {

enum class Fault {
  kNone,
  kHang,         // Commands do not end.
  kHangOneCore,  // Only those of the first core.
  kStuckAbort,   // As kHang. Once their process has gone, the card takes no more until it is reset.
  kDmaError,     // Buffers cannot be copied in or out.
  kCommandError,  // Commands end as failed.
  kSigbus,        // A command resets the card, which sends SIGBUS to whoever holds it.
  kVanish,        // The card is off the bus.
  kNoDriver,      // It is on the bus, without a driver.
  kFullBank,      // New buffers find no room.
  kWrongShell,    // No xclbin fits.
  kInUse,         // Another program holds the card with an xclbin of its own.
  kFlipBits,      // The core's results are wrong, and nothing says so.
  kPoison,        // An int8 image with a patch of pure magenta fails its command. Others are fine.
};

inline std::map<std::string, Fault> FaultsByName() {
  using enum Fault;
  return {{"none", kNone},
          {"hang", kHang},
          {"hang-one-core", kHangOneCore},
          {"stuck-abort", kStuckAbort},
          {"dma-error", kDmaError},
          {"command-error", kCommandError},
          {"sigbus", kSigbus},
          {"vanish", kVanish},
          {"no-driver", kNoDriver},
          {"full-bank", kFullBank},
          {"wrong-shell", kWrongShell},
          {"in-use", kInUse},
          {"flip-bits", kFlipBits},
          {"poison", kPoison}};
}

}  // namespace yolo::device::cards

#endif  // YOLO_DEVICE_VIRTUAL_CARDS_FAULT_H_
