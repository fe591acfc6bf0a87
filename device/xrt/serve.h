// The two ways in which yolo-card serves. Both return only on failure.
#ifndef YOLO_DEVICE_XRT_SERVE_H_
#define YOLO_DEVICE_XRT_SERVE_H_

#include "absl/status/status.h"
#include "device/xrt/card_service.h"
#include "system/address.h"
#include "system/tls.h"

namespace yolo::device::worker {

// For the yolo-server that started this process, on the descriptors of protocol.h.
absl::Status ServeParent(const CardChoice& card);

// For one server after another. Each gets a fresh process, which reads the TLS files anew.
absl::Status ServeNetwork(const CardChoice& card, const Address& address, const TlsFiles& files);

}  // namespace yolo::device::worker

#endif  // YOLO_DEVICE_XRT_SERVE_H_
