#include "model/import/onnx/cut_graph.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "model/import/onnx/evaluate.h"
#include "model/import/onnx/lower.h"
#include "model/import/onnx/operators.h"
#include "model/import/onnx/rearrange.h"
#include "model/import/problems.h"
#include "system/status.h"

namespace yolo::model::onnx {
namespace {

// Bounds on the values that a file can make us work out: beyond its own weights when constants are
// folded, and in all when elements are followed or the tail is run.
constexpr int64_t kSpareConstantValues = int64_t{1} << 25;
constexpr int64_t kMaxFollowedValues = int64_t{1} << 29;

void Spend(int64_t values, int64_t& budget) {
  budget -= values;
  Require(budget >= 0, "with it the model's tensors are too large to work out");
}

// The nodes that the values in `wanted` depend on, in order.
std::vector<Node> Ancestors(const std::vector<Node>& nodes, std::set<std::string> wanted) {
  std::vector<Node> needed;
  for (const Node& node : std::views::reverse(nodes)) {
    wanted.erase("");
    if (std::ranges::none_of(node.outputs, [&](auto& name) { return wanted.contains(name); }))
      continue;
    wanted.insert(node.inputs.begin(), node.inputs.end());
    needed.push_back(node);
  }
  std::ranges::reverse(needed);
  return needed;
}

// The outputs of the nodes with trained weights. A convolution of a softmax's result is not one of
// them: it takes the mean of a distribution of distances.
std::set<std::string> TrainedOutputs(const std::vector<Node>& nodes) {
  std::set<std::string> distributions;
  std::set<std::string> trained;
  for (const Node& node : nodes) {
    const Role role = RoleOf(node);
    const bool follows = !node.inputs.empty() && distributions.contains(node.inputs[0]);
    const bool keeps = role == Role::kCopy || role == Role::kReshape || role == Role::kRearrange;
    if (role == Role::kSoftmax || (follows && keeps)) distributions.insert(node.outputs[0]);
    if (role == Role::kProduct || (role == Role::kConvolution && !follows)) {
      trained.insert(node.outputs[0]);
    }
  }
  return trained;
}

template <typename Value>
const Value* Find(const std::map<std::string, Value>& values, const std::string& name) {
  const auto found = values.find(name);
  return found == values.end() ? nullptr : &found->second;
}

std::vector<View> Rearranged(const Lowering& call) {
  if (call.Data(0).scores != nullptr) return {LowerTransposedScores(call)};
  std::vector<Array<Element>> arrays;
  View like = call.Data(0);
  for (int i = 0; i < DataInputs(call.node); ++i) {
    const View& view = call.Data(i);
    const bool joined = DataInputs(call.node) > 1;
    if (joined) like = {};
    arrays.push_back(ElementsOf(joined ? call.builder.Activated(view) : view));
    Count(Dims{i + 1, arrays.back().size()});
  }
  std::vector<const Array<Element>*> data;
  data.reserve(arrays.size());
  for (const Array<Element>& array : arrays) data.push_back(&array);
  std::vector<View> views;
  for (Array<Element>& out : Rearrange(call, data)) {
    views.push_back(WithElements(like, std::move(out)));
  }
  return views;
}

std::vector<View> Lower(const Lowering& call) {
  switch (RoleOf(call.node)) {
    case Role::kCopy:
      return {LowerCopy(call)};
    case Role::kReshape: {
      View view = call.Data(0);
      Require(view.scores == nullptr, "it cannot be applied to attention scores");
      view.dims = ReshapedDims(call, view.dims);
      return {view};
    }
    case Role::kRearrange:
      return Rearranged(call);
    case Role::kArithmetic:
      return {LowerArithmetic(call)};
    case Role::kActivation:
    case Role::kGate:
      return {LowerActivation(call)};
    case Role::kConvolution:
      return {LowerConvolution(call)};
    case Role::kResample:
      return {LowerResample(call)};
    case Role::kProduct:
      return {LowerProduct(call)};
    case Role::kSoftmax:
      return {LowerSoftmax(call)};
    default:
      throw Refusal("this operator is supported only on constants and in box decoding");
  }
}

// About how many values a node goes through, for an input that is a constant or a view.
int64_t ValuesRead(const Node& node, const Numbers* constant, const View* view) {
  if (node.type == "Shape") return 0;
  if (view == nullptr) return constant != nullptr ? constant->size() : 0;
  const Role role = RoleOf(node);
  const bool follows =
      view->elements != nullptr || role == Role::kRearrange || role == Role::kProduct;
  return follows && view->scores == nullptr ? Count(view->dims) : 0;
}

class Cutter {
 public:
  Cutter(Model model, const Shape& shape, const View& input)
      : constants_(std::move(model.constants)),
        nodes_(Ancestors(model.nodes, {model.outputs[0]})),
        builder_(shape),
        tail_{.output = model.outputs[0]} {
    views_[model.inputs[0].name] = input;
    origins_[model.inputs[0].name] = model.inputs[0].name;
    // Reading quantised weights back takes up to three steps.
    for (const auto& [name, constant] : constants_) constant_budget_ += 4 * constant.size();
    for (const Node& node : nodes_) {
      for (const auto& [name, attribute] : node.numbers) constant_budget_ += 4 * attribute.size();
      for (const std::string& name : node.inputs) ++readers_left_[name];
    }
    ++readers_left_[tail_.output];
  }

