#ifndef YOLO_DEVICE_VIRTUAL_CARDS_CARD_H_
#define YOLO_DEVICE_VIRTUAL_CARDS_CARD_H_

#include <deque>
#include <map>
#include <mutex>

#include "device/virtual/cards/compute_unit.h"
#include "device/virtual/cards/sysfs_entry.h"
#include "device/virtual/cards/wire.h"
#include "system/shared_memory.h"

namespace yolo::device::cards {

// One virtual card, with the part of its driver that is not tied to a process. It lasts until the
// program ends.
class Card {
 public:
  // Lays the card out in `folder`, and answers its socket on threads of its own.
  static absl::Status Start(const std::filesystem::path& folder, int index,
                            const Floorplan& floorplan, Fidelity fidelity);

 private:
  // A process that has the card open.
  struct Holder {
    struct Buffer {
      std::shared_ptr<const Block> card;
      std::shared_ptr<const Block> host;
    };

    pid_t process = 0;
    uint32_t last_handle = 0;
    std::map<uint64_t, Buffer> buffers;
    std::map<uint64_t, bool> claims;  // By compute unit: whether it is exclusive.
  };

  Card(const std::filesystem::path& folder, int index, Floorplan floorplan, Fidelity fidelity,
       std::unique_ptr<SharedMemory> memory);
  Status& status() const { return *reinterpret_cast<Status*>(memory_->bytes().data()); }
  void Serve(Descriptor socket);
  void Reset();

  // These need mutex_.
  Reply Answer(Holder& holder, const Request& request);
  int Load(const Request& request);
  int Claim(Holder& holder, uint64_t unit, bool exclusive);
  Reply Allocate(Holder& holder, const Request& request);
  void Execute(int id, uint64_t handle);
  void SetFault(Fault fault);
  void ShowErrors();

  const Floorplan floorplan_;
  const std::unique_ptr<SharedMemory> memory_;
  std::deque<Bank> banks_;  // The floorplan's, and last the host's pages.
  std::deque<ComputeUnit> units_;

  std::mutex mutex_;  // Guards the fields below.
  SysfsEntry sysfs_;
  std::map<int, Holder> holders_;  // By socket.
  Fault fault_ = Fault::kNone;
  bool loaded_ = false;
  bool needs_reset_ = false;
};

}  // namespace yolo::device::cards

#endif  // YOLO_DEVICE_VIRTUAL_CARDS_CARD_H_
