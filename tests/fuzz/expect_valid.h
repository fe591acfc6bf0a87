#ifndef YOLO_TESTS_FUZZ_EXPECT_VALID_H_
#define YOLO_TESTS_FUZZ_EXPECT_VALID_H_

#include "model/graph.h"
#include "model/shapes.h"
#include "tests/fuzz/target.h"

namespace yolo::fuzz {

// What the float engine and the quantiser take for granted.
inline void ExpectValid(const model::Graph& graph) {
  const model::Network& network = graph.network;
  Expect(Validate(network).ok(), "the network is valid");
  Expect(graph.layers.size() == network.layers.size(), "each layer has its numbers");
  for (size_t i = 0; i < graph.layers.size(); ++i) {
    const model::Layer& layer = network.layers[i];
    const auto& [weights, biases] = graph.layers[i];
    Expect(std::ssize(weights) == network.Weights(layer) &&
               std::ssize(biases) == (layer.weighted() ? layer.shape.channels : 0),
           "the numbers fit their layer");
    Expect(graph.layers[i].finite(), "the numbers are finite");
  }
}

}  // namespace yolo::fuzz

#endif  // YOLO_TESTS_FUZZ_EXPECT_VALID_H_
