// dump_float MODEL.yolo IMAGE: writes the network's input and then each head output to stdout, as
// float32 in [channel][row][column] order.
#include <cstdio>

#include "image/prepare.h"
#include "model/file/model_file.h"
#include "model/float_engine.h"
#include "system/files.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const auto graph = yolo::model::ReadGraph(argv[1]).value();
  const auto frame =
      yolo::image::Prepare(yolo::ReadFile(argv[2], UINT32_MAX).value(), graph.network.input)
          .value();
  const auto write = [](const yolo::model::Reals& tensor) {
    std::fwrite(tensor.values.data(), sizeof(float), tensor.values.size(), stdout);
  };
  const auto write_input = [&](int layer, const yolo::model::Reals& output) {
    if (layer == 0) write(output);
  };
  const auto outputs = RunFloat(graph, frame, write_input);
  for (const int layer : graph.network.head.Layers()) write(outputs[layer]);
}
