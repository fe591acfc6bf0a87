#include "device/compiler/window.h"

#include <cmath>

#include "system/status.h"

namespace yolo::device::compiler {

Window::Window(const Lowering& lowering)
    : out(lowering.layer().shape), folded(lowering.layout.IsFolded(lowering.layer().inputs[0])) {
  const model::Layer& layer = lowering.layer();
  const model::Window& window = layer.window;
  if (layer.op == model::Op::kUpsample) zoom = window.stride;
  if (layer.op == model::Op::kMaxPool || layer.op == model::Op::kConv) {
    period = layer.pooled ? 2 : window.stride;
    pool = layer.op == model::Op::kMaxPool ? window.size : layer.pooled ? 2 : 1;
    size = layer.op == model::Op::kMaxPool ? 1 : window.size;
    first = -window.pad_before;
  }
  if (folded) {
    // Enough 2x2 blocks to cover the window at each place in the pool.
    const int end = Floor(first + size - 1, 2) + 1;
    first = Floor(first + pool - 1, 2) - (pool - 1);
    size = end - first;
    period = 1;
  }
  const Plane& source = lowering.layout.planes[lowering.layout.HomeOf({layer.inputs[0], 0}).plane];
  height = source.height * zoom;
  width = source.width * zoom;
  pitch = std::max(out.width, Ceil(width, period));
}

bool Window::pads() const {
  return first < 0 || (out.height - 1) * period + last() >= height ||
         (out.width - 1) * period + last() >= width;
}

std::vector<core::Tap> Window::Taps(int rows) const {
  // The first output whose tap at `by` lies at or past `edge`.
  const auto from = [&](int edge, int by) { return std::max(-Floor(by - edge, period), 0); };
  const auto phase = [&](int by) { return by - Floor(by, period) * period; };
  std::vector<core::Tap> table;
  for (int place = 0; place < pool * pool; ++place) {
    for (int tap = 0; tap < size * size; ++tap) {
      const int v = first + place / pool + tap / size;
      const int u = first + place % pool + tap % size;
      const bool ends = tap == size * size - 1;
      table.push_back({.offset = (phase(v) * period + phase(u)) * PhaseWords(rows) +
                                 (Floor(v, period) - first_row()) * pitch + Floor(u, period),
                       .left = from(0, u),
                       .right = from(width, u),
                       .top = from(0, v),
                       .bottom = from(height, v),
                       .ends_sum = ends,
                       .rewinds = ends && !folded});
    }
  }
  return table;
}

absl::StatusOr<int> ChooseTileRows(const Lowering& lowering, const Window& window,
                                   const std::vector<Lowering::Sources>& sources) {
  constexpr int kCyclesPerPass = 4;
  const core::CoreShape& core = lowering.layout.core;
  const int drain =
      core.lanes * lowering.layout.planes[lowering.layout.HomeOf({lowering.index, 0}).plane].words;
  int64_t steps = 0;  // For one pixel of each lane, as are the next two for one word of each phase.
  int64_t loaded = 0;
  int widest = 0;
  int64_t weight_rows = 0;
  for (size_t group = 0; group < sources.size(); ++group) {
    const int words = sources[group].words;
    steps += std::max(words * window.taps(), drain);
    loaded += group > 0 && sources[group] == sources[group - 1] ? 0 : words;
    widest = std::max(widest, words);
    weight_rows += words * window.weighted_taps();
  }
  const int64_t reloaded = weight_rows > core.weight_rows / 2 ? weight_rows * core::kRowWords : 0;
  const double words_per_cycle = lowering.board.bytes_per_cycle() / core.word_bytes;
  const auto tile_cycles = [&](int rows) {
    const int64_t inputs = loaded * window.InputWords(rows);
    const int64_t computing =
        steps * Ceil(window.Pixels(rows), core.lanes) + kCyclesPerPass * std::ssize(sources);
    // Inputs need a margin, to get ahead of the array. Hidden traffic still slows other loads a
    // little.
    const double moving = static_cast<double>(inputs + reloaded) / words_per_cycle;
    return std::max(static_cast<double>(std::max({computing, inputs + inputs / 4, reloaded / 2})),
                    moving) +
           moving / 50;
  };
  // The share of the first tile's load that the layer before cannot hide. If that makes whole
  // planes in turn, it is the last plane. If it makes tiles, it is all, unless its first few tiles
  // suffice.
  const auto& planes = sources[0].first_words;
  const int stores = lowering.emitter.Stores(planes.rbegin()->first.plane);
  const auto exposed = [&](int rows) {
    if (stores == lowering.layout.batch) return 1.0 / static_cast<double>(planes.size());
    return stores == 0 || 2 * rows > window.out.height ? 1 : 0.05;
  };

  int best = window.zoom;
  double least = INFINITY;
  for (int rows = window.zoom; rows <= window.out.height; rows += window.zoom) {
    const int64_t block = int64_t{widest} * window.InputWords(rows);
    if (block > core.activation_words() / 2) break;
    const int whole = window.out.height / rows;
    const int rest = window.out.height % rows;
    const double cycles = whole * tile_cycles(rows) + (rest > 0 ? tile_cycles(rest) : 0) +
                          exposed(rows) * static_cast<double>(block);
    if (cycles < least) std::tie(best, least) = std::pair(rows, cycles);
  }
  if (const int64_t block = int64_t{widest} * window.InputWords(best);
      block > core.activation_words()) {
    return Invalid("one row of it reads ", WithCommas(block * core.word_bytes),
                   " bytes, but the core holds ",
                   WithCommas(core.activation_words() * core.word_bytes), ". Use a narrower input");
  }
  return best;
}

}  // namespace yolo::device::compiler
