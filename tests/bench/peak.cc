// Prints, as JSON, how many multiply-accumulates a second one core does in registers: for each
// instruction set that it has, and each width of operand. Prints {} on other processors than x86.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iostream>

namespace {

#if defined(__x86_64__)
constexpr int64_t kLoops = 200'000;
constexpr int kTrials = 50;
constexpr int kSums = 12;

// Repeats `step` for each of twelve sums, which is enough to hide every latency. Registers 14 and
// 15 are the operands, and are not zero, because zeros take less power. 12 is for products.
#define YOLO_MAC_LOOP(reg, step)                                                                \
  [] {                                                                                          \
    int64_t loops = kLoops;                                                                     \
    asm volatile(                                                                               \
        "vmovd %1, %%xmm15\n"                                                                   \
        ".irp r,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n vpbroadcastd %%xmm15, %%" reg           \
        "\\r\n .endr\n"                                                                         \
        ".p2align 6\n 1:\n .irp r,0,1,2,3,4,5,6,7,8,9,10,11\n" step                             \
        "\n .endr\n dec %0\n jnz 1b\n vzeroupper"                                               \
        : "+&r"(loops)                                                                          \
        : "r"(0x3b2d1e47)                                                                       \
        : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
          "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");                                \
  }

// Of the fastest trial: an interruption can only slow one down.
double MacsPerSecond(int macs_per_step, void (*loop)()) {
  auto least = std::chrono::duration<double>::max();
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    loop();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return static_cast<double>(kLoops * kSums * macs_per_step) / least.count();
}

void PrintPeaks() {
  if (!__builtin_cpu_supports("avx2")) return;
  const auto bytes = YOLO_MAC_LOOP("ymm",
                                   "vpmaddubsw %%ymm14, %%ymm15, %%ymm12\n"
                                   "vpmaddwd %%ymm13, %%ymm12, %%ymm12\n"
                                   "vpaddd %%ymm12, %%ymm\\r, %%ymm\\r");
  const auto halves = YOLO_MAC_LOOP("ymm",
                                    "vpmaddwd %%ymm14, %%ymm15, %%ymm12\n"
                                    "vpaddd %%ymm12, %%ymm\\r, %%ymm\\r");
  std::cout << R"("avx2": {"8": )" << MacsPerSecond(32, bytes) << R"(, "16": )"
            << MacsPerSecond(16, halves) << "}";

  if (__builtin_cpu_supports("avxvnni")) {
    const auto vex_bytes = YOLO_MAC_LOOP("ymm", "%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\r");
    const auto vex_halves = YOLO_MAC_LOOP("ymm", "%{vex%} vpdpwssd %%ymm14, %%ymm15, %%ymm\\r");
    std::cout << R"(, "avx-vnni": {"8": )" << MacsPerSecond(32, vex_bytes) << R"(, "16": )"
              << MacsPerSecond(16, vex_halves) << "}";
  }

  if (!__builtin_cpu_supports("avx512vnni")) return;
  const auto vnni_bytes = YOLO_MAC_LOOP("zmm", "vpdpbusd %%zmm14, %%zmm15, %%zmm\\r");
  const auto vnni_halves = YOLO_MAC_LOOP("zmm", "vpdpwssd %%zmm14, %%zmm15, %%zmm\\r");
  std::cout << R"(, "avx512-vnni": {"8": )" << MacsPerSecond(64, vnni_bytes) << R"(, "16": )"
            << MacsPerSecond(32, vnni_halves) << "}";
}
#else
void PrintPeaks() {}
#endif

}  // namespace

int main() {
  std::cout << "{";
  PrintPeaks();
  std::cout << "}\n";
}
