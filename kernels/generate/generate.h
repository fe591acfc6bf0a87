// The files that hardware tools need for one board, made from kernels/core and kernels/boards.
#ifndef YOLO_KERNELS_GENERATE_GENERATE_H_
#define YOLO_KERNELS_GENERATE_GENERATE_H_

#include <ostream>

#include "kernels/boards/boards.h"

namespace yolo::core {

// SystemVerilog: the records, registers and parameters.
void WritePackage(const Board& board, std::ostream& out);
// SystemVerilog: the kernel's top, which gives each AXI signal the pin that Vitis expects.
void WriteTop(const Board& board, std::ostream& out);
// The kernel's ports and arguments, for Vivado's package_xo.
void WriteKernelXml(const Board& board, std::ostream& out);
// The cores, heads, memories and clock, for v++ --link.
void WriteLinkConfig(const Board& board, std::ostream& out);
// The head's clock, for v++ --compile.
void WriteHeadConfig(const Board& board, std::ostream& out);
// The board's facts as JSON, for scripts.
void WriteFacts(const Board& board, std::ostream& out);

}  // namespace yolo::core

#endif  // YOLO_KERNELS_GENERATE_GENERATE_H_
