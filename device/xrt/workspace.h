// What it takes to run a compiled Plan on one core. All of it throws as XRT does.
#ifndef YOLO_DEVICE_XRT_WORKSPACE_H_
#define YOLO_DEVICE_XRT_WORKSPACE_H_

#include <deque>
#include <mutex>
#include <optional>
#include <span>

#include "device/compiler/program.h"
#include "device/host/host_work.h"
#include "device/xrt/buffer.h"
#include "device/xrt/command.h"

namespace yolo::device::worker {

// A Plan for one size of batch.
struct Compiled {
  Compiled(const model::Plan& plan, compiler::Program from)
      : program(std::move(from)), host(plan, program.layout) {}

  compiler::Program program;
  const host::HostWork host;
};

// Its constants, resident in one core's bank.
struct Constants {
  Constants(const Fpga& fpga, const Fpga::Core& core, const Compiled& compiled);

  Buffer code;
  Buffer weights_low;
  Buffer weights_high;
  // Only if the head runs on the card.
  Buffer spec;
  Buffer scales;
  Buffer homes;
};

// The buffers and commands for one batch at a time. With two, a core has its next batch waiting
// while the host fills and empties the other. The arguments must outlive it.
class Workspace {
 public:
  Workspace(const Fpga& fpga, const Fpga::Core& core, const Compiled& compiled,
            const Constants& constants);

  // Takes a whole batch through the card, without allocating there. Calls take turns.
  void Run(std::span<const card::Input* const> inputs, std::span<card::v1::Result* const> results);

 private:
  // The head's kernel follows the last. Returns when the core ended.
  Clock::time_point RunSegment(size_t index, card::v1::Result& times);
  void ReadHead(std::span<const card::Input* const> inputs,
                std::span<card::v1::Result* const> results);
  void RunHeadOnHost(std::span<const card::Input* const> inputs,
                     std::span<card::v1::Result* const> results);

  const Compiled& compiled_;
  const int clock_mhz_;
  const host::Range frames_;
  std::mutex mutex_;
  Buffer tensors_;
  Buffer reports_;
  std::deque<Command> segments_;

  Buffer options_;
  Buffer counts_;
  Buffer detections_;
  std::optional<Command> head_;
  std::vector<hls::Detection> host_detections_;
};

// Runs no instructions, and returns what the core's report calls it.
uint32_t IdentityOf(const Fpga& fpga, const Fpga::Core& core);

}  // namespace yolo::device::worker

#endif  // YOLO_DEVICE_XRT_WORKSPACE_H_
