// Joins the target that YOLO_FUZZ_TARGET names to libFuzzer.
#include <csignal>
#include <cstdint>
#include <fstream>

#include "tests/fuzz/mutate_message.h"
#include "tests/fuzz/target.h"

namespace {

const yolo::fuzz::Target& target = yolo::fuzz::YOLO_FUZZ_TARGET;

}  // namespace

extern "C" {

size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

// Writes the seeds into $YOLO_FUZZ_CORPUS, if it is set.
int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  // libFuzzer counts only wall time. This makes it end in good order at `ulimit -St`.
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  if (const char* corpus = std::getenv("YOLO_FUZZ_CORPUS")) {
    int count = 0;
    for (const std::string& seed : target.seeds()) {
      std::ofstream(corpus + ("/seed" + std::to_string(count++)), std::ios::binary) << seed;
    }
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  target.run({data, size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  if (!target.takes_messages || random() % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::string message(data, size);
  yolo::fuzz::MutateMessage(message, random, [&](std::string& bytes) {
    // An array of numbers mostly has to keep its length.
    const size_t length = bytes.size();
    const bool keep_length = length > 0 && random() % 2 == 0;
    bytes.resize(keep_length ? length : length + 16);
    const size_t mutated = LLVMFuzzerMutate(bytes.data(), length, bytes.size());
    if (!keep_length) bytes.resize(mutated);
  });
  return message.copy(data, max_size);
}

}  // extern "C"
