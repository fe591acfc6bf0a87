#include "device/virtual/cards/floorplan.h"

#include <xclbin.h>

#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernels/hls/head_kernel.h"

namespace yolo::device::cards {
namespace {

constexpr uint64_t kMiB = 1 << 20;
constexpr uint64_t kRegisterBytes = 0x10000;

// Vitis HLS chooses the real offsets. A host learns them from the xclbin.
constexpr std::array<core::Argument, hls::kHeadArguments> kHeadArguments = {{
    {"tensors", 0x10, 0},
    {"spec", 0x1C, 0},
    {"scales", 0x28, 0},
    {"homes", 0x34, 0},
    {"options", 0x40, 0},
    {"results", 0x4C, 0},
    {"detections", 0x58, 0},
    {"images", 0x64, core::Argument::kScalar},
    {"wide", 0x6C, core::Argument::kScalar},
}};

template <typename Struct>
std::string BytesOf(const Struct& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// A count, padded to where the entries begin, and the entries.
template <typename Entry>
std::string Table(const std::vector<Entry>& entries, size_t first_entry) {
  std::string table = BytesOf(uint64_t{entries.size()}).substr(0, first_entry);
  for (const Entry& entry : entries) table += BytesOf(entry);
  return table;
}

template <typename Char, size_t kSize>
void SetText(Char (&field)[kSize], const std::string& text) {
  text.copy(reinterpret_cast<char*>(field), kSize - 1);
}

std::string KernelXml(const Floorplan& plan, bool head) {
  std::string instances;
  std::span<const core::Argument> arguments;
  for (const Floorplan::Unit& unit : plan.units) {
    if (unit.is_head != head) continue;
    arguments = unit.arguments();
    absl::StrAppendFormat(
        &instances,
        R"(<instance name="%s"><addrRemap base="%#x" range="%#x" port="control"/></instance>)",
        unit.name.substr(unit.name.find(':') + 1), unit.registers, kRegisterBytes);
  }
  if (instances.empty()) return "";
  std::string xml = absl::StrFormat(
      R"(<kernel name="%s" language="c" hwControlProtocol="ap_ctrl_hs">)"
      R"(<port name="control" mode="slave" range="0x1000" dataWidth="32"/>)"
      R"(<port name="memory" mode="master" range="0xFFFFFFFFFFFFFFFF" dataWidth="%d"/>)",
      head ? hls::kHeadKernelName : core::kKernelName, 8 * plan.board.core.word_bytes);
  for (int id = 0; const core::Argument& argument : arguments) {
    const bool scalar = argument.port == core::Argument::kScalar;
    absl::StrAppendFormat(
        &xml,
        R"(<arg name="%s" addressQualifier="%d" id="%d" port="%s" size="%#x" offset="%#x" )"
        R"(hostOffset="0x0" hostSize="%#x" type="%s"/>)",
        argument.name, scalar ? 0 : 1, id++, scalar ? "control" : "memory", argument.bytes(),
        argument.offset, argument.bytes(), scalar ? "unsigned int" : "void*");
  }
  return xml + instances + "</kernel>";
}

std::string Metadata(const Floorplan& plan) {
  return absl::StrCat(R"(<project name="yolo"><platform><device name="fpga0" fpgaDevice=")",
                      plan.board.part, R"("><core name="OCL_REGION_0" target="bitstream">)",
                      KernelXml(plan, /*head=*/false), KernelXml(plan, /*head=*/true),
                      "</core></device></platform></project>");
}

std::string Connectivity(const Floorplan& plan) {
  std::vector<connection> connections;
  for (int index = 0; index < std::ssize(plan.units); ++index) {
    const Floorplan::Unit& unit = plan.units[index];
    for (int id = 0; id < std::ssize(unit.arguments()); ++id) {
      if (unit.arguments()[id].port != core::Argument::kScalar)
        connections.push_back({id, index, unit.bank});
    }
  }
  return Table(connections, offsetof(connectivity, m_connection));
}

std::string Clocks(const core::Board& board) {
  return Table<clock_freq>({{static_cast<uint16_t>(board.clock_mhz), CT_DATA}},
                           offsetof(clock_freq_topology, m_clock_freq));
}

}  // namespace

