// Linked only with ThreadSanitizer. Debian's gRPC is not built for it, and hands work from thread
// to thread in ways that it cannot see. These stand in front of gRPC's own functions and tell it.
#include <dlfcn.h>
#include <grpc/grpc.h>
#include <grpc/support/sync.h>
#include <grpcpp/support/server_callback.h>

#include "absl/synchronization/mutex.h"

extern "C" void __tsan_acquire(void* address);
extern "C" void __tsan_release(void* address);

#define YOLO_REAL(name, ...)                                                               \
  [&] {                                                                                    \
    static const auto real = reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name)); \
    return real(__VA_ARGS__);                                                              \
  }()

namespace {

// Whatever went into gRPC is taken to come before whatever comes out of it later.
char operations;

grpc_event Received(grpc_event event) {
  __tsan_acquire(&operations);
  return event;
}

}  // namespace

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  __tsan_release(&operations);
  return YOLO_REAL(grpc_call_start_batch, call, ops, nops, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline,
                                      void* reserved) {
  __tsan_release(&operations);
  return Received(YOLO_REAL(grpc_completion_queue_next, cq, deadline, reserved));
}

grpc_event grpc_completion_queue_pluck(grpc_completion_queue* cq, void* tag, gpr_timespec deadline,
                                       void* reserved) {
  return Received(YOLO_REAL(grpc_completion_queue_pluck, cq, tag, deadline, reserved));
}

void absl::Mutex::Lock() {
  static const auto real =
      reinterpret_cast<void (*)(Mutex*)>(dlsym(RTLD_NEXT, "_ZN4absl7debian35Mutex4LockEv"));
  real(this);
  __tsan_acquire(this);
}

void absl::Mutex::Unlock() {
  static const auto real =
      reinterpret_cast<void (*)(Mutex*)>(dlsym(RTLD_NEXT, "_ZN4absl7debian35Mutex6UnlockEv"));
  __tsan_release(this);
  real(this);
}

// Its mutex is one of those.
int gpr_cv_wait(gpr_cv* cv, gpr_mu* mu, gpr_timespec abs_deadline) {
  __tsan_release(mu);
  const int timed_out = YOLO_REAL(gpr_cv_wait, cv, mu, abs_deadline);
  __tsan_acquire(mu);
  return timed_out;
}

// A call's counts of what is outstanding are changed both in gRPC's headers and within its library.
namespace grpc::internal {

void ServerCallbackCall::ScheduleOnDone(bool inline_ondone) {
  static const auto real = reinterpret_cast<void (*)(ServerCallbackCall*, bool)>(
      dlsym(RTLD_NEXT, "_ZN4grpc8internal18ServerCallbackCall14ScheduleOnDoneEb"));
  __tsan_acquire(&callbacks_outstanding_);
  real(this, inline_ondone);
}

void ServerCallbackCall::CallOnCancel(ServerReactor* reactor) {
  struct Watched final : ServerReactor {
    Watched(ServerReactor* of, void* with) : reactor(of), count(with) {}
    bool InternalInlineable() override { return reactor->InternalInlineable(); }
    void OnDone() override {}
    void OnCancel() override {
      reactor->OnCancel();
      __tsan_release(count);
      delete this;
    }

    ServerReactor* reactor;
    void* count;
  };
  static const auto real = reinterpret_cast<void (*)(ServerCallbackCall*, ServerReactor*)>(dlsym(
      RTLD_NEXT, "_ZN4grpc8internal18ServerCallbackCall12CallOnCancelEPNS0_13ServerReactorE"));
  __tsan_acquire(&on_cancel_conditions_remaining_);
  real(this, new Watched(reactor, &callbacks_outstanding_));
}

}  // namespace grpc::internal
