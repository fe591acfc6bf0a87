#include "device/compiler/estimate.h"

#include <cmath>
#include <span>
#include <utility>

namespace yolo::device::compiler {
namespace {

// In cycles, read off the RTL.
constexpr double kStartUp = 20;
constexpr double kToLoad = 10;   // Beside the memory's latency.
constexpr double kToRead = 20;   // From a Compute's last step.
constexpr double kToStore = 50;  // The same, beside the drain and the latency.
constexpr double kWindDown = 170;
constexpr size_t kQueueDepth = 62;

struct Job {
  std::array<int64_t, 2> waits;
  double words;   // That it moves through memory.
  double cycles;  // If it has all the bandwidth that it wants.
  // A Compute's.
  double steps = 0;  // For one group.
  double drain = 0;  // The same; 0 if it stores nothing.
  bool reports = false;
  double fetched = NAN;
};

struct Queue {
  int ports;
  std::vector<Job> jobs;
  std::vector<double> begun;
  std::vector<double> done = {0};  // By the count of jobs.
  // The job that has begun and is not done, if there is one.
  double start = INFINITY;
  double cycles_left = 0;
  double speed = 0;  // From 0 to 1.

  const Job& job() const { return jobs[done.size() - 1]; }
  double demand() const { return job().words / job().cycles; }
};

class Timeline {
 public:
  Timeline(std::span<const uint8_t> code, const core::Board& board)
      : core_(board.core),
        latency_(MemoryLatencyCycles(board)),
        words_per_cycle_(board.bytes_per_cycle() / board.core.word_bytes),
        fetch_time_(kStartUp + latency_) {
    for (size_t at = 0; at < code.size(); at += core::kInstructionBytes) Add(&code[at]);
    do {
      for (Queue* queue : queues_) Begin(*queue);
    } while (Advance());
  }

  double end() const { return std::max(now_, fetch_time_) + kWindDown + latency_; }
  const std::vector<double>& reports() const { return reports_; }

 private:
  void Add(const uint8_t* bytes) {
    const auto real = [](int64_t count) { return static_cast<double>(count); };
    const auto push = [&](Queue& queue, const Job& job) {
      order_.emplace_back(&queue, queue.jobs.size());
      queue.jobs.push_back(job);
    };
    const int64_t opcode = core::Decode<core::Begin>(bytes).opcode;
    if (opcode == core::kGather) {
      // A row seldom starts and ends with a block of memory.
      const auto it = core::Decode<core::Gather>(bytes);
      const int64_t spare =
          (it.address | it.row_stride | it.row_words) % core::kMemoryBlockWords == 0
              ? 0
              : core::kMemoryBlockWords - 1;
      push(gathers_, {{it.wait_read, it.wait_stored},
                      real(it.rows * (it.row_words + spare)),
                      real(it.rows * it.row_words)});
    } else if (opcode == core::kFill) {
      const auto it = core::Decode<core::Fill>(bytes);
      const double words = real(it.rows * core::WordsInRow(it.target));
      push(fills_, {{it.wait_read, it.wait_stored},
                    words,
                    core::WordsInRow(it.target) > 1 ? words / 2 : words});
    } else if (opcode == core::kCompute) {
      const auto it = core::Decode<core::Compute>(bytes);
      const int64_t words = it.partial != 0 ? 0 : it.words;
      const double steps = real(it.taps * it.inputs);
      const double drain = real(core_.lanes * words);
      push(computes_, {{it.wait_gathered, it.wait_filled},
                       real(it.pixels * it.width / it.pitch * words),
                       steps + (Ceil(it.pixels, core_.lanes) - 1) * std::max(steps, drain),
                       steps,
                       drain,
                       it.reports != 0});
    }
  }

  // Instructions are fetched in order, and each needs room in its queue.
  void Fetch() {
    for (; fetched_ < order_.size(); ++fetched_) {
      const auto [queue, index] = order_[fetched_];
      if (index >= queue->begun.size() + kQueueDepth) return;
      fetch_time_ += static_cast<double>(core::kInstructionBytes) / core_.word_bytes;
      if (index >= kQueueDepth)
        fetch_time_ = std::max(fetch_time_, queue->begun[index - kQueueDepth]);
      queue->jobs[index].fetched = fetch_time_;
    }
  }

