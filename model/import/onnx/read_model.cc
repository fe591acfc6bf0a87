#include "model/import/onnx/read_model.h"

#include <onnx/onnx_pb.h>

#include <fstream>

#include "model/import/onnx/read_tensor.h"
#include "model/import/text_lines.h"
#include "system/status.h"

namespace yolo::model::onnx {
namespace {

namespace fs = std::filesystem;
using ::onnx::AttributeProto;

constexpr int kOldestOpset = 7;
constexpr int kMaxNodes = 100'000;
// Tensors can share external data, so the file's size does not bound this.
constexpr int64_t kMaxConstantValues = int64_t{1} << 29;

bool IsStandard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

::onnx::ModelProto Parse(const fs::path& path) {
  const uint64_t size = fs::file_size(path);
  Require(size <= INT32_MAX, WithCommas(size), " bytes, but an ONNX file cannot exceed 2 GB");
  std::ifstream file(path, std::ios::binary);
  Require(file.good(), "cannot open it");
  const google::protobuf::LogSilencer quiet;
  ::onnx::ModelProto proto;
  // The opsets follow the graph, so without them the file was cut between two fields.
  Require(
      proto.ParseFromIstream(&file) && proto.has_graph() && proto.opset_import_size() > 0, "its ",
      WithCommas(size),
      " bytes are not a whole ONNX model. The download may be incomplete, or a Git LFS pointer.");
  Require(proto.graph().node_size() <= kMaxNodes, WithCommas(proto.graph().node_size()),
          " nodes, over the limit of ", WithCommas(kMaxNodes));
  return proto;
}

class Reader {
 public:
  explicit Reader(const fs::path& path) : path_(path) {}

  Model Read() && {
    ::onnx::ModelProto proto = Parse(path_);
    for (const auto& opset : proto.opset_import()) {
      if (IsStandard(opset.domain())) opset_ = static_cast<int>(opset.version());
    }
    Require(opset_ >= kOldestOpset, "opset ", opset_, " is too old. Export with opset 17.");
    for (const auto& entry : proto.metadata_props()) model_.metadata[entry.key()] = entry.value();

    ::onnx::GraphProto& graph = *proto.mutable_graph();
    for (::onnx::TensorProto& tensor : *graph.mutable_initializer()) {
      model_.constants[tensor.name()] = Tensor(tensor, tensor.name());
      std::string().swap(*tensor.mutable_raw_data());  // So that it is not in memory twice.
    }
    for (const ::onnx::ValueInfoProto& input : graph.input()) {
      if (!model_.constants.contains(input.name())) AddInput(input);
    }
    for (const auto& output : graph.output()) model_.outputs.push_back(output.name());
    Require(!model_.outputs.empty(), "it has no output");
    for (const ::onnx::NodeProto& node : graph.node()) AddNode(node);
    return std::move(model_);
  }

 private:
  Numbers Tensor(const ::onnx::TensorProto& tensor, const std::string& name) {
    try {
      constant_values_ += Count(Dims(tensor.dims().begin(), tensor.dims().end()));
      Require(constant_values_ <= kMaxConstantValues, "with it the model has over ",
              WithCommas(kMaxConstantValues), " weights");
      return ReadTensor(tensor, path_);
    } catch (const Refusal& refusal) {
      throw Refusal("tensor ", Quoted(name), ": ", refusal.what());
    }
  }

  void AddInput(const ::onnx::ValueInfoProto& proto) {
    const auto& tensor = proto.type().tensor_type();
    Input input{.name = proto.name(), .type = TypeOf(tensor.elem_type())};
    for (const auto& dim : tensor.shape().dim()) {
      input.dims.push_back(std::max<int64_t>(dim.dim_value(), 0));
    }
    model_.inputs.push_back(std::move(input));
  }