  absl::StatusOr<CutGraph> Run(bool whole) && {
    std::set<std::string> layers;
    for (const Node& node : whole ? nodes_ : Ancestors(nodes_, TrainedOutputs(nodes_))) {
      layers.insert(node.outputs[0]);
    }
    for (const Node& node : nodes_) {
      Attempt(node, [&] { Visit(node, layers.contains(node.outputs[0])); });
      if (std::min({constant_budget_, element_budget_, read_budget_}) < 0) break;
      for (const std::string& name : node.inputs) {
        if (--readers_left_[name] > 0) continue;
        views_.erase(name);
        constants_.erase(name);
      }
    }
    if (problems_.empty() && !nodes_.empty()) {
      Attempt(nodes_.back(), [&] { GiveToTail(tail_.output); });
    }
    RETURN_IF_ERROR(ListProblems(std::move(problems_)));
    return CutGraph{std::move(builder_.graph()), std::move(tail_)};
  }

 private:
  void Attempt(const Node& node, absl::FunctionRef<void()> work) {
    try {
      return work();
    } catch (const Refusal& refusal) {
      const bool follows = Reads(node, refused_) && dynamic_cast<const WrongOperand*>(&refusal);
      if (!follows) problems_.push_back(absl::StrCat(node.Title(), ": ", refusal.what()));
    }
    refused_.insert(node.outputs.begin(), node.outputs.end());
  }

  static bool Reads(const Node& node, const std::set<std::string>& names) {
    return std::ranges::any_of(node.inputs, [&](const std::string& name) {
      return !name.empty() && names.contains(name);
    });
  }

  // Records the origins of the node's outputs, and returns how many its inputs have among them.
  size_t Trace(const Node& node) {
    std::set<std::string> origins;
    for (const std::string& name : node.inputs) {
      if (const std::string* origin = Find(origins_, name)) origins.insert(*origin);
    }
    if (origins.empty() || node.type == "Shape") return origins.size();
    const Role role = RoleOf(node);
    const bool inherits =
        origins.size() == 1 && (role == Role::kCopy || role == Role::kGate ||
                                role == Role::kActivation || role == Role::kArithmetic);
    // The further outputs of those are masks and scales.
    for (const std::string& name :
         std::span(node.outputs).first(inherits ? 1 : node.outputs.size())) {
      if (!name.empty()) origins_[name] = inherits ? *origins.begin() : name;
    }
    return origins.size();
  }

  void Visit(const Node& node, bool must_be_layer) {
    const size_t origins = Trace(node);
    CheckKnown(node);
    Lowering call{{node, {}}, {}, builder_};
    bool all_known = true;
    for (const std::string& name : node.inputs) {
      call.known.push_back(Find(constants_, name));
      call.views.push_back(Find(views_, name));
      all_known &= name.empty() || call.known.back() != nullptr;
      Spend(ValuesRead(node, call.known.back(), call.views.back()), read_budget_);
    }
    builder_.NameAfter(node.name);
    if (all_known) return Keep(node, Evaluate(call));
    if (node.type == "Shape" && !Reads(node, in_tail_)) {
      return Keep(node, {ShapeOf(node, call.Data(0).dims)});
    }
    if (must_be_layer) {
      // Arithmetic on a shape that could not be worked out is not at fault.
      if (origins == 0) throw WrongOperand("its inputs are not known");
      // This fault shows even where an earlier one has left the operands unknown.
      Require(node.type != "Mul" || origins == 1 || !Reads(node, refused_), kOnlyGates);
      return Keep(node, Lower(call));
    }
    if (Reads(node, refused_)) throw WrongOperand();
    // A last layer's bias, activation or pool may follow. A sigmoid is the head's business.
    if (RoleOf(node) != Role::kGate && !Reads(node, in_tail_)) {
      try {
        return Keep(node, Lower(call));
      } catch (const Refusal&) {
        // Arithmetic that no layer can do is box decoding.
        if (RoleOf(node) == Role::kResample || RoleOf(node) == Role::kActivation) throw;
      }
    }
    for (const std::string& name : node.inputs) GiveToTail(name);
    in_tail_.insert(node.outputs.begin(), node.outputs.end());
    tail_.nodes.push_back(node);
  }

