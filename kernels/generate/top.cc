#include <bit>
#include <string>
#include <vector>

#include "kernels/core/registers.h"
#include "kernels/generate/generate.h"

namespace yolo::core {
namespace {

struct Pin {
  std::string name;
  bool output;
  int bits;
  std::string wire;  // What drives it, or what it drives.
};

void AddControlPins(std::vector<Pin>& pins) {
  const int address = kControlAddressBits;
  for (const Pin& pin : std::initializer_list<Pin>{{"awvalid", false, 1},
                                                   {"awready", true, 1},
                                                   {"awaddr", false, address},
                                                   {"wvalid", false, 1},
                                                   {"wready", true, 1},
                                                   {"wdata", false, 32},
                                                   {"wstrb", false, 4},
                                                   {"bvalid", true, 1},
                                                   {"bready", false, 1},
                                                   {"bresp", true, 2},
                                                   {"arvalid", false, 1},
                                                   {"arready", true, 1},
                                                   {"araddr", false, address},
                                                   {"rvalid", true, 1},
                                                   {"rready", false, 1},
                                                   {"rdata", true, 32},
                                                   {"rresp", true, 2}}) {
    pins.push_back({"s_axi_control_" + pin.name, pin.output, pin.bits,
                    (pin.output ? "control_out." : "control_in.") + pin.name});
  }
}

void AddMemoryPins(const CoreShape& core, int port, std::vector<Pin>& pins) {
  const int data = 8 * core.word_bytes;
  const std::string size = std::to_string(std::countr_zero<unsigned>(core.word_bytes));
  const auto add = [&](const std::string& bundle, std::initializer_list<Pin> list) {
    for (const Pin& pin : list) {
      const std::string member =
          bundle + (pin.output ? "_out[" : "_in[") + std::to_string(port) + "]." + pin.name;
      pins.push_back({kPortNames[port] + ("_" + pin.name), pin.output, pin.bits,
                      pin.wire.empty() ? member : std::to_string(pin.bits) + "'d" + pin.wire});
    }
  };
  // Bursts are incrementing and of whole words, and may be buffered and modified on their way.
  add("read", {{"arvalid", true, 1},
               {"arready", false, 1},
               {"araddr", true, 64},
               {"arlen", true, 8},
               {"arsize", true, 3, size},
               {"arburst", true, 2, "1"},
               {"arcache", true, 4, "3"},
               {"rvalid", false, 1},
               {"rready", true, 1, "1"},
               {"rdata", false, data},
               {"rlast", false, 1},
               {"rresp", false, 2}});
  add("write", {{"awvalid", true, 1},
                {"awready", false, 1},
                {"awaddr", true, 64},
                {"awlen", true, 8},
                {"awsize", true, 3, size},
                {"awburst", true, 2, "1"},
                {"awcache", true, 4, "3"},
                {"wvalid", true, 1},
                {"wready", false, 1},
                {"wdata", true, data},
                {"wstrb", true, core.word_bytes, std::to_string((1 << core.word_bytes) - 1)},
                {"wlast", true, 1},
                {"bvalid", false, 1},
                {"bready", true, 1, "1"},
                {"bresp", false, 2}});
}

}  // namespace

void WriteTop(const Board& board, std::ostream& out) {
  std::vector<Pin> pins;
  AddControlPins(pins);
  for (int port = 0; port < kPortCount; ++port) AddMemoryPins(board.core, port, pins);

  out << "// Generated for " << board.name << " from kernels/core/registers.h.\n"
      << "module " << kKernelName << " (\n  input wire ap_clk,\n  input wire ap_rst_n,\n"
      << "  // verilator lint_off SYMRSVDWORD\n  output wire interrupt\n  // verilator lint_on "
         "SYMRSVDWORD";
  for (const Pin& pin : pins) {
    out << "\n  , " << (pin.output ? "output" : "input") << " wire "
        << (pin.bits > 1 ? "[" + std::to_string(pin.bits - 1) + ":0] " : "") << pin.name;
  }
  out << "\n);\n  import yolo_pkg::*;\n\n  control_in_t control_in;\n  control_out_t "
         "control_out;\n";
  for (const char* bundle : {"read_in", "read_out", "write_in", "write_out"}) {
    out << "  " << bundle << "_t " << bundle << "[" << kPortCount << "];\n";
  }
  out << "\n";
  for (const Pin& pin : pins) {
    out << "  assign " << (pin.output ? pin.name + " = " + pin.wire : pin.wire + " = " + pin.name)
        << ";\n";
  }
  out << "\n  yolo_engine #(\n    .CodePort(" << kCodePort << "), .TensorPort(" << kTensorPort
      << "), .WeightPort(" << kWeightLowPort << ")\n  ) u_engine (\n"
      << "    .clk_i(ap_clk), .rst_ni(ap_rst_n), .interrupt_o(interrupt),\n"
      << "    .control_i(control_in), .control_o(control_out), .read_i(read_in), "
         ".read_o(read_out),\n"
      << "    .write_i(write_in), .write_o(write_out)\n  );\nendmodule\n";
}

}  // namespace yolo::core
