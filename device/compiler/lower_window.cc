// The output is cut into tiles of whole rows. Each tile's inputs are loaded once for all groups
// that read the same planes, and as many images as fit share each load of weights.
#include "device/compiler/window.h"
#include "system/status.h"

namespace yolo::device::compiler {
namespace {

class WindowLowering {
 public:
  WindowLowering(const Lowering& lowering, const Window& window,
                 std::vector<Lowering::Sources> sources, int rows)
      : in_(lowering),
        layout_(lowering.layout),
        window_(window),
        sources_(std::move(sources)),
        rows_(rows),
        tiles_(Ceil(window.out.height, rows)),
        first_key_(in_.emitter.NewKeys(int64_t{layout_.batch} * tiles_ * in_.groups())) {
    const Constant taps = in_.constants.AddRecords(core::kTaps, window.Taps(rows));
    for (int group = 0; group < in_.groups(); ++group) {
      const bool repeats = group > 0 && sources_[group] == sources_[group - 1];
      Pass pass = in_.StartPass(group);
      pass.block_key = repeats ? groups_.back().pass.block_key : first_key_ + group;
      pass.block_words = sources_[group].words * window.InputWords(rows);
      pass.taps = taps;
      if (window.pads()) pass.pads = repeats ? groups_.back().pass.pads : Pads(sources_[group]);
      pass.compute.input_pitch = window.InputWords(rows) % layout_.core.activation_words();
      pass.compute.pitch = window.pitch;
      pass.compute.width = window.out.width;
      groups_.push_back({pass, Chunks(group)});
    }
  }

  void Run() const {
    const int together =
        tiles_ > 1 ? 1
                   : std::max(1, layout_.core.activation_words() / 2 / groups_[0].pass.block_words);
    for (int first = 0; first < layout_.batch; first += together) {
      for (int tile = 0; tile < tiles_; ++tile) {
        for (int group = 0; group < in_.groups(); ++group) {
          for (int image = first; image < std::min(first + together, layout_.batch); ++image)
            Emit(image, tile, group);
        }
      }
    }
  }

 private:
  // Some taps and inputs, whose weights fit the buffer.
  struct Chunk {
    int first_tap;
    int taps;
    int first_input;
    int inputs;
    Constant weights;
  };
  struct Group {
    Pass pass;
    std::vector<Chunk> chunks;
  };

  // [tap][input]
  std::vector<core::WeightRow> WeightRows(int group) const {
    const Lowering::Sources& sources = sources_[group];
    const int side = in_.layer().window.size;
    const int taps = in_.Taps();
    const int channels = layout_.word_channels();
    std::vector<core::WeightRow> rows(window_.weighted_taps() * sources.words);
    for (int c = in_.FirstChannel(group); c < in_.EndChannel(group); ++c) {
      for (int term = 0; term < in_.Terms(); term += taps) {
        const Lowering::Place home = in_.PlaceOf(c, term);
        const int first_word = sources.first_words.at(home.from);
        const int16_t* weights = in_.Weights(c) + term;
        const auto put = [&](int tap, int slot, int16_t weight) {
          rows[tap * sources.words + first_word + slot / channels][slot % channels]
              [c % core::kPlaneChannels] = weight;
        };
        for (int tap = 0; tap < taps && !window_.folded; ++tap) put(tap, home.slot, weights[tap]);
        for (int i = 0; i < window_.pool * window_.pool * taps && window_.folded; ++i) {
          const int place = i / taps;
          const int y = place / 2 + i % taps / side - in_.layer().window.pad_before;
          const int x = place % 2 + i % taps % side - in_.layer().window.pad_before;
          const int v = Floor(y, 2) - window_.first - place / 2;
          const int u = Floor(x, 2) - window_.first - place % 2;
          put((place * window_.size + v) * window_.size + u, layout_.FoldedSlot(home.slot, y, x),
              weights[i % taps]);
        }
      }
    }
    return rows;
  }

  std::vector<Chunk> Chunks(int group) const {
    const std::vector<core::WeightRow> rows = WeightRows(group);
    const int inputs = sources_[group].words;
    if (std::ssize(rows) <= layout_.core.weight_rows && inputs <= core::kMaxInputs) {
      return {{0, window_.taps(), 0, inputs, in_.constants.AddWeights(rows)}};
    }
    std::vector<Chunk> chunks;
    const int most = layout_.core.weight_rows / 2;
    for (int tap = 0; tap < window_.taps(); ++tap) {
      for (int first = 0; first < inputs; first += most) {
        const int count = std::min(most, inputs - first);
        const auto part =
            std::span(rows).subspan(tap % window_.weighted_taps() * inputs + first, count);
        chunks.push_back({tap, 1, first, count, in_.constants.AddWeights(part)});
      }
    }
    return chunks;
  }

  // A max-pool pads with the lowest code, and a convolution with each channel's zero point.
  Constant Pads(const Lowering::Sources& sources) const {
    const int input = in_.layer().inputs[0];
    const int code_bytes = layout_.wide ? 2 : 1;
    std::vector<uint8_t> bytes(sources.words * layout_.core.word_bytes);
    for (int c = 0; c < std::ssize(layout_.homes[input]); ++c) {
      const auto [plane, slot] = in_.places[0][c];
      if (!sources.first_words.contains(plane)) continue;
      const int32_t code = in_.layer().weighted() ? in_.plan.layers[input].zero_points[c]
                                                  : LimitsOf(in_.plan.precision).min_code;
      for (int pixel = 0; pixel < (window_.folded ? 4 : 1); ++pixel) {
        std::memcpy(&bytes[sources.first_words.at(plane) * layout_.core.word_bytes +
                           layout_.FoldedSlot(slot, pixel / 2, pixel) * code_bytes],
                    &code, code_bytes);
      }
    }
    return in_.constants.Add(core::kPads, bytes);
  }

