#include "device/virtual/cards/sysfs_entry.h"

#include <uuid/uuid.h>

#include <cmath>
#include <fstream>

#include "absl/strings/str_format.h"
#include "device/virtual/cards/wire.h"

namespace yolo::device::cards {
namespace {

namespace fs = std::filesystem;

void Put(const fs::path& file, const std::string& content) {
  fs::create_directories(file.parent_path());
  const fs::path draft = file.string() + ".new";
  std::ofstream(draft, std::ios::binary) << content;
  fs::rename(draft, file);
}

void PutReading(const fs::path& file, double value) {
  std::isnan(value) ? void(fs::remove(file))
                    : Put(file, std::to_string(std::llround(value)) + "\n");
}

void SetLink(const fs::path& link, const fs::path& target, bool present) {
  fs::create_directories(link.parent_path());
  if (present != fs::is_symlink(link))
    present ? fs::create_symlink(target, link) : void(fs::remove(link));
}

std::string NodeName(int card) { return "renderD" + std::to_string(kFirstRenderNode + card); }

}  // namespace

SysfsEntry::SysfsEntry(const fs::path& folder, int card, const Floorplan& floorplan)
    : folder_(folder),
      card_(card),
      floorplan_(floorplan),
      own_(CardFolder(folder, card)),
      device_(own_ / "device") {
  // XRT reports no power for a card without this folder.
  fs::create_directories(device_ / "hwmon");
  fs::create_directories(device_ / "drm" / NodeName(card));
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::string>>{
           {"vendor", "0x10ee"},
           {"device", "0x5001"},
           {"class", "0x120000"},
           {"ready", "0x1"},
           {"userbar", "0"},
           {"dev_offline", "0"},
           {"nodma", "0"},
           {"kds_numcdmas", "0"},
           {"rom.u.0/VBNV", floorplan.shell},
           {"xclbinuuid", "00000000-0000-0000-0000-000000000000"}}) {
    Put(device_ / name, value + "\n");
  }
  for (const char* name : {"kds_custat_raw", "kds_scustat_raw"}) Put(device_ / name, "");
  if (floorplan.board.is_zynq()) {
    Put(own_ / "hwmon/hwmon0/name", "ams\n");
    Put(own_ / "hwmon/hwmon1/name", "ina260_u14\n");
  } else {
    for (const char* name : {"max_power", "xmc_power_warn"}) Put(device_ / "xmc.u.0" / name, "0\n");
  }
  SetPresence(true, true);
}

void SysfsEntry::SetPresence(bool on_bus, bool has_driver) {
  const std::string address = absl::StrFormat("0000:%02x:00.1", card_ + 1);
  const fs::path driver = folder_ / "sys/bus/pci/drivers/xocl";
  SetLink(folder_ / "dev/dri" / NodeName(card_), device_ / "ready", has_driver);
  SetLink(driver / address, device_, has_driver);
  SetLink(device_ / "driver", driver, has_driver);
  SetLink(folder_ / "sys/bus/pci/devices" / address, device_, on_bus);
}

void SysfsEntry::ShowXclbin() const {
  std::string units;
  for (int index = 0; const Floorplan::Unit& unit : floorplan_.units) {
    absl::StrAppendFormat(&units, "0,%d,%s,%#x,0x4,0\n", index++, unit.name, unit.registers);
  }
  Put(device_ / "kds_custat_raw", units);
  Put(device_ / "icap.u.0/ip_layout", floorplan_.IpLayout());
  for (const char* name : {"mem_topology", "group_topology"})
    Put(device_ / "icap.u.0" / name, floorplan_.MemoryTopology());
  char uuid[UUID_STR_LEN];
  uuid_unparse(reinterpret_cast<const unsigned char*>(floorplan_.uuid.data()), uuid);
  Put(device_ / "xclbinuuid", std::string(uuid) + "\n");
}

void SysfsEntry::SetWatts(double watts) const {
  PutReading(floorplan_.board.is_zynq() ? own_ / "hwmon/hwmon1/power1_input"
                                        : device_ / "xmc.u.0/xmc_power",
             watts * 1e6);
}

void SysfsEntry::SetCelsius(double celsius) const {
  floorplan_.board.is_zynq() ? PutReading(own_ / "hwmon/hwmon0/temp1_input", celsius * 1e3)
                             : PutReading(device_ / "xmc.u.0/xmc_fpga_temp", celsius);
}

}  // namespace yolo::device::cards
