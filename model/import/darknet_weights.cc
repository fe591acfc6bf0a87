#include "model/import/darknet_weights.h"

#include <cerrno>
#include <cmath>
#include <fstream>
#include <random>
#include <span>

#include "system/status.h"

namespace yolo::model {
namespace {

// What Darknet adds to the variance while it trains.
constexpr double kBatchNormEpsilon = 1e-5;

// Three version numbers and the count of images seen, which became 64 bits wide in version 0.2.
struct Header {
  int bytes = 0;
  bool transposed = false;  // The oldest files have no version, and dense weights input by input.
};

Header ReadHeader(std::istream& file) {
  int32_t version[2] = {};
  file.read(reinterpret_cast<char*>(version), sizeof(version));
  const auto [major, minor] = version;
  return {major < 1000 && minor < 1000 && int64_t{major} * 10 + minor >= 2 ? 20 : 16,
          major > 1000 || minor > 1000};
}

absl::Status CheckSize(const DarknetCfg& cfg, uint64_t actual, int header_bytes) {
  uint64_t needed = header_bytes;
  for (const StoredLayer& stored : cfg.stored) {
    const Layer& layer = cfg.graph.network.layers[stored.layer];
    needed += sizeof(float) * (cfg.graph.network.Weights(layer) +
                               layer.shape.channels * (stored.batch_norm ? 4 : 1));
  }
  if (actual == needed) return absl::OkStatus();
  const char* cause = actual < needed ? "The download may be incomplete, or be for another cfg."
                                      : "The weights may be for another cfg.";
  if (actual == (header_bytes == 20 ? needed - 4 : needed + 4)) {
    cause = "It is damaged, or its header gives the wrong version (0.1 has 16 bytes, 0.2 has 20).";
  }
  return Invalid(WithCommas(actual), " bytes, but ", cfg.path.string(), " needs ",
                 WithCommas(needed), ". ", cause);
}

absl::StatusOr<std::vector<float>> ReadFloats(std::istream& file, int64_t count, const char* what) {
  const int64_t start = file.tellg();
  std::vector<float> values(count);
  if (!file.read(reinterpret_cast<char*>(values.data()), count * sizeof(float))) {
    return Invalid("cannot read at byte ", WithCommas(start));
  }
  for (int64_t i = 0; i < count; ++i) {
    if (!std::isfinite(values[i])) {
      return Invalid("the ", what, " at byte ", WithCommas(start + i * sizeof(float)),
                     " is not finite. The file is damaged, or training diverged.");
    }
  }
  return values;
}

std::vector<float> Transposed(const std::vector<float>& matrix, int64_t columns) {
  const int64_t rows = std::ssize(matrix) / columns;
  std::vector<float> out(matrix.size());
  for (int64_t i = 0; i < std::ssize(matrix); ++i)
    out[i % columns * rows + i / columns] = matrix[i];
  return out;
}

absl::StatusOr<FloatLayer> ReadLayer(std::istream& file, const Header& header,
                                     const Network& network, const StoredLayer& stored) {
  const int channels = network.layers[stored.layer].shape.channels;
  const int64_t terms = network.Terms(network.layers[stored.layer]);
  // A dense layer's weights come before its batch norm, and a convolution's after it.
  const bool dense = network.layers[stored.layer].op == Op::kDense;
  FloatLayer layer;
  ASSIGN_OR_RETURN(layer.biases, ReadFloats(file, channels, "bias"));
  if (dense) {
    ASSIGN_OR_RETURN(layer.weights, ReadFloats(file, channels * terms, "weight"));
    if (header.transposed) layer.weights = Transposed(layer.weights, channels);
  }
  const int normalised = stored.batch_norm ? channels : 0;
  ASSIGN_OR_RETURN(const auto scales, ReadFloats(file, normalised, "batch norm scale"));
  ASSIGN_OR_RETURN(const auto means, ReadFloats(file, normalised, "mean"));
  ASSIGN_OR_RETURN(const auto variances, ReadFloats(file, normalised, "variance"));
  if (!dense) {
    ASSIGN_OR_RETURN(layer.weights, ReadFloats(file, channels * terms, "weight"));
  }
  for (int c = 0; c < normalised; ++c) {
    if (variances[c] + kBatchNormEpsilon <= 0) {
      return Invalid("a variance is negative. The file is damaged, or for another cfg.");
    }
    const double gain = scales[c] / std::sqrt(variances[c] + kBatchNormEpsilon);
    layer.biases[c] = static_cast<float>(layer.biases[c] - means[c] * gain);
    for (float& weight : std::span(layer.weights).subspan(c * terms, terms)) {
      weight = static_cast<float>(weight * gain);
    }
  }
  if (!layer.finite()) {
    return Invalid(
        "its batch norm makes a weight overflow. The file is damaged, or for another cfg.");
  }
  return layer;
}

}  // namespace

absl::StatusOr<Graph> WithWeights(const DarknetCfg& cfg, const std::filesystem::path& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), path.string());
  std::ifstream file(path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, path.string());
  const Header header = ReadHeader(file);
  RETURN_IF_ERROR(About(path.string(), CheckSize(cfg, size, header.bytes)));
  file.seekg(header.bytes);

  Graph graph = cfg.graph;
  for (const StoredLayer& stored : cfg.stored) {
    const Layer& layer = graph.network.layers[stored.layer];
    auto read = ReadLayer(file, header, graph.network, stored);
    RETURN_IF_ERROR(About(absl::StrCat(path.string(), ": ", layer.name, " (", stored.where, ")"),
                          read.status()));
    graph.layers[stored.layer] = *std::move(read);
  }
  return graph;
}

Graph WithRandomWeights(const DarknetCfg& cfg) {
  // The standard fixes this generator's output, but not that of its distributions.
  std::mt19937 bits(1);
  const auto noise = [&](int64_t count, double bound) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(bound * (bits() / 0x1p31 - 1));
    return values;
  };
  Graph graph = cfg.graph;
  for (const StoredLayer& stored : cfg.stored) {
    const Layer& layer = graph.network.layers[stored.layer];
    const double gain = layer.activation == Activation::kLinear ? 3 : 6;
    graph.layers[stored.layer] = {
        noise(graph.network.Weights(layer), std::sqrt(gain / graph.network.Terms(layer))),
        noise(layer.shape.channels, 0.1)};
  }
  return graph;
}

}  // namespace yolo::model
