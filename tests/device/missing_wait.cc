#include "tests/device/missing_wait.h"

#include <utility>

namespace yolo::testing {
namespace {

// By the counts of the instructions concerned.
struct Use {
  int64_t written = 0;
  int64_t read = 0;
};

class Tracer {
 public:
  explicit Tracer(const device::compiler::Program& program)
      : program_(program),
        core_(program.layout.core),
        tensors_(program.layout.words),
        activations_(core_.activation_words()) {
    for (int target = 0; target <= core::kCurve; ++target)
      tables_.emplace_back(core_.RowsOf(static_cast<core::Target>(target)));
  }

  // These return whether the instruction waits long enough. A queue has also waited for all that
  // its earlier instructions did.
  bool Trace(const core::Gather& it) {
    const auto [read, stored] = Raise(gather_waits_, it.wait_read, it.wait_stored);
    ++gathers_;
    for (int64_t y = 0; y < it.rows; ++y) {
      for (int64_t i = 0; i < it.row_words; ++i) {
        const int64_t x = i / it.words;
        Use& from = tensors_.at(it.address + y * it.row_stride + i);
        Use& to = activations_.at(it.at + y * it.row_pitch + x / it.phases * it.column_pitch +
                                  x % it.phases * it.phase_pitch + i % it.words * it.word_pitch);
        if (from.written > stored || to.read > read) return false;
        from.read = to.written = gathers_;
      }
    }
    return true;
  }

  bool Trace(const core::Fill& it) {
    const auto [read, stored] = Raise(fill_waits_, it.wait_read, it.wait_stored);
    ++fills_;
    for (int64_t i = 0; i < it.rows; ++i) {
      Use& row = tables_[it.target].at(it.at + i);
      if (row.read > (IsLate(it.target) ? stored : read)) return false;
      row.written = fills_;
      if (it.target == core::kTaps) {
        taps_[it.at + i] =
            core::Decode<core::Tap>(&program_.weights[0][(it.address + i) * core_.word_bytes]);
      }
    }
    return true;
  }

  bool Trace(const core::Compute& it) {
    const auto waits = Raise(compute_waits_, it.wait_gathered, it.wait_filled);
    ++computes_;
    stores_ += 1 - it.partial;
    bool safe = true;
    const auto read = [&](core::Target target, int64_t first, int64_t count) {
      for (int64_t i = first; i < first + count; ++i) {
        Use& row = tables_[target].at(i);
        safe = safe && row.written > 0 && row.written <= waits.second;
        row.read = IsLate(target) ? stores_ : computes_;
      }
    };
    read(core::kTaps, it.tap_row, it.taps);
    read(core::kChannels, it.channel_row, it.partial != 0 ? 0 : it.words);
    read(core::kCurve, it.curve_page * core::kCurvePageRows,
         it.curved * (program_.layout.wide ? core::kCurveRows : core::kCurvePageRows));
    for (int64_t t = 0, row = it.weight_row; t < it.taps; ++t) {
      const core::Tap& tap = taps_[it.tap_row + t];
      read(core::kWeights, std::exchange(row, tap.rewinds != 0 ? it.weight_row : row + it.inputs),
           it.inputs);
      for (int64_t pixel = 0, address = it.address; pixel < it.pixels; ++pixel) {
        const int64_t x = (it.x + pixel) % it.pitch;
        const int64_t y = it.y + (it.x + pixel) / it.pitch;
        if (x >= it.width) continue;
        const bool padded = x < tap.left || x >= tap.right || y < tap.top || y >= tap.bottom;
        read(core::kPads, it.pad_row, padded ? it.inputs : 0);
        for (int64_t i = 0; i < it.inputs && !padded; ++i) {
          Use& word = activations_.at(it.at + pixel + tap.offset + i * it.input_pitch);
          safe = safe && word.written > 0 && word.written <= waits.first;
          word.read = computes_;
        }
        for (int64_t i = 0; i < it.words && t == 0 && it.partial == 0; ++i) {
          Use& word = tensors_.at(address++);
          safe = safe && word.read <= waits.first;
          word.written = stores_;
        }
      }
    }
    return safe;
  }

 private:
  using Waits = std::pair<int64_t, int64_t>;

  static bool IsLate(int64_t target) { return target == core::kChannels || target == core::kCurve; }
  static Waits Raise(Waits& waits, int64_t first, int64_t second) {
    return waits = {std::max(waits.first, first), std::max(waits.second, second)};
  }

  const device::compiler::Program& program_;
  const core::CoreShape core_;
  std::vector<Use> tensors_;
  std::vector<Use> activations_;
  std::vector<std::vector<Use>> tables_;
  std::array<core::Tap, core::kTapRows> taps_;
  Waits gather_waits_, fill_waits_, compute_waits_;
  int64_t gathers_ = 0, fills_ = 0, computes_ = 0, stores_ = 0;
};

}  // namespace

std::string MissingWait(const device::compiler::Program& program) {
  for (const device::compiler::Segment& segment : program.segments) {
    Tracer tracer(program);
    for (int64_t i = segment.first_instruction;
         i < segment.first_instruction + segment.instructions; ++i) {
      const uint8_t* bytes = program.Instruction(i);
      const int64_t opcode = core::Decode<core::Begin>(bytes).opcode;
      if ((opcode == core::kGather && !tracer.Trace(core::Decode<core::Gather>(bytes))) ||
          (opcode == core::kFill && !tracer.Trace(core::Decode<core::Fill>(bytes))) ||
          (opcode == core::kCompute && !tracer.Trace(core::Decode<core::Compute>(bytes)))) {
        return "instruction " + std::to_string(i) + ", opcode " + std::to_string(opcode);
      }
    }
  }
  return "";
}

}  // namespace yolo::testing
