// A windowed layer, in the core's terms.
//
// Output (y, x) is the largest of pool x pool sums. The sum at (py, px) has size x size taps, and
// tap (v, u) reads the source at (y * period + first + py + v, x * period + first + px + u).
//
// In the activation buffer, each word of a pixel has period x period phases of the source, with
// rows `pitch` apart. Outputs that follow each other then read words that do, whatever the tap.
#ifndef YOLO_DEVICE_COMPILER_WINDOW_H_
#define YOLO_DEVICE_COMPILER_WINDOW_H_

#include <vector>

#include "device/compiler/lower.h"

namespace yolo::device::compiler {

struct Window {
  explicit Window(const Lowering& lowering);

  int last() const { return first + pool + size - 2; }
  // A tile's phases start this many rows from its first output row, and have `halo` more than it.
  int first_row() const { return Floor(first, period); }
  int halo() const { return Floor(last(), period) - first_row(); }
  int PhaseWords(int rows) const { return (rows + halo()) * pitch; }
  int InputWords(int rows) const { return period * period * PhaseWords(rows); }
  // From the first pixel of `rows` rows to the last.
  int Pixels(int rows) const { return (rows - 1) * pitch + out.width; }

  int taps() const { return pool * pool * size * size; }
  // The taps that have weights of their own. The others use those again.
  int weighted_taps() const { return folded ? taps() : size * size; }
  bool pads() const;

  // The table for tiles of `rows` output rows.
  std::vector<core::Tap> Taps(int rows) const;

  model::Shape out;
  int height = 0;  // Of the source, once folded or zoomed.
  int width = 0;
  bool folded = false;
  int zoom = 1;  // Loading repeats each pixel this often along both axes.
  int period = 1;
  int pool = 1;
  int size = 1;
  int first = 0;
  int pitch = 0;
};

// The output rows that each tile should have, given what each group reads. Fails if not one fits.
absl::StatusOr<int> ChooseTileRows(const Lowering& lowering, const Window& window,
                                   const std::vector<Lowering::Sources>& sources);

}  // namespace yolo::device::compiler

#endif  // YOLO_DEVICE_COMPILER_WINDOW_H_
