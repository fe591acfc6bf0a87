#include "device/virtual/cards/compute_unit.h"

#include <cstring>

#include "kernels/core/registers.h"
#include "system/log.h"

namespace yolo::device::cards {
namespace {

bool Hangs(Fault fault) { return fault == Fault::kHang || fault == Fault::kStuckAbort; }

bool HasMagenta(std::span<const uint8_t> tensors) {
  constexpr uint8_t kFolded[] = {255, 0, 255, 255, 0, 255, 255, 0, 255, 255, 0, 255, 0, 0, 0, 0};
  return memmem(tensors.data(), tensors.size(), kFolded, sizeof kFolded) != nullptr;
}

// A prime, so that every channel is struck somewhere.
void FlipBits(std::span<uint8_t> tensors) {
  for (size_t at = 0; at < tensors.size(); at += 61) tensors[at] ^= 0x10;
}

}  // namespace

ComputeUnit::ComputeUnit(std::function<std::unique_ptr<Kernel>()> make, bool is_head,
                         std::function<void()> reset_card)
    : make_(std::move(make)), is_head_(is_head), reset_card_(std::move(reset_card)) {
  std::thread(&ComputeUnit::Work, this).detach();
}

void ComputeUnit::Push(Command command) {
  std::unique_lock lock(mutex_);
  queue_.emplace_back(std::move(command), Clock::now());
  lock.unlock();
  changed_.notify_one();
}

bool ComputeUnit::Abandon(int holder) {
  const std::lock_guard lock(mutex_);
  return std::erase_if(queue_, [&](const auto& entry) { return entry.first.holder == holder; }) >
             0 &&
         Hangs(fault_);
}

void ComputeUnit::SetFault(Fault fault) {
  const std::lock_guard lock(mutex_);
  fault_ = fault;
  changed_.notify_one();
}

void ComputeUnit::Work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !queue_.empty() && !Hangs(fault_); });
    const auto [command, arrived] = std::move(queue_.front());
    queue_.pop_front();
    const Fault fault = fault_;
    lock.unlock();
    fault == Fault::kSigbus ? reset_card_()
                            : command.end(Execute(command, fault, std::max(arrived, free_at_)));
  }
}

ert_cmd_state ComputeUnit::Execute(const Command& command, Fault fault, Clock::time_point start) {
  if (fault == Fault::kCommandError || fault == Fault::kVanish || fault == Fault::kNoDriver)
    return ERT_CMD_STATE_ERROR;
  const auto tensors =
      is_head_ ? std::span<uint8_t>() : command.arguments[core::kTensorsArgument].block->bytes;
  if (fault == Fault::kPoison && !is_head_ && HasMagenta(tensors)) return ERT_CMD_STATE_ERROR;

  if (kernel_ == nullptr) kernel_ = make_();
  const absl::StatusOr<Seconds> least = kernel_->Run(command.arguments);
  if (!least.ok()) {
    Log(least.status().message());
    kernel_.reset();
    return ERT_CMD_STATE_ERROR;
  }
  if (fault == Fault::kFlipBits) FlipBits(tensors);
  free_at_ = std::max(After(start, *least), Clock::now());
  std::this_thread::sleep_until(free_at_);
  return ERT_CMD_STATE_COMPLETED;
}

}  // namespace yolo::device::cards
