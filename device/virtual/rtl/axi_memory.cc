#include "device/virtual/rtl/axi_memory.h"

#include <algorithm>

namespace yolo::device {
namespace {

constexpr size_t kMostOpenBursts = 16;  // For each port and direction.
// The bandwidth is an average. After a pause, this many blocks can move at the ports' full speed.
constexpr int kBurstBlocks = 8;
constexpr int kPageBytes = 4096;
constexpr int kIncrementing = 1;
constexpr int kSlaveError = 2;

}  // namespace

AxiMemory::AxiMemory(const core::Board& board, CardMemory& memory,
                     const std::array<MemoryPins, core::kPortCount>& pins, int seed)
    : word_bytes_(board.core.word_bytes),
      latency_(MemoryLatencyCycles(board)),
      bytes_per_cycle_(board.bytes_per_cycle()),
      memory_(memory),
      random_(seed + 1) {
  for (const MemoryPins& port : pins) ports_.push_back({port});
}

bool AxiMemory::idle() const {
  return std::ranges::all_of(ports_, [](const Port& port) {
    return port.reads.empty() && port.writes.empty() && port.answers.empty() &&
           port.beats.empty() && *port.pins.ar.valid + *port.pins.aw.valid + *port.pins.wvalid == 0;
  });
}

void AxiMemory::Check(bool holds, const char* rule) {
  if (!holds && breach_.empty()) breach_ = "in cycle " + std::to_string(now_) + ", " + rule;
}

bool AxiMemory::Stalls(Channel& channel) {
  if (faults.stall_chance > 0 && now_ >= channel.stalled_until &&
      std::bernoulli_distribution(faults.stall_chance)(random_)) {
    channel.stalled_until =
        now_ + 1 + static_cast<int64_t>(random_() % 64 == 0 ? random_() % 600 : 0);
  }
  return faults.silent || now_ < channel.stalled_until;
}

// The first word that a burst moves of a block of memory pays for the whole block.
bool AxiMemory::Pay(uint64_t address, bool first) {
  const int block_bytes = core::kMemoryBlockWords * word_bytes_;
  if (!first && address % block_bytes != 0) return true;
  if (credit_bytes_ <= 0) return false;
  credit_bytes_ -= block_bytes;
  return true;
}

bool AxiMemory::Take(Channel& channel, bool valid, bool ready, const std::string& offer) {
  Check(channel.offered.empty() || (valid && offer == channel.offered),
        "an offer changed before it was taken");
  channel.offered = valid && !ready ? offer : "";
  return valid && ready;
}

void AxiMemory::TakeAddress(const AddressPins& pins, Channel& channel, std::deque<Burst>& bursts) {
  *pins.ready = !Stalls(channel) && bursts.size() < kMostOpenBursts;
  if (*pins.valid == 0 && channel.offered.empty()) return;
  Burst burst{*pins.address, *pins.length + 1, now_ + latency_};
  if (!Take(channel, *pins.valid, *pins.ready, std::to_string(burst.address * 256 + *pins.length)))
    return;
  const int bytes = burst.words * word_bytes_;
  Check(1 << *pins.size == word_bytes_ && *pins.burst == kIncrementing &&
            burst.address % word_bytes_ == 0,
        "a burst is not of whole words in order");
  Check(burst.words <= 16 && burst.address % kPageBytes + bytes <= kPageBytes,
        "a burst is too long or crosses a page");
  if (faults.failing_burst != 0) burst.bytes = memory_.Find(burst.address, bytes);
  if (faults.failing_burst >= 0) --faults.failing_burst;
  burst.data = burst.bytes != nullptr ? std::vector(burst.bytes, burst.bytes + bytes)
                                      : std::vector<uint8_t>(bytes);
  bursts.push_back(std::move(burst));
}

void AxiMemory::StepRead(Port& port) {
  const MemoryPins& pins = port.pins;
  *pins.rvalid = 0;
  if (!port.reads.empty() && port.reads.front().due <= now_ && !Stalls(port.r)) {
    Burst& burst = port.reads.front();
    const int at = burst.moved * word_bytes_;
    if (Pay(burst.address + at, at == 0)) {
      Check(*pins.rready != 0, "the core held up a read");
      Check(burst.bytes == nullptr ||
                std::memcmp(burst.bytes + at, &burst.data[at], word_bytes_) == 0,
            "a word was written while it was being read");
      std::memcpy(pins.rdata, &burst.data[at], word_bytes_);
      *pins.rvalid = 1;
      *pins.rresp = burst.bytes != nullptr ? 0 : kSlaveError;
      *pins.rlast = ++burst.moved == burst.words;
      if (*pins.rlast != 0) port.reads.pop_front();
    }
  }
  TakeAddress(pins.ar, port.ar, port.reads);
}

void AxiMemory::StepWrite(Port& port, bool is_tensors) {
  const MemoryPins& pins = port.pins;
  *pins.bvalid = !port.answers.empty() && port.answers.front().due <= now_ && !Stalls(port.b);
  if (*pins.bvalid != 0) {
    Check(*pins.bready != 0, "the core held up an answer");
    const Burst burst = std::move(port.answers.front());
    port.answers.pop_front();
    *pins.bresp = burst.bytes != nullptr ? 0 : kSlaveError;
    if (burst.bytes != nullptr) std::ranges::copy(burst.data, burst.bytes);
    if (burst.bytes != nullptr && is_tensors) memory_.on_store(burst.address, burst.words);
  }

  TakeAddress(pins.aw, port.aw, port.writes);
  *pins.wready = port.beats.size() < 2 && !Stalls(port.w);
  if (*pins.wvalid != 0 || !port.w.offered.empty()) {
    const std::string data(static_cast<const char*>(pins.wdata), word_bytes_);
    if (Take(port.w, *pins.wvalid, *pins.wready, data + static_cast<char>(*pins.wlast))) {
      Check(std::memcmp(pins.wstrb, "\xFF\xFF", word_bytes_ / 8) == 0, "a write leaves bytes out");
      port.beats.emplace_back(data, *pins.wlast);
    }
  }
  if (port.beats.empty() || port.writes.empty()) return;
  Burst& burst = port.writes.front();
  const int at = burst.moved * word_bytes_;
  if (!Pay(burst.address + at, at == 0)) return;
  std::ranges::copy(port.beats.front().first, &burst.data[at]);
  Check(port.beats.front().second == (++burst.moved == burst.words),
        "the last word of a burst is not marked");
  port.beats.pop_front();
  if (burst.moved < burst.words) return;
  burst.due = now_ + latency_;
  port.answers.push_back(std::move(burst));
  port.writes.pop_front();
}

void AxiMemory::Step() {
  ++now_;
  credit_bytes_ = std::min<double>(credit_bytes_ + bytes_per_cycle_,
                                   kBurstBlocks * core::kMemoryBlockWords * word_bytes_);
  // The one that may pay first changes in every cycle.
  for (int turn = 0; turn < 2 * core::kPortCount; ++turn) {
    const auto next = static_cast<int>((now_ + turn) % (2 * core::kPortCount));
    next % 2 == 0 ? StepRead(ports_[next / 2])
                  : StepWrite(ports_[next / 2], next / 2 == core::kTensorPort);
  }
}

}  // namespace yolo::device
