#ifndef YOLO_DEVICE_VIRTUAL_RTL_AXI_MEMORY_H_
#define YOLO_DEVICE_VIRTUAL_RTL_AXI_MEMORY_H_

#include <deque>
#include <random>
#include <string>
#include <vector>

#include "device/virtual/rtl/pins.h"
#include "device/virtual/virtual_core.h"

namespace yolo::device {

struct BusFaults {
  double stall_chance = 0;  // For each channel and cycle. Some stalls last long.
  int failing_burst = -1;   // This many bursts from now, one gets an error.
  bool silent = false;      // Nothing is taken or answered.
};

// The memory behind all of a core's ports, with a board's latency and bandwidth. It checks the
// core's side of AXI4. A write lands only as it is answered, and a read that a write overtakes is a
// breach.
class AxiMemory {
 public:
  AxiMemory(const core::Board& board, CardMemory& memory,
            const std::array<MemoryPins, core::kPortCount>& pins, int seed);

  // Reads the core's outputs and sets its inputs, for the next edge.
  void Step();

  bool idle() const;
  // The first rule that the core broke, if any.
  const std::string& breach() const { return breach_; }

  BusFaults faults;

 private:
  struct Burst {
    uint64_t address = 0;
    int words = 0;
    int64_t due = 0;
    uint8_t* bytes = nullptr;  // Null if it fails.
    std::vector<uint8_t> data;
    int moved = 0;
  };
  // One direction of one handshake.
  struct Channel {
    int64_t stalled_until = 0;
    std::string offered;  // What was valid and not taken.
  };
  struct Port {
    MemoryPins pins;
    Channel ar, r, aw, w, b;
    std::deque<Burst> reads;
    std::deque<Burst> writes;   // Until their data has come.
    std::deque<Burst> answers;  // Until they are answered.
    std::deque<std::pair<std::string, bool>>
        beats;  // Data that came first, and whether it was last.
  };

  void Check(bool holds, const char* rule);
  bool Stalls(Channel& channel);
  bool Pay(uint64_t address, bool first);
  bool Take(Channel& channel, bool valid, bool ready, const std::string& offer);
  void TakeAddress(const AddressPins& pins, Channel& channel, std::deque<Burst>& bursts);
  void StepRead(Port& port);
  void StepWrite(Port& port, bool is_tensors);

  const int word_bytes_;
  const int latency_;
  const double bytes_per_cycle_;
  CardMemory& memory_;
  std::vector<Port> ports_;
  std::minstd_rand random_;
  int64_t now_ = 0;
  double credit_bytes_ = 0;
  std::string breach_;
};

}  // namespace yolo::device

#endif  // YOLO_DEVICE_VIRTUAL_RTL_AXI_MEMORY_H_
