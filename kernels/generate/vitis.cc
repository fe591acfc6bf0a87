#include <string>

#include "kernels/core/registers.h"
#include "kernels/generate/generate.h"

namespace yolo::core {
namespace {

std::string MemoryOf(const Board& board, int core, int port) {
  if (board.is_zynq()) return board.memory + std::to_string(port);
  const int first = core * board.banks / board.cores;
  const int last = (core + 1) * board.banks / board.cores - 1;
  return board.memory + ("[" + std::to_string(first)) +
         (last > first ? ":" + std::to_string(last) : "") + "]";
}

}  // namespace

void WriteKernelXml(const Board& board, std::ostream& out) {
  out << R"(<?xml version="1.0" encoding="UTF-8"?>)"
      << "\n"
      << R"(<root versionMajor="1" versionMinor="6">)"
      << "\n"
      << R"(  <kernel name=")" << kKernelName << R"(" language="ip_c" vlnv="yolo:kernel:)"
      << kKernelName
      << R"(:1.0" attributes="" preferredWorkGroupSizeMultiple="0" workGroupSize="1" )"
      << R"(interrupt="true" hwControlProtocol="ap_ctrl_hs" swReset="true">)"
      << "\n    <ports>\n"
      << std::showbase;
  const auto port = [&](const char* name, const char* mode, uint64_t range, int bits) {
    out << R"(      <port name=")" << name << R"(" mode=")" << mode << R"(" range=")" << std::hex
        << range << std::dec << R"(" dataWidth=")" << bits
        << R"(" portType="addressable" base="0x0"/>)"
        << "\n";
  };
  port("s_axi_control", "slave", 1 << kControlAddressBits, 32);
  for (const char* name : kPortNames) port(name, "master", UINT64_MAX, 8 * board.core.word_bytes);
  out << "    </ports>\n    <args>\n";
  for (int id = 0; const Argument& argument : kArguments) {
    const bool scalar = argument.port == Argument::kScalar;
    out << R"(      <arg name=")" << argument.name << R"(" addressQualifier=")" << !scalar
        << R"(" id=")" << id++ << R"(" port=")"
        << (scalar ? "s_axi_control" : kPortNames[argument.port]) << std::hex << R"(" size=")"
        << argument.bytes() << R"(" offset=")" << argument.offset
        << R"(" hostOffset="0x0" hostSize=")" << argument.bytes() << std::dec << R"(" type=")"
        << (scalar ? "unsigned int" : "void*") << "\"/>\n";
  }
  out << "    </args>\n  </kernel>\n</root>\n";
}

void WriteLinkConfig(const Board& board, std::ostream& out) {
  const bool alveo = !board.is_zynq();
  if (alveo) out << "kernel_frequency=" << board.clock_mhz << "\n\n";
  out << "[connectivity]\nnk=" << kKernelName << ":" << board.cores << "\n";
  if (board.has_head) out << "nk=yolo_head:" << board.cores << "\n";
  for (int core = 0; core < board.cores; ++core) {
    const std::string number = "_" + std::to_string(core + 1);
    for (int port = 0; port < kPortCount; ++port) {
      out << "sp=" << kKernelName << number << "." << kPortNames[port] << ":"
          << MemoryOf(board, core, port) << "\n";
    }
    if (alveo)
      out << "slr=" << kKernelName << number << ":SLR" << core * board.dies / board.cores << "\n";
    // XRT would copy the tensors if the head's memory had another name than theirs.
    if (board.has_head)
      out << "sp=yolo_head" << number << ".m_axi_gmem:" << MemoryOf(board, core, kTensorPort)
          << "\n";
  }
  if (!alveo) out << "\n[clock]\ndefaultFreqHz=" << board.clock_mhz << "000000\n";
}

void WriteHeadConfig(const Board& board, std::ostream& out) {
  out << "[hls]\nclock=" << board.clock_mhz << "000000:yolo_head\n";
}

void WriteFacts(const Board& board, std::ostream& out) {
  const auto& [luts, dsps, block_rams, ultra_rams] = board.resources;
  out << R"({"part": ")" << board.part << R"(", "family": ")" << board.family << R"(", "cores": )"
      << board.cores << R"(, "has_head": )" << std::boolalpha << board.has_head
      << R"(, "clock_mhz": )" << board.clock_mhz << R"(, "identity": )" << board.core.identity()
      << R"(, "lanes": )" << board.core.lanes << R"(, "macs_per_cycle": )"
      << board.core.macs_per_cycle() << R"(, "resources": {"LUT": )" << luts << R"(, "DSP": )"
      << dsps << R"(, "BRAM": )" << block_rams << R"(, "URAM": )" << ultra_rams << "}}\n";
}

}  // namespace yolo::core
