#include "device/xrt/fpga.h"

#include <cstring>
#include <future>
#include <thread>

#include "absl/strings/str_join.h"
#include "device/xrt/sensors.h"
#include "device/xrt/workspace.h"
#include "device/xrt/xclbin_choice.h"
#include "system/files.h"
#include "system/status.h"
#include "system/sysfs.h"

namespace yolo::device::worker {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kTimeToAnswer(5);
constexpr uint64_t kMaxXclbinBytes = 1 << 30;

absl::StatusOr<xrt::device> OpenDevice(const std::string& address) {
  const unsigned count = xrt::system::enumerate_devices();
  if (count == 0)
    return Invalid("XRT finds no card that is ready. Is its driver loaded, and its shell flashed?");
  if (!address.empty()) return xrt::device(address);
  if (count > 1) return Invalid("XRT finds ", count, " cards. Name one with --device.");
  return xrt::device(0);
}

// XRT believes the sizes in a file, even in one that was only half copied.
absl::StatusOr<xrt::xclbin> ReadXclbin(const fs::path& file) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file, kMaxXclbinBytes));
  axlf top{};
  if (bytes.size() >= sizeof top) std::memcpy(&top, bytes.data(), sizeof top);
  if (!bytes.starts_with("xclbin2") ||
      bytes.size() < std::max<uint64_t>(top.m_header.m_length, sizeof top)) {
    return Invalid(file.string(), " is not an xclbin, or is incomplete");
  }
  return xrt::xclbin(std::vector<char>(bytes.begin(), bytes.end()));
}

// The instances of a kernel, by their number.
std::vector<std::string> UnitsOf(const xrt::xclbin& xclbin, const std::string& kernel) {
  std::vector<std::string> units;
  for (int number = 1;; ++number) {
    const std::string instance = absl::StrCat(kernel, "_", number);
    const auto named = [&](const xrt::xclbin::ip& ip) {
      return ip.get_name() == absl::StrCat(kernel, ":", instance);
    };
    if (std::ranges::none_of(xclbin.get_ips(), named)) return units;
    units.push_back(absl::StrCat(kernel, ":{", instance, "}"));
  }
}

// A Zynq's xclbin has no such section.
int ClockOf(const xrt::xclbin& xclbin, const core::Board& board) {
  const axlf_section_header* const section =
      ::xclbin::get_axlf_section(xclbin.get_axlf(), CLOCK_FREQ_TOPOLOGY);
  if (section == nullptr) return board.clock_mhz;
  const char* const bytes =
      reinterpret_cast<const char*>(xclbin.get_axlf()) + section->m_sectionOffset;
  for (size_t at = offsetof(clock_freq_topology, m_clock_freq);
       at + sizeof(clock_freq) <= section->m_sectionSize; at += sizeof(clock_freq)) {
    clock_freq clock{};
    std::memcpy(&clock, bytes + at, sizeof clock);
    if (clock.m_type == CT_DATA && clock.m_freq_Mhz > 0) return clock.m_freq_Mhz;
  }
  return board.clock_mhz;
}

absl::Status Program(Fpga& fpga, const xrt::xclbin& xclbin) {
  fpga.board = BoardWithChip(xclbin.get_fpga_device_name());
  if (fpga.board == nullptr)
    return Invalid("the xclbin is for ", xclbin.get_fpga_device_name(),
                   ", which no known board has");
  fpga.clock_mhz = ClockOf(xclbin, *fpga.board);
  const LoadedXclbin loaded(fpga.device, xclbin);
  const std::vector<std::string> heads = UnitsOf(xclbin, hls::kHeadKernelName);
  for (const std::string& unit : UnitsOf(xclbin, core::kKernelName)) {
    const size_t index = fpga.cores.size();
    fpga.cores.push_back(
        {loaded.Kernel(unit), index < heads.size() ? loaded.Kernel(heads[index]) : xrt::kernel()});
  }
  return absl::OkStatus();
}

