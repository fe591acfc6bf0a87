#include "device/compiler/estimate.h"

#include <cmath>

namespace yolo::device::compiler {
namespace {

// In cycles, read off the RTL.
constexpr double kStartUp = 20;
constexpr double kToLoad = 8;    // Beside the memory's latency.
constexpr double kToRead = 20;   // From a Compute's last step.
constexpr double kToStore = 50;  // The same, beside the drain and the latency.
constexpr double kWindDown = 170;
constexpr size_t kQueueDepth = 62;

// The memory's bandwidth, in slices of time. Earlier instructions take theirs first.
class Bandwidth {
 public:
  explicit Bandwidth(double words_per_cycle) : per_slice_(words_per_cycle * kSliceCycles) {}

  // When a transfer ends that would take `cycles` if it had the memory to itself.
  double Move(double start, double words, double cycles) {
    const double rate = words / cycles;
    for (double now = start;;) {
      const auto slice = static_cast<size_t>(now / kSliceCycles);
      if (slice >= used_.size()) used_.resize(2 * slice + 1);
      const double end = static_cast<double>(slice + 1) * kSliceCycles;
      const double moved = std::min({words, rate * (end - now), per_slice_ - used_[slice]});
      used_[slice] += moved;
      words -= moved;
      if (words < 1e-6) return now + moved / rate;
      now = end;
    }
  }

 private:
  static constexpr int kSliceCycles = 32;

  const double per_slice_;
  std::vector<double> used_;
};

class Timeline {
 public:
  explicit Timeline(const core::Board& board)
      : core_(board.core),
        latency_(MemoryLatencyCycles(board)),
        bandwidth_(board.bytes_per_cycle() / board.core.word_bytes),
        fetched_(kStartUp + latency_) {}

  void Add(const core::Gather& gather) {
    // A row seldom starts and ends with a block of memory.
    const auto words = static_cast<double>(gather.rows * gather.row_words);
    const auto spare = static_cast<double>(gather.rows * (core::kMemoryBlockWords - 1));
    Load(gathers_, gather, words + spare, words);
  }

  void Add(const core::Fill& fill) {
    const auto words = static_cast<double>(fill.rows * core::WordsInRow(fill.target));
    Load(fills_, fill, words, core::WordsInRow(fill.target) > 1 ? words / 2 : words);
  }

  // Returns when its last step is.
  double Add(const core::Compute& compute) {
    const double begun =
        Begin(computes_, std::max({walker_free_, gathers_.done[compute.wait_gathered],
                                   fills_.done[compute.wait_filled]}));
    const auto steps = static_cast<double>(compute.taps * compute.inputs);
    const auto drain = static_cast<double>(core_.lanes * compute.words);
    const double start = std::max(begun + core_.lanes + 2, array_free_);
    const double before = std::exchange(array_free_, start + steps);
    walker_free_ = std::max(before, start);
    if (compute.partial == 0) {
      const int later_groups = Ceil(compute.pixels, core_.lanes) - 1;
      const double first_end = std::max(array_free_, drain_free_);
      const double cycles = later_groups * std::max(steps, drain);
      const int64_t words = compute.pixels * compute.width / compute.pitch * compute.words;
      array_free_ = bandwidth_.Move(first_end, static_cast<double>(std::max<int64_t>(words, 1)),
                                    cycles + drain) -
                    drain;
      drain_free_ = array_free_ + drain;
      if (later_groups > 0) walker_free_ = array_free_ - std::max(steps, drain);
      stored_.push_back(drain_free_ + kToStore + latency_);
    }
    computes_.done.push_back(array_free_ + kToRead);
    return array_free_;
  }

  double end() const { return std::max(array_free_, fetched_) + kWindDown + latency_; }

 private:
  struct Queue {
    std::vector<double> begun;
    std::vector<double> done = {0};  // By the count of instructions.
  };

  // Instructions are fetched in order, and each needs room in its queue.
  double Begin(Queue& queue, double allowed) {
    fetched_ += static_cast<double>(core::kInstructionBytes) / core_.word_bytes;
    if (queue.begun.size() >= kQueueDepth)
      fetched_ = std::max(fetched_, *(queue.begun.end() - kQueueDepth));
    const double after = queue.begun.empty() ? 0 : queue.begun.back() + 2;
    return queue.begun.emplace_back(std::max({fetched_, allowed + 2, after}));
  }

  template <typename Instruction>
  void Load(Queue& queue, const Instruction& load, double words, double cycles) {
    const double begun =
        Begin(queue, std::max(computes_.done[load.wait_read], stored_[load.wait_stored]));
    queue.done.push_back(
        bandwidth_.Move(std::max(begun + latency_ + kToLoad, queue.done.back()), words, cycles));
  }

  const core::CoreShape core_;
  const double latency_;
  Bandwidth bandwidth_;
  double fetched_;
  Queue gathers_;
  Queue fills_;
  Queue computes_;
  std::vector<double> stored_ = {0};
  double walker_free_ = 0;
  double array_free_ = 0;
  double drain_free_ = 0;
};

}  // namespace

Cycles Estimate(const Program& program, const core::Board& board) {
  Cycles cycles{.by_layer = std::vector<int64_t>(program.layout.homes.size())};
  for (const Segment& segment : program.segments) {
    Timeline timeline(board);
    auto stored = segment.layers.begin();
    int64_t before = 0;
    for (int64_t i = 0; i < segment.instructions; ++i) {
      const uint8_t* bytes = program.Instruction(segment.first_instruction + i);
      const int64_t opcode = core::Decode<core::Begin>(bytes).opcode;
      if (opcode == core::kGather) timeline.Add(core::Decode<core::Gather>(bytes));
      if (opcode == core::kFill) timeline.Add(core::Decode<core::Fill>(bytes));
      if (opcode != core::kCompute) continue;
      const auto compute = core::Decode<core::Compute>(bytes);
      const int64_t now = std::llround(timeline.Add(compute));
      if (compute.reports != 0) cycles.by_layer[stored++->layer] = now - std::exchange(before, now);
    }
    cycles.total += std::llround(timeline.end());
  }
  return cycles;
}

}  // namespace yolo::device::compiler
