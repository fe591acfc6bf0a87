// Keeps the best K of a stream of candidates, in memory that the caller provides.
#ifndef YOLO_KERNELS_HLS_TOP_K_H_
#define YOLO_KERNELS_HLS_TOP_K_H_

#include <cstdint>

namespace yolo {
namespace hls {

// One class of one box.
struct Candidate {
  int32_t score;
  int32_t cell;  // Row times the grid's width, plus column.
  uint8_t grid;
  uint8_t anchor;
  uint16_t class_id;
};

// A total order, so that no result depends on the order in which candidates were found.
constexpr bool Outranks(const Candidate& a, const Candidate& b) {
  if (a.score != b.score) return a.score > b.score;
  if (a.grid != b.grid) return a.grid < b.grid;
  if (a.anchor != b.anchor) return a.anchor < b.anchor;
  if (a.cell != b.cell) return a.cell < b.cell;
  return a.class_id < b.class_id;
}

// Offer every candidate, call Finish, then take them out best first. It is a binary heap, whose
// root is the worst candidate while offers overflow it and the best one after Finish.
class TopK {
 public:
  TopK(Candidate* slots, int capacity) : slots_(slots), capacity_(capacity) {}

  void Offer(const Candidate& candidate) {
    if (size_ < capacity_) {
      slots_[size_++] = candidate;
      return;
    }
    if (!overflowed_) Heapify(kWorstFirst);
    overflowed_ = true;
    if (Outranks(candidate, slots_[0])) SiftDown(0, candidate, kWorstFirst);
  }

  // No candidate with a lower score can get in any more.
  int32_t floor_score() const { return overflowed_ ? slots_[0].score : 0; }
  bool overflowed() const { return overflowed_; }

  void Finish() { Heapify(kBestFirst); }
  bool empty() const { return size_ == 0; }
  Candidate TakeBest() {
    const Candidate best = slots_[0];
    --size_;
    SiftDown(0, slots_[size_], kBestFirst);
    return best;
  }

 private:
  enum Order { kBestFirst, kWorstFirst };

  static bool Precedes(const Candidate& a, const Candidate& b, Order order) {
    return order == kBestFirst ? Outranks(a, b) : Outranks(b, a);
  }

  void Heapify(Order order) {
    for (int at = size_ / 2 - 1; at >= 0; --at) SiftDown(at, slots_[at], order);
  }

  void SiftDown(int at, Candidate moving, Order order) {
    for (int child = 2 * at + 1; child < size_; child = 2 * at + 1) {
      // A sum, as a processor could not predict a branch.
      if (child + 1 < size_) child += Precedes(slots_[child + 1], slots_[child], order) ? 1 : 0;
      if (!Precedes(slots_[child], moving, order)) break;
      slots_[at] = slots_[child];
      at = child;
    }
    slots_[at] = moving;
  }

  Candidate* slots_;
  int capacity_;
  int size_ = 0;
  bool overflowed_ = false;
};

}  // namespace hls
}  // namespace yolo

#endif  // YOLO_KERNELS_HLS_TOP_K_H_
