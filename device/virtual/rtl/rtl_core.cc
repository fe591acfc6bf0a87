#include "device/virtual/rtl/rtl_core.h"

namespace yolo::device {
namespace {

std::unique_ptr<CorePins> MakePins(const core::CoreShape& shape, int seed) {
  if (shape == core::kSmallCore) return MakeSmallPins(seed);
  return shape == core::kMediumCore ? MakeMediumPins(seed) : MakeLargePins(seed);
}

}  // namespace

RtlCore::RtlCore(const core::Board& board, int seed)
    : pins_(MakePins(board.core, seed)), bus_(board, memory_, pins_->memory, seed) {}

void RtlCore::Tick() {
  bus_.Step();
  pins_->Clock();
  ++cycles_;
}

void RtlCore::Write(int offset, uint32_t value) {
  const ControlPins& pins = pins_->control;
  std::tie(*pins.awaddr, *pins.wdata, *pins.wstrb) = std::tuple(offset, value, 0xF);
  *pins.awvalid = *pins.wvalid = *pins.bready = 1;
  for (bool answered = false; !answered;) {
    const uint8_t address_waits = *pins.awvalid & ~*pins.awready;
    const uint8_t data_waits = *pins.wvalid & ~*pins.wready;
    answered = *pins.bvalid != 0;
    Tick();
    std::tie(*pins.awvalid, *pins.wvalid) = std::pair(address_waits, data_waits);
  }
}

uint32_t RtlCore::Read(int offset) {
  const ControlPins& pins = pins_->control;
  *pins.araddr = offset;
  *pins.arvalid = *pins.rready = 1;
  while (*pins.rvalid == 0) {
    const uint8_t waits = *pins.arvalid & ~*pins.arready;
    Tick();
    *pins.arvalid = waits;
  }
  const uint32_t value = *pins.rdata;
  Tick();
  return value;
}

void RtlCore::Start(const CoreArguments& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    for (int at = 0; at < core::kArguments[i].bytes(); at += 4) {
      Write(core::kArguments[i].offset + at, static_cast<uint32_t>(arguments[i] >> (8 * at)));
    }
  }
  Write(core::kGlobalInterruptRegister, 1);
  Write(core::kInterruptEnableRegister, 1);
  cycles_ = 0;
  Write(core::kControlRegister, core::kStartBit);
}

absl::StatusOr<CoreRun> RtlCore::Finish() {
  while (*pins_->interrupt == 0 && bus_.breach().empty()) Tick();
  if (!bus_.breach().empty())
    return absl::InternalError("the core broke a rule of the bus: " + bus_.breach());
  const bool settled = bus_.idle();
  const int64_t cycles = cycles_;
  const auto outcome = static_cast<core::Outcome>(Read(core::kOutcomeRegister));
  if (!settled && outcome != core::Outcome::kBusSilent)
    return absl::InternalError("the core was done with transfers open");
  if ((Read(core::kControlRegister) & core::kDoneBit) == 0)
    return absl::InternalError("the core interrupted before it was done");
  Write(core::kInterruptStatusRegister, 1);
  return CoreRun{outcome, cycles};
}

absl::StatusOr<CoreRun> RtlCore::Run(const CoreArguments& arguments) {
  Start(arguments);
  return Finish();
}

}  // namespace yolo::device
