#include <string>
#include <vector>

#include "kernels/arithmetic.h"
#include "kernels/core/registers.h"
#include "kernels/generate/generate.h"

namespace yolo::core {
namespace {

void Parameter(std::ostream& out, const std::string& name, int64_t value) {
  out << "  localparam int " << name << " = " << value << ";\n";
}

// A packed struct lists its highest bits first.
template <typename Record>
void Struct(std::ostream& out, const char* name) {
  std::string fields;
  Record record;
  Record::Fields(record, [&](Field field, int64_t) {
    const std::string range = field.bits > 1 ? "[" + std::to_string(field.bits - 1) + ":0] " : "";
    fields =
        "    logic " + ((field.is_signed ? "signed " : "") + range) + field.name + ";\n" + fields;
  });
  out << "\n  typedef struct packed {\n" << fields << "  } " << name << "_t;\n";
}

void Enum(std::ostream& out, const char* type, const char* prefix, int bits,
          const std::vector<const char*>& names) {
  out << "\n  typedef enum logic [" << bits - 1 << ":0] {";
  for (const char* name : names) out << (name == names[0] ? "\n    " : ",\n    ") << prefix << name;
  out << "\n  } " << type << "_e;\n";
}

}  // namespace

void WritePackage(const Board& board, std::ostream& out) {
  const CoreShape& core = board.core;
  out << "// Generated for " << board.name << " from kernels/core, which explains it.\n"
      << "package yolo_isa_pkg;\n"
      << "  localparam logic [31:0] Identity = 32'd" << core.identity() << ";\n"
      << "  localparam bit UltraRam = " << core.ultra_ram << ";\n";
  const Limits narrow = LimitsOf(Precision::kInt8);
  const Limits wide = LimitsOf(Precision::kInt16);
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, int>>{
           {"Lanes", core.lanes},
           {"WordBytes", core.word_bytes},
           {"ActivationBits", core.activation_bits},
           {"WeightRows", core.weight_rows},
           {"InstructionBytes", kInstructionBytes},
           {"ReportBytes", kReportBytes},
           {"Reports", kReports},
           {"PlaneChannels", kPlaneChannels},
           {"RowWords", kRowWords},
           {"ChannelBytes", kChannelBytes},
           {"ChannelRows", kChannelRows},
           {"TapRows", kTapRows},
           {"PadRows", kPadRows},
           {"CurveRows", kCurveRows},
           {"CurvePageRows", kCurvePageRows},
           {"BufferAlignment", kBufferAlignment},
           {"ControlAddressBits", kControlAddressBits},
           {"CodeShift", kCodeShift},
           {"CurveShift", kCurveShift},
           {"SumBits", wide.sum_bits},
           {"NarrowScaledBits", narrow.scaled_bits},
           {"WideScaledBits", wide.scaled_bits},
           {"NarrowSegments", narrow.curve_segments},
           {"WideSegments", wide.curve_segments},
           {"FirstArgumentRegister", kArguments[0].offset}}) {
    Parameter(out, name, value);
  }
#define YOLO_PARAMETER(name, value) Parameter(out, #name + suffix, value);
  std::string suffix = "Register";
  YOLO_REGISTERS(YOLO_PARAMETER)
  suffix = "Bit";
  YOLO_CONTROL_BITS(YOLO_PARAMETER)

#define YOLO_NAME(name) #name,
  Enum(out, "opcode", "Op", 3, {YOLO_OPCODES(YOLO_NAME)});
  Enum(out, "target", "To", 3, {YOLO_TARGETS(YOLO_NAME)});
  Enum(out, "outcome", "Is", 4, {YOLO_OUTCOMES(YOLO_NAME)});

  static_assert(
      [] {
        for (size_t i = 1; i < kArguments.size(); ++i) {
          if (kArguments[i].offset != kArguments[i - 1].offset + kArguments[i - 1].bytes())
            return false;
        }
        return true;
      }(),
      "The RTL holds the arguments in one struct");
  out << "\n  typedef struct packed {\n";
  for (auto argument = kArguments.rbegin(); argument != kArguments.rend(); ++argument) {
    out << "    logic [" << 8 * argument->bytes() - 1 << ":0] " << argument->name << ";\n";
  }
  out << "  } arguments_t;\n";

  Struct<Begin>(out, "begin");
  Struct<Gather>(out, "gather");
  Struct<Fill>(out, "fill");
  Struct<Compute>(out, "compute");
  Struct<Tap>(out, "tap");
  Struct<Channel>(out, "channel");
  Struct<CurveSegment>(out, "segment");
  Struct<Report>(out, "report");
  out << "endpackage\n";
}

}  // namespace yolo::core
