// XRT's native API, across its releases from 2.13 on, with its exceptions turned into statuses.
#ifndef YOLO_DEVICE_XRT_XRT_API_H_
#define YOLO_DEVICE_XRT_XRT_API_H_

#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>
#if __has_include(<xrt/experimental/xrt_system.h>)
#include <xrt/experimental/xrt_system.h>
#else
#include <experimental/xrt_system.h>
#endif
#if __has_include(<xrt/xrt_hw_context.h>)
#include <xrt/xrt_hw_context.h>
#define YOLO_XRT_HAS_CONTEXTS
#endif

#include <new>
#include <string>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace yolo::device::worker {

// An xclbin that is on a card. Its kernels are this process's alone.
class LoadedXclbin {
 public:
#ifdef YOLO_XRT_HAS_CONTEXTS
  LoadedXclbin(xrt::device& device, const xrt::xclbin& xclbin)
      : context_(device, device.register_xclbin(xclbin), xrt::hw_context::access_mode::exclusive) {}
  xrt::kernel Kernel(const std::string& name) const { return {context_, name}; }

 private:
  xrt::hw_context context_;
#else
  LoadedXclbin(xrt::device& device, const xrt::xclbin& xclbin)
      : device_(device), uuid_(device.load_xclbin(xclbin)) {}
  xrt::kernel Kernel(const std::string& name) const {
    return {device_, uuid_, name, xrt::kernel::cu_access_mode::exclusive};
  }

 private:
  xrt::device device_;
  xrt::uuid uuid_;
#endif
};

// Calls `body`, which returns a Status or a StatusOr. If that throws, the failure says what it was
// `doing`. It is RESOURCE_EXHAUSTED for a full memory, UNIMPLEMENTED for a wrong shell, and
// otherwise INTERNAL.
template <typename Body>
auto Try(const char* doing, const Body& body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(absl::StrCat(doing, ": the card's memory is full"));
  } catch (const std::system_error& error) {
    const auto say = [&](const char* cause) { return absl::StrCat(doing, ": ", cause); };
    switch (std::abs(error.code().value())) {
      case ENOMEM:
        return absl::ResourceExhaustedError(say("the card's memory is full"));
      case EOPNOTSUPP:
        return absl::UnimplementedError(say("wrong shell"));
      case EBUSY:
        return absl::InternalError(say("another program has an xclbin in use on the card"));
      case EDEADLK:
        return absl::InternalError(say("the card is stuck, and needs `xbutil reset`"));
      default:
        return absl::InternalError(say(error.what()));
    }
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat(doing, ": ", error.what()));
  }
}

}  // namespace yolo::device::worker

#endif  // YOLO_DEVICE_XRT_XRT_API_H_
