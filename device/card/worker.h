// The two ways of reaching a yolo-card.
#ifndef YOLO_DEVICE_CARD_WORKER_H_
#define YOLO_DEVICE_CARD_WORKER_H_

#include <filesystem>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "device/card/shared_frames.h"
#include "system/address.h"
#include "system/child_process.h"
#include "system/tls.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace yolo::device::card {

struct Worker {
  std::shared_ptr<grpc::Channel> channel;
  // A local one's.
  std::unique_ptr<ChildProcess> process;
  std::span<const uint8_t> shared_frames;
};

// Starts the yolo-card that lies beside this program, for the card at a PCI address.
absl::StatusOr<Worker> SpawnWorker(const std::string& pci_address,
                                   const std::filesystem::path& xclbin, SharedFrames& frames);

// Reads the files, if there are any, and connects only when the channel is first used.
absl::StatusOr<Worker> DialWorker(const Address& address, const TlsFiles& files);

}  // namespace yolo::device::card

#endif  // YOLO_DEVICE_CARD_WORKER_H_
