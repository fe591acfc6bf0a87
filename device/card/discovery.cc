#include "device/card/discovery.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "system/sysfs.h"

namespace yolo::device::card {
namespace {

namespace fs = std::filesystem;

constexpr char kDevices[] = "sys/bus/pci/devices";
constexpr char kDriver[] = "sys/bus/pci/drivers/xocl";

bool Exists(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

// Empty if the card has no driver.
fs::path RenderNode(const std::string& address, const fs::path& root) {
  for (const fs::path& node : sysfs::List(root / kDevices / address / "drm")) {
    if (node.filename().string().starts_with("renderD")) return root / "dev/dri" / node.filename();
  }
  return {};
}

}  // namespace

std::vector<std::string> FindLocalCards(const fs::path& root) {
  std::vector<std::string> addresses;
  for (const fs::path& device : sysfs::List(root / kDevices)) {
    const std::string address = device.filename();
    // Function 0 is for managing the card. Class 0x12 is "processing accelerator".
    if (Exists(root / kDriver / address) ||
        (address.ends_with(".1") && !Exists(device / "driver") &&
         sysfs::Word(device / "vendor") == "0x10ee" &&
         sysfs::Word(device / "class").starts_with("0x12"))) {
      addresses.push_back(address);
    }
  }
  const auto given = [&](const std::string& it) { return Exists(RenderNode(it, root)); };
  if (std::ranges::any_of(addresses, given)) {
    std::erase_if(addresses, [&](const std::string& it) {
      return !given(it) && !RenderNode(it, root).empty();
    });
  }
  return addresses;
}

absl::Status CheckLocalCard(const std::string& address, const fs::path& root) {
  const fs::path device = root / kDevices / address;
  if (!Exists(device)) return absl::NotFoundError("it is no longer on the PCI bus");
  if (!Exists(root / kDriver / address)) {
    return absl::NotFoundError(
        "no driver. Install XRT's xocl module for the running kernel, and load it.");
  }
  if (const fs::path file = RenderNode(address, root);
      !file.empty() && access(file.c_str(), R_OK | W_OK) != 0) {
    return absl::NotFoundError(
        absl::StrCat(file.string(), Exists(file) ? " may not be opened by this user"
                                                 : " is missing. Give it to this container."));
  }
  return absl::OkStatus();
}

}  // namespace yolo::device::card
