// The core as XRT sees it: its memory ports, arguments and control registers. The RTL's register
// map and the kernel's metadata are generated from these.
#ifndef YOLO_KERNELS_CORE_REGISTERS_H_
#define YOLO_KERNELS_CORE_REGISTERS_H_

#include <array>
#include <cstdint>

namespace yolo::core {

inline constexpr char kKernelName[] = "yolo_core";

enum Port { kCodePort, kTensorPort, kWeightLowPort, kWeightHighPort, kPortCount };
inline constexpr std::array kPortNames = {"m_axi_code", "m_axi_tensors", "m_axi_weights_low",
                                          "m_axi_weights_high"};

struct Argument {
  const char* name;
  int offset;
  int port;  // Of a buffer, whose address takes two registers; otherwise kScalar.

  static constexpr int kScalar = -1;
  constexpr int bytes() const { return port == kScalar ? 4 : 8; }
};

// Buffers start on a multiple of this.
constexpr int kBufferAlignment = 256;

enum ArgumentIndex {
  kCodeArgument,
  kReportsArgument,
  kTensorsArgument,
  kWeightsLowArgument,
  kWeightsHighArgument,
  kTensorWordsArgument,  // Nothing is written beyond this many.
  kFirstInstructionArgument,
  kInstructionsArgument,
};
inline constexpr std::array<Argument, 8> kArguments = {{
    {"code", 0x10, kCodePort},
    {"reports", 0x18, kCodePort},
    {"tensors", 0x20, kTensorPort},
    {"weights_low", 0x28, kWeightLowPort},
    {"weights_high", 0x30, kWeightHighPort},
    {"tensor_words", 0x38, Argument::kScalar},
    {"first_instruction", 0x3C, Argument::kScalar},
    {"instructions", 0x40, Argument::kScalar},
}};

// The first four are Vitis's, for ap_ctrl_hs. The others can only be read.
#define YOLO_REGISTERS(X)  \
  X(Control, 0x00)         \
  X(GlobalInterrupt, 0x04) \
  X(InterruptEnable, 0x08) X(InterruptStatus, 0x0C) X(Identity, 0x80) X(Outcome, 0x84)
#define YOLO_CONTROL_BITS(X) X(Start, 0) X(Done, 1) X(Idle, 2) X(Ready, 3) X(Reset, 8)

#define YOLO_REGISTER(name, offset) k##name##Register = (offset),
#define YOLO_CONTROL_BIT(name, bit) k##name##Bit = 1 << (bit),
enum Register { YOLO_REGISTERS(YOLO_REGISTER) };
enum ControlBit { YOLO_CONTROL_BITS(YOLO_CONTROL_BIT) };

constexpr int kControlAddressBits = 12;

}  // namespace yolo::core

#endif  // YOLO_KERNELS_CORE_REGISTERS_H_