std::span<const core::Argument> Floorplan::Unit::arguments() const {
  return is_head ? std::span<const core::Argument>(kHeadArguments) : core::kArguments;
}

Floorplan::Floorplan(const core::Board& of, uint64_t bank_bytes)
    : board(of),
      shell(absl::StrCat("virtual_", of.name)),
      uuid{std::hash<std::string>()(shell), of.core.identity()} {
  if (board.is_zynq()) {
    // The contiguous memory that Linux has set aside. The 7000 series has 32-bit addresses, and
    // these have their top bit set.
    const bool small = board.core == core::kSmallCore;
    banks.push_back({small ? 0x8000'0000ULL : 0x8'0000'0000ULL,
                     bank_bytes != 0 ? bank_bytes : (small ? 128 : 1000) * kMiB});
  }
  for (int i = 0; i < std::min(board.banks, board.cores); ++i) {
    banks.push_back({(i + 1ULL) << 36, bank_bytes != 0 ? bank_bytes : 2048 * kMiB});
  }
  for (int i = 0; i < board.cores; ++i) {
    for (const char* kernel : {core::kKernelName, hls::kHeadKernelName}) {
      const bool is_head = kernel != std::string_view(core::kKernelName);
      if (is_head && !board.has_head) continue;
      units.push_back({absl::StrCat(kernel, ":", kernel, "_", i + 1), is_head,
                       static_cast<int>(i * banks.size() / board.cores),
                       0x100'0000 + units.size() * kRegisterBytes});
    }
  }
}

std::string Floorplan::MemoryTopology() const {
  std::vector<mem_data> entries(banks.size());
  for (size_t i = 0; i < banks.size(); ++i) {
    entries[i].m_type = MEM_DDR4;
    entries[i].m_used = 1;
    entries[i].m_size = banks[i].bytes >> 10;
    entries[i].m_base_address = banks[i].address;
    SetText(entries[i].m_tag, absl::StrCat("bank", i));
  }
  return Table(entries, offsetof(mem_topology, m_mem_data));
}

std::string Floorplan::IpLayout() const {
  std::vector<ip_data> entries(units.size());
  for (size_t i = 0; i < units.size(); ++i) {
    entries[i].m_type = IP_KERNEL;
    entries[i].m_base_address = units[i].registers;
    SetText(entries[i].m_name, units[i].name);
  }
  return Table(entries, offsetof(ip_layout, m_ip_data));
}

std::string Floorplan::Xclbin() const {
  const std::pair<axlf_section_kind, std::string> sections[] = {
      {MEM_TOPOLOGY, MemoryTopology()},
      {IP_LAYOUT, IpLayout()},
      {CONNECTIVITY, Connectivity(*this)},
      {CLOCK_FREQ_TOPOLOGY, Clocks(board)},
      {EMBEDDED_METADATA, Metadata(*this)}};
  constexpr size_t kIndex = offsetof(axlf, m_sections);
  std::string file(kIndex + std::size(sections) * sizeof(axlf_section_header), '\0');
  for (size_t at = kIndex; const auto& [kind, content] : sections) {
    const axlf_section_header entry{
        .m_sectionKind = kind, .m_sectionOffset = file.size(), .m_sectionSize = content.size()};
    std::memcpy(&file[std::exchange(at, at + sizeof entry)], &entry, sizeof entry);
    file += content + std::string(8 - content.size() % 8, '\0');
  }
  axlf top{.m_magic = "xclbin2", .m_signature_length = -1};
  top.m_header.m_length = file.size();
  top.m_header.m_versionMajor = 2;
  top.m_header.m_mode = XCLBIN_PR;
  top.m_header.m_numSections = std::size(sections);
  SetText(top.m_header.m_platformVBNV, shell);
  std::memcpy(top.m_header.uuid, uuid.data(), sizeof uuid);
  std::memcpy(file.data(), &top, kIndex);
  return file;
}

}  // namespace yolo::device::cards
