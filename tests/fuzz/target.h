// The project's own parsers, each as a function of arbitrary bytes.
#ifndef YOLO_TESTS_FUZZ_TARGET_H_
#define YOLO_TESTS_FUZZ_TARGET_H_

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace yolo::fuzz {

struct Target {
  // Whether the parser accepted the bytes. Aborts if it broke a promise. Not thread-safe.
  bool (*run)(const std::string& bytes);
  // Inputs to start from.
  std::vector<std::string> (*seeds)();
  // Its inputs are mostly Protocol Buffers.
  bool takes_messages = false;
};

// Each is in the file of its name.
extern const Target card_protocol;
extern const Target darknet_cfg;
extern const Target darknet_weights;
extern const Target jpeg_scan;
extern const Target model_file;
extern const Target onnx_import;
extern const Target raw_frame;
extern const Target request_payloads;

inline void Expect(bool kept, const char* promise) {
  if (kept) return;
  std::fprintf(stderr, "Broken promise: %s\n", promise);
  std::abort();
}

}  // namespace yolo::fuzz

#endif  // YOLO_TESTS_FUZZ_TARGET_H_