  // Sets the start of the queue's next job, once the times of all that it waits for are known.
  void Begin(Queue& queue) {
    if (queue.start != INFINITY || queue.begun.size() == queue.jobs.size()) return;
    Fetch();
    const Job& job = queue.job();
    const bool computes = &queue == &computes_;
    const std::vector<double>& first = computes ? gathers_.done : computes_.done;
    const std::vector<double>& second = computes ? fills_.done : stored_;
    if (std::isnan(job.fetched) || job.waits[0] >= std::ssize(first) ||
        job.waits[1] >= std::ssize(second))
      return;

    const double after = computes ? walker_free_ : queue.begun.empty() ? 0 : queue.begun.back();
    const double allowed =
        std::max({first[job.waits[0]] + (computes ? 0 : kToRead), second[job.waits[1]], after});
    const double begun = queue.begun.emplace_back(std::max(job.fetched, allowed + 2));
    queue.start =
        std::max(begun + (computes ? core_.lanes + 2 : latency_ + kToLoad), queue.done.back());
    queue.cycles_left = job.cycles;
    if (computes && job.drain > 0) queue.start = std::max(queue.start, drain_free_ - job.steps);
  }

  void Finish(Queue& queue) {
    const Job& job = queue.job();
    if (&queue == &computes_) {
      walker_free_ = now_ - std::min(job.cycles, std::max(job.steps, job.drain));
      if (job.drain > 0) drain_free_ = now_ + job.drain;
      if (job.drain > 0) stored_.push_back(drain_free_ + kToStore + latency_);
      if (job.reports) reports_.push_back(now_);
    }
    queue.done.push_back(now_);
    queue.start = INFINITY;
  }

  // Those who want least are served first, and the others share what they leave.
  void ShareBandwidth(std::span<Queue*> running) {
    std::ranges::sort(running, {},
                      [](const Queue* queue) { return queue->demand() / queue->ports; });
    int ports = 0;
    for (const Queue* queue : running) ports += queue->ports;
    double left = words_per_cycle_;
    for (Queue* queue : running) {
      const double share = left * queue->ports / std::exchange(ports, ports - queue->ports);
      queue->speed = queue->demand() > share ? share / queue->demand() : 1;
      left -= queue->speed * queue->demand();
    }
  }

  // Moves on to the next start or end of a job. Returns false if there is none.
  bool Advance() {
    std::vector<Queue*> running;
    double next = INFINITY;
    for (Queue* queue : queues_) {
      queue->start <= now_ ? running.push_back(queue) : void(next = std::min(next, queue->start));
    }
    ShareBandwidth(running);
    for (const Queue* queue : running)
      next = std::min(next, now_ + queue->cycles_left / queue->speed);
    if (next == INFINITY) return false;
    const double span = next - std::exchange(now_, next);
    for (Queue* queue : running) {
      queue->cycles_left -= span * queue->speed;
      if (queue->cycles_left < 0.01) Finish(*queue);
    }
    return true;
  }

  const core::CoreShape core_;
  const double latency_;
  const double words_per_cycle_;
  Queue gathers_{1};
  Queue fills_{2};
  Queue computes_{1};
  const std::array<Queue*, 3> queues_ = {&gathers_, &fills_, &computes_};
  std::vector<std::pair<Queue*, size_t>> order_;
  size_t fetched_ = 0;
  double fetch_time_;
  double now_ = 0;
  double walker_free_ = 0;
  double drain_free_ = 0;
  std::vector<double> stored_ = {0};
  std::vector<double> reports_;
};

}  // namespace

std::vector<int64_t> EstimateReports(std::span<const uint8_t> code, const core::Board& board) {
  const Timeline timeline(code, board);
  std::vector<int64_t> cycles = {std::llround(timeline.end())};
  for (const double time : timeline.reports()) cycles.push_back(std::llround(time));
  return cycles;
}

Cycles Estimate(const Program& program, const core::Board& board) {
  Cycles cycles{.by_layer = std::vector<int64_t>(program.layout.homes.size())};
  for (const Segment& segment : program.segments) {
    const std::vector<int64_t> reports =
        EstimateReports(std::span(program.code)
                            .subspan(segment.first_instruction * core::kInstructionBytes,
                                     segment.instructions * core::kInstructionBytes),
                        board);
    for (size_t i = 0; i < segment.layers.size(); ++i) {
      cycles.by_layer[segment.layers[i].layer] = reports.at(i + 1) - (i == 0 ? 0 : reports[i]);
    }
    cycles.total += reports[0];
  }
  return cycles;
}

}  // namespace yolo::device::compiler
