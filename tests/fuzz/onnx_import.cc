#include "model/import/onnx/import.h"
#include "tests/fuzz/expect_valid.h"
#include "tests/fuzz/scratch_file.h"

namespace yolo::fuzz {
namespace {

bool Run(const std::string& bytes) {
  static const ScratchFile file;
  std::vector<std::string> notes;
  const auto graph = model::ImportOnnx(file.With(bytes), std::nullopt, notes);
  if (graph.ok()) ExpectValid(*graph);
  return graph.ok();
}

// onnx_seeds.py writes them.
std::vector<std::string> Seeds() { return {}; }

}  // namespace

const Target onnx_import{Run, Seeds, /*takes_messages=*/true};

}  // namespace yolo::fuzz
