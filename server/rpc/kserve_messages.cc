#include "server/rpc/kserve_messages.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/numbers.h"
#include "server/text.h"
#include "system/status.h"

namespace yolo::server::kserve {
namespace {

constexpr char kVersion[] = "1";
constexpr char kInput[] = "image";

template <typename Number>
void Append(Number value, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

struct Output {
  std::string_view name;
  const char* datatype;
  void (*append)(const v1::Detection&, std::string& bytes);
  int columns = 0;  // 0 for a tensor with one axis.
};

constexpr Output kOutputs[] = {
    {"boxes", "FP32",
     [](const v1::Detection& it, std::string& bytes) {
       for (const float side : {it.box().x(), it.box().y(), it.box().width(), it.box().height()})
         Append(side, bytes);
     },
     4},
    {"scores", "FP32",
     [](const v1::Detection& it, std::string& bytes) { Append(it.score(), bytes); }},
    {"classes", "INT32",
     [](const v1::Detection& it, std::string& bytes) { Append(it.class_id(), bytes); }},
    {"labels", "BYTES",
     [](const v1::Detection& it, std::string& bytes) {
       Append(static_cast<uint32_t>(it.label().size()), bytes);
       bytes += it.label();
     }},
};

std::span<const Output> OutputsOf(const ServedModel& model) {
  return std::span(kOutputs).subspan(model.network.head.classifies() ? 1 : 0);
}

template <typename Tensor>
void Shape(const Output& output, int rows, Tensor& tensor) {
  tensor.set_name(std::string(output.name));
  tensor.set_datatype(output.datatype);
  tensor.add_shape(rows);
  if (output.columns > 0) tensor.add_shape(output.columns);
}

// Some clients can send only text and integers.
absl::StatusOr<double> NumberOf(const std::string& name, const inference::InferParameter& value) {
  if (value.has_double_param()) return value.double_param();
  if (value.has_int64_param()) return static_cast<double>(value.int64_param());
  if (value.has_uint64_param()) return static_cast<double>(value.uint64_param());
  if (double number = 0; absl::SimpleAtod(value.string_param(), &number)) return number;
  return Invalid("parameters: ", Quoted(name), " is not a number.");
}

int32_t Count(double number) {
  return static_cast<int32_t>(std::fmin(std::fmax(number, 0), INT32_MAX));
}

bool SetOwn(const std::string& name, double number, v1::DetectRequest& to) {
  if (name == "iou") return to.set_iou(static_cast<float>(number)), true;
  return name == "max_detections" && (to.set_max_detections(Count(number)), true);
}

bool SetOwn(const std::string& name, double number, v1::ClassifyRequest& to) {
  return name == "top" && (to.set_top(Count(number)), true);
}

template <typename Message>
absl::Status TranslateTo(const inference::ModelInferRequest& from, Message& to,
                         const char* own_parameters) {
  to.set_model(from.model_name());
  to.set_request_id(from.id());
  for (const auto& [name, value] : from.parameters()) {
    // Other servers' settings, which clients send unasked.
    if (name == "timeout" || name == "content_type" || name == "binary_data_output" ||
        name.starts_with("triton_"))
      continue;
    ASSIGN_OR_RETURN(const double number, NumberOf(name, value));
    if (name == "threshold") {
      to.set_threshold(static_cast<float>(number));
    } else if (name == "priority") {
      to.set_priority(number > 1 ? v1::PRIORITY_BULK : v1::PRIORITY_LIVE);
    } else if (!SetOwn(name, number, to)) {
      return Invalid("parameters: ", Quoted(name), " is not one of threshold, priority, ",
                     own_parameters, ".");
    }
  }
  to.set_encoded("");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ServedModel>> FindModel(const ModelStore& models,
                                                             const std::string& name,
                                                             const std::string& version) {
  ASSIGN_OR_RETURN(auto model, models.Find(name));
  if (version.empty() || version == kVersion || version == model->digest) return model;
  return absl::NotFoundError(absl::StrCat("model ", Quoted(model->name), " has no version ",
                                          Quoted(version), ". Leave it empty."));
}

void Describe(const ServedModel& model, inference::ModelMetadataResponse& metadata) {
  metadata.set_name(model.name);
  metadata.add_versions(kVersion);
  metadata.set_platform("yolo");
  Shape({kInput, "BYTES"}, 1, *metadata.add_inputs());
  for (const Output& output : OutputsOf(model)) Shape(output, -1, *metadata.add_outputs());
}

absl::Status Translate(const inference::ModelInferRequest& from, v1::DetectRequest& to) {
  return TranslateTo(from, to, "iou and max_detections");
}
absl::Status Translate(const inference::ModelInferRequest& from, v1::ClassifyRequest& to) {
  return TranslateTo(from, to, "and top");
}

absl::StatusOr<absl::Cord> ImageOf(const inference::ModelInferRequest& request,
                                   const Payloads& payloads) {
  const auto wrong = [] {
    return Invalid("inputs: send one, named \"", kInput,
                   "\", of datatype BYTES and shape [1], that holds an image file.");
  };
  if (request.inputs_size() != 1) return wrong();
  const auto& input = request.inputs(0);
  if (input.name() != kInput || input.datatype() != "BYTES" ||
      std::ranges::count(input.shape(), 1) != input.shape_size())
    return wrong();
  if (request.raw_input_contents().empty() && input.contents().bytes_contents_size() == 1)
    return payloads.Get(input.contents().bytes_contents(0));
  if (request.raw_input_contents_size() != 1) return wrong();
  const absl::Cord element = payloads.Get(request.raw_input_contents(0));
  uint32_t length = 0;
  const std::string prefix(element.Subcord(0, sizeof length));
  if (prefix.copy(reinterpret_cast<char*>(&length), sizeof length) + length != element.size()) {
    return Invalid("raw_input_contents: an element of BYTES follows its length, in four bytes.");
  }
  return element.Subcord(sizeof length, length);
}

absl::StatusOr<std::vector<std::string>> WantedOutputs(const inference::ModelInferRequest& request,
                                                       const ServedModel& model) {
  std::vector<std::string> names;
  for (const auto& wanted : request.outputs()) {
    if (std::ranges::count(OutputsOf(model), wanted.name(), &Output::name) == 0 ||
        std::ranges::count(names, wanted.name()) > 0) {
      return Invalid("outputs: ", Quoted(wanted.name()),
                     " is not in the model's metadata, or is asked for twice.");
    }
    names.push_back(wanted.name());
  }
  if (!names.empty()) return names;
  for (const Output& output : OutputsOf(model)) names.emplace_back(output.name);
  return names;
}

void Translate(const v1::DetectResponse& from, const std::vector<std::string>& outputs,
               inference::ModelInferResponse& to) {
  to.set_model_name(from.model());
  to.set_model_version(kVersion);
  to.set_id(from.request_id());
  auto& parameters = *to.mutable_parameters();
  parameters["model_digest"].set_string_param(from.model_digest());
  parameters["device"].set_string_param(from.device());
  parameters["simulated"].set_bool_param(from.simulated());
  parameters["top_k_reached"].set_bool_param(from.top_k_reached());
  for (const std::string& name : outputs) {
    const Output& output = *std::ranges::find(kOutputs, name, &Output::name);
    Shape(output, from.detections_size(), *to.add_outputs());
    std::string& bytes = *to.add_raw_output_contents();
    for (const v1::Detection& detection : from.detections()) output.append(detection, bytes);
  }
}

}  // namespace yolo::server::kserve