  void Keep(const Node& node, std::vector<Numbers> outputs) {
    for (size_t i = 0; i < std::min(outputs.size(), node.outputs.size()); ++i) {
      Spend(outputs[i].size(), constant_budget_);
      constants_[node.outputs[i]] = std::move(outputs[i]);
    }
    constants_.erase("");
  }

  void Keep(const Node& node, const std::vector<View>& outputs) {
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const std::string& name = node.outputs[i];
      if (name.empty() || readers_left_[name] == 0) continue;
      if (i < outputs.size()) {
        if (outputs[i].elements != nullptr) Spend(Count(outputs[i].dims), element_budget_);
        views_[name] = outputs[i];
      } else {
        // Left unquantised, its values have a scale of 1 and a zero point of 0.
        Require(node.type == "DynamicQuantizeLinear", "only its first output is supported");
        constants_[name] = Scalar(i == 1 ? 1 : 0);
      }
    }
  }

  void GiveToTail(const std::string& name) {
    if (const Numbers* constant = Find(constants_, name)) tail_.constants[name] = *constant;
    if (const View* view = Find(views_, name); view != nullptr && !tail_.views.contains(name)) {
      tail_.views[name] = builder_.Activated(*view);
    }
  }

  std::map<std::string, Numbers> constants_;
  std::map<std::string, View> views_;
  // For each value that comes from the image, the earliest that it is a function of, element by
  // element.
  std::map<std::string, std::string> origins_;
  std::set<std::string> in_tail_;
  std::set<std::string> refused_;
  std::map<std::string, int> readers_left_;
  const std::vector<Node> nodes_;
  LayerBuilder builder_;
  Tail tail_;
  std::vector<std::string> problems_;
  int64_t constant_budget_ = kSpareConstantValues;
  int64_t element_budget_ = kMaxFollowedValues;
  int64_t read_budget_ = kMaxReadValues;
};

// As in the layers, what was quantised elsewhere is left in float.
std::vector<Numbers> EvaluateUnrounded(const Call& call) {
  if (call.node.type == "DynamicQuantizeLinear") return {call.Known(0), Scalar(1), Scalar(0)};
  if (call.node.type != "QuantizeLinear") return Evaluate(call);
  const float scale = OnlyValue(call.Known(1));
  const float zero_point = call.Optional(2) != nullptr ? OnlyValue(call.Known(2)) : 0;
  Numbers out = call.Known(0);
  for (float& value : out.values) value = value / scale + zero_point;
  return {out};
}

}  // namespace

Numbers Tail::Run(absl::FunctionRef<float(Element)> value_of) {
  std::map<std::string, Numbers> values = constants;
  int64_t budget = kMaxFollowedValues;
  for (const auto& [name, view] : views) {
    Spend(Count(view.dims), budget);
    Spend(Count(view.dims), read_budget);
    Numbers& numbers = values[name] = Numbers(view.dims);
    std::ranges::transform(ElementsOf(view).values, numbers.values.begin(), value_of);
  }
  for (const Node& node : nodes) {
    try {
      Call call{node};
      for (const std::string& name : node.inputs) {
        call.known.push_back(Find(values, name));
        Spend(ValuesRead(node, call.known.back(), nullptr), read_budget);
      }
      std::vector<Numbers> outputs = EvaluateUnrounded(call);
      for (size_t i = 0; i < std::min(outputs.size(), node.outputs.size()); ++i) {
        Spend(outputs[i].size(), budget);
        values[node.outputs[i]] = std::move(outputs[i]);
      }
    } catch (const Refusal& refusal) {
      throw Refusal(node.Title(), ": ", refusal.what());
    }
  }
  return std::move(values[output]);
}

absl::StatusOr<CutGraph> Cut(Model model, const Shape& shape, const View& input, bool whole) {
  return Cutter(std::move(model), shape, input).Run(whole);
}

}  // namespace yolo::model::onnx