  std::vector<Load> Loads(int image, int top, int bottom, const Lowering::Sources& sources) const {
    const int period = window_.period;
    const int zoom = window_.zoom;
    const int pitch = window_.pitch;
    const int mask = layout_.core.activation_words() - 1;
    std::vector<Load> loads;
    for (const auto& [source, first_word] : sources.first_words) {
      const int index = source.plane;
      const Plane& plane = layout_.planes[index];
      const int begin = std::max(top * period + window_.first, 0) / zoom;
      const int end = std::min((bottom - 1) * period + window_.last() + 1, window_.height) / zoom;
      for (int y = begin; y < std::min(begin + period, end); ++y) {
        const int rows = Ceil(end - y, period);
        core::Gather gather{.address = plane.AddressOf(plane.PixelAt(image, y)),
                            .rows = rows,
                            .row_words = plane.width * plane.words,
                            .row_stride = period * plane.width * plane.words,
                            .words = plane.words,
                            .phases = period,
                            .row_pitch = zoom * pitch & mask,
                            .column_pitch = zoom,
                            .phase_pitch = window_.PhaseWords(rows_) & mask,
                            .word_pitch = window_.InputWords(rows_) & mask};
        // Rows that lie end to end on both sides make longer bursts as one.
        if (period == 1 && pitch == plane.width) gather.row_words *= std::exchange(gather.rows, 1);
        for (int copy = 0; copy < zoom * zoom; ++copy) {
          gather.at = first_word * window_.InputWords(rows_) +
                      y % period * period * window_.PhaseWords(rows_) +
                      (y * zoom / period - top - window_.first_row() + copy / zoom) * pitch +
                      copy % zoom;
          loads.push_back({index, plane.PixelAt(image, y + (rows - 1) * period + 1), gather});
        }
      }
    }
    return loads;
  }

  void Emit(int image, int tile, int index) const {
    const int top = tile * rows_;
    const int bottom = std::min(top + rows_, window_.out.height);
    const Group& group = groups_[index];
    const Plane& plane = layout_.planes[group.pass.plane];
    Pass pass = group.pass;
    pass.block_key += (int64_t{image} * tiles_ + tile) * in_.groups();
    const auto emit = [&](int y, int x, int pixels, int64_t end_pixel) {
      pass.first_pixel = plane.PixelAt(image, y, x);
      pass.end_pixel = end_pixel;
      core::Compute& compute = pass.compute;
      std::tie(compute.x, compute.y, compute.pixels) = std::tuple(x, y, pixels);
      for (const Chunk& chunk : group.chunks) {
        pass.weights = chunk.weights;
        compute.at = chunk.first_input * window_.InputWords(rows_) + (y - top) * window_.pitch + x;
        std::tie(compute.tap_row, compute.taps) = std::pair(chunk.first_tap, chunk.taps);
        std::tie(compute.pad_row, compute.inputs) =
            std::pair(window_.pads() ? chunk.first_input : 0, chunk.inputs);
        compute.partial = &chunk == &group.chunks.back() ? 0 : 1;
        compute.mid_tap = chunk.first_input + chunk.inputs < sources_[index].words ? 1 : 0;
        in_.emitter.Emit(pass, [&] { return Loads(image, top, bottom, sources_[index]); });
      }
    };
    if (group.chunks.size() == 1) {
      emit(top, 0, window_.Pixels(bottom - top), plane.PixelAt(image, bottom));
      return;
    }
    // Sums stay in the lanes from chunk to chunk, so all weights pass by for each few pixels.
    for (int y = top; y < bottom; ++y) {
      for (int x = 0; x < plane.width; x += layout_.core.lanes) {
        const int pixels = std::min(layout_.core.lanes, plane.width - x);
        emit(y, x, pixels, plane.PixelAt(image, y, x + pixels));
      }
    }
  }

  const Lowering& in_;
  const Layout& layout_;
  const Window& window_;
  const std::vector<Lowering::Sources> sources_;  // By group.
  const int rows_;                                // Of output, in a tile.
  const int tiles_;
  const int64_t first_key_;
  std::vector<Group> groups_;
};

}  // namespace

absl::Status LowerWindow(const Lowering& lowering) {
  const Window window(lowering);
  std::vector<Lowering::Sources> sources;
  for (int group = 0; group < lowering.groups(); ++group) {
    sources.push_back(lowering.SourcesOf(group));
    if (window.pads() && sources.back().words > core::kPadRows) {
      return Invalid("the core can pad at most ",
                     WithCommas(core::kPadRows * lowering.layout.word_channels()), " channels");
    }
  }
  ASSIGN_OR_RETURN(const int rows, ChooseTileRows(lowering, window, sources));
  WindowLowering(lowering, window, std::move(sources), rows).Run();
  return absl::OkStatus();
}

}  // namespace yolo::device::compiler
