// The boards that the core is sized for. No clock or bandwidth here has been confirmed on one.
#ifndef YOLO_KERNELS_BOARDS_BOARDS_H_
#define YOLO_KERNELS_BOARDS_BOARDS_H_

#include <array>
#include <string_view>

#include "kernels/core/shape.h"

namespace yolo::core {

struct Resources {
  int luts;
  int dsps;
  int block_rams;  // Of 36 kbit.
  int ultra_rams;
};

struct Board {
  const char* name;
  const char* part;
  const char* family;  // As Yosys calls it.
  Resources resources;
  CoreShape core;
  int cores;                    // Each works on images of its own.
  bool has_head;                // There is room for a head kernel beside each core.
  int clock_mhz;                // Assumed.
  double gigabytes_per_second;  // What one core can expect of its memory, in all.
  // Vitis's name of the memory behind a port is `memory` with a number. On a Zynq each port has its
  // own. On an Alveo the cores divide the `banks` and the `dies` among them.
  const char* memory;
  int banks;
  int dies;

  constexpr bool is_zynq() const { return banks == 0; }
  constexpr double bytes_per_cycle() const { return 1e3 * gigabytes_per_second / clock_mhz; }
};

// From a read's address to its first word, and from a write's last word to its answer.
constexpr int kMemoryLatencyNanoseconds = 150;
constexpr int MemoryLatencyCycles(const Board& board) {
  return (kMemoryLatencyNanoseconds * board.clock_mhz + 999) / 1000;
}

// Memory is read and written in whole blocks of this many words.
constexpr int kMemoryBlockWords = 4;

inline constexpr CoreShape kSmallCore{3, 8, 15, 1536, false};
inline constexpr CoreShape kMediumCore{8, 16, 16, 4096, true};
inline constexpr CoreShape kLargeCore{13, 16, 16, 4096, true};

// clang-format off
inline constexpr std::array<Board, 6> kBoards = {{
  {"zynq7020", "xc7z020clg400-1",       "xc7",  {53'200, 220, 140, 0},           kSmallCore,  1, false, 130, 2,   "HP",  0,  1},
  {"kv260",    "xck26-sfvc784-2LV-c",   "xcup", {117'120, 1248, 144, 64},        kMediumCore, 1, true,  300, 8,   "HP",  0,  1},
  {"zcu104",   "xczu7ev-ffvc1156-2-e",  "xcup", {230'400, 1728, 312, 96},        kLargeCore,  1, true,  250, 9,   "HP",  0,  1},
  {"u50",      "xcu50-fsvh2104-2-e",    "xcup", {871'680, 5952, 1344, 640},      kMediumCore, 4, true,  250, 10,  "HBM", 32, 2},
  {"u250",     "xcu250-figd2104-2L-e",  "xcup", {1'728'000, 12288, 2688, 1280},  kMediumCore, 8, true,  250, 7.5, "DDR", 4,  4},
  {"u55c",     "xcu55c-fsvh2892-2L-e",  "xcup", {1'303'680, 9024, 2016, 960},    kMediumCore, 6, true,  250, 10,  "HBM", 32, 3},
}};
// clang-format on

// Null if there is none.
constexpr const Board* FindBoard(std::string_view name) {
  for (const Board& board : kBoards) {
    if (name == board.name) return &board;
  }
  return nullptr;
}

}  // namespace yolo::core

#endif  // YOLO_KERNELS_BOARDS_BOARDS_H_
