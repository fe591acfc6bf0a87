#ifndef YOLO_DEVICE_XRT_CARD_SERVICE_H_
#define YOLO_DEVICE_XRT_CARD_SERVICE_H_

#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace grpc {
class Service;
}  // namespace grpc

namespace yolo::device::worker {

struct CardChoice {
  std::string device;  // A PCI address, or empty for the only card.
  std::filesystem::path xclbin;
};

// The exit status of a process whose server has let go of it.
constexpr int kDetached = 3;

// card.proto's service. It opens the card when a server attaches, and ends the process when that
// server goes: only the driver can clean up after a card in an unknown state.
std::unique_ptr<grpc::Service> MakeCardService(CardChoice choice,
                                               std::span<const uint8_t> shared_frames);

}  // namespace yolo::device::worker

#endif  // YOLO_DEVICE_XRT_CARD_SERVICE_H_