  void AddAttribute(const AttributeProto& attribute, Node& node) {
    const std::string& name = attribute.name();
    switch (attribute.type()) {
      case AttributeProto::FLOAT:
        node.numbers[name] = Scalar(attribute.f());
        break;
      case AttributeProto::INT:
        node.numbers[name] = FromIntegers({attribute.i()});
        node.numbers[name].dims = {};
        break;
      case AttributeProto::FLOATS:
        node.numbers[name] = Numbers({attribute.floats_size()});
        std::ranges::copy(attribute.floats(), node.numbers[name].values.begin());
        break;
      case AttributeProto::INTS:
        node.numbers[name] = FromIntegers({attribute.ints().begin(), attribute.ints().end()});
        break;
      case AttributeProto::TENSOR:
        node.numbers[name] = Tensor(attribute.t(), node.name);
        break;
      default:
        node.words[name] = attribute.s();
    }
  }

  void AddNode(const ::onnx::NodeProto& proto) {
    Require(proto.output_size() > 0, "node ", Quoted(proto.name()), " has no output");
    Node node{.name = proto.name().empty() ? proto.output(0) : proto.name(),
              .type = (IsStandard(proto.domain()) ? "" : proto.domain() + ".") + proto.op_type(),
              .opset = opset_,
              .inputs = {proto.input().begin(), proto.input().end()},
              .outputs = {proto.output().begin(), proto.output().end()}};
    for (const AttributeProto& attribute : proto.attribute()) AddAttribute(attribute, node);
    model_.nodes.push_back(std::move(node));
  }

  const fs::path& path_;
  Model model_;
  int opset_ = 0;
  int64_t constant_values_ = 0;
};

constexpr int kGiven = -1;

// For each value, the node that makes it, or kGiven.
std::map<std::string, int> Sources(const Model& model) {
  std::map<std::string, int> sources = {{"", kGiven}};
  for (const auto& [name, constant] : model.constants) sources[name] = kGiven;
  for (const Input& input : model.inputs) sources[input.name] = kGiven;
  for (int i = 0; i < std::ssize(model.nodes); ++i) {
    for (const std::string& output : model.nodes[i].outputs) {
      Require(output.empty() || sources.emplace(output, i).second, model.nodes[i].Title(),
              " makes ", Quoted(output), ", which exists already");
    }
  }
  for (const std::string& output : model.outputs) {
    Require(!output.empty() && sources.contains(output), "nothing makes its output ",
            Quoted(output));
  }
  return sources;
}

// A depth-first walk, which leaves nodes that are already in order as they are.
void SortNodes(Model& model) {
  enum State { kNew, kOpen, kDone };
  const std::map<std::string, int> sources = Sources(model);
  std::vector<State> states(model.nodes.size(), kNew);
  std::vector<Node> sorted;
  for (int root = 0; root < std::ssize(model.nodes); ++root) {
    if (states[root] == kDone) continue;
    std::vector<std::pair<int, size_t>> path = {{root, 0}};  // A node and its next input.
    while (!path.empty()) {
      const auto [index, next] = path.back();
      Node& node = model.nodes[index];
      states[index] = next < node.inputs.size() ? kOpen : kDone;
      if (states[index] == kDone) {
        sorted.push_back(std::move(node));
        path.pop_back();
        continue;
      }
      ++path.back().second;
      const auto source = sources.find(node.inputs[next]);
      if (source == sources.end()) {
        throw Refusal(node.Title(), " reads ", Quoted(node.inputs[next]), ", which nothing makes");
      }
      if (source->second == kGiven || states[source->second] == kDone) continue;
      if (states[source->second] == kOpen) throw Refusal("it has a cycle through ", node.Title());
      path.emplace_back(source->second, 0);
    }
  }
  model.nodes = std::move(sorted);
}

}  // namespace

absl::StatusOr<Model> ReadModel(const fs::path& path) try {
  Model model = Reader(path).Read();
  SortNodes(model);
  return model;
} catch (const Refusal& refusal) {
  return Invalid(path.string(), ": ", refusal.what());
} catch (const fs::filesystem_error& error) {
  return Invalid(path.string(), ": ", error.code().message());
}

}  // namespace yolo::model::onnx