absl::Status ProgramWithBest(Fpga& fpga, const fs::path& path) {
  std::vector<xrt::xclbin> xclbins;
  std::vector<std::string> platforms;
  absl::Status unreadable;
  std::error_code ignored;
  for (const fs::path& file :
       fs::is_directory(path, ignored) ? sysfs::List(path) : std::vector{path}) {
    if (file != path && file.extension() != ".xclbin") continue;
    const auto xclbin = Try(file.c_str(), [&] { return ReadXclbin(file); });
    unreadable.Update(xclbin.status());
    if (!xclbin.ok() || UnitsOf(*xclbin, core::kKernelName).empty()) continue;
    xclbins.push_back(*xclbin);
    platforms.push_back(xclbin->get_xsa_name());
  }
  for (const int index : RankPlatforms(fpga.shell, platforms)) {
    absl::Status status = Try("loading the xclbin", [&] { return Program(fpga, xclbins[index]); });
    if (!absl::IsUnimplemented(status)) return status;
  }
  RETURN_IF_ERROR(unreadable);
  if (platforms.empty())
    return Invalid(path.string(), " holds no xclbin with a ", core::kKernelName);
  return Invalid("wrong shell: the card has ", fpga.shell, ", and ", path.string(), " is for ",
                 absl::StrJoin(platforms, ", "),
                 platforms.size() > 1 ? ". On a Zynq, give --xclbin the one file." : "");
}

absl::Status CheckIdentity(const Fpga& fpga, const Fpga::Core& core) {
  std::packaged_task<uint32_t()> ask([&] { return IdentityOf(fpga, core); });
  std::future<uint32_t> answer = ask.get_future();
  std::thread(std::move(ask)).detach();
  if (answer.wait_for(kTimeToAnswer) != std::future_status::ready)
    return absl::DeadlineExceededError("it hung: a core does not answer");
  const uint32_t identity = answer.get();
  if (identity == fpga.board->core.identity()) return absl::OkStatus();
  return Invalid("its core's identity is 0x", absl::Hex(identity), ", and this release's for ",
                 fpga.board->name, " is 0x", absl::Hex(fpga.board->core.identity()),
                 ". Build the xclbin again.");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Fpga>> Fpga::Open(const std::string& address,
                                                 const fs::path& xclbin) {
  return Try("opening the card", [&]() -> absl::StatusOr<std::unique_ptr<Fpga>> {
    auto fpga = std::make_unique<Fpga>();
    ASSIGN_OR_RETURN(fpga->device, OpenDevice(address));
    fpga->shell = fpga->device.get_info<xrt::info::device::name>();
    RETURN_IF_ERROR(ProgramWithBest(*fpga, xclbin));
    for (const Core& core : fpga->cores) {
      const absl::Status status = CheckIdentity(*fpga, core);
      // A run that hangs goes on using it, until the process ends.
      if (absl::IsDeadlineExceeded(status)) std::ignore = fpga.release();
      RETURN_IF_ERROR(status);
    }
    return fpga;
  });
}

card::v1::Description Fpga::Describe() const {
  card::v1::Description description;
  description.set_version(YOLO_VERSION);
  description.set_board(board->name);
  description.set_cores(cores.size());
  description.set_clock_mhz(clock_mhz);
  description.set_has_head(cores.back().head.get_handle() != nullptr);
  description.set_simulated(shell.starts_with("virtual_"));
  *description.mutable_readings() = ReadSensors();
  return description;
}

card::v1::Readings Fpga::ReadSensors() const {
  if (board->is_zynq()) return ZynqReadings();
  const auto report = [](const auto& get) {
    return Try("", [&]() -> absl::StatusOr<std::string> { return get(); }).value_or("");
  };
  // Later releases deprecate these, and offer nothing in their place.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  return AlveoReadings(report([this] { return device.get_info<xrt::info::device::electrical>(); }),
                       report([this] { return device.get_info<xrt::info::device::thermal>(); }));
#pragma GCC diagnostic pop
}

}  // namespace yolo::device::worker
