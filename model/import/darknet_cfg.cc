#include "model/import/darknet_cfg.h"

#include <algorithm>
#include <map>

#include "model/import/cfg_section.h"
#include "model/import/darknet_heads.h"
#include "model/import/problems.h"
#include "model/shapes.h"
#include "system/status.h"

namespace yolo::model {
namespace {

// Keys that steer only training, or only how Darknet uses a GPU.
constexpr char kNetTrainingKeys[] =
    "batch subdivisions learning_rate learning_rate_min momentum decay burn_in max_batches policy "
    "steps scales step scale gamma power sgdr_cycle sgdr_mult seq_scales adam b1 b2 eps angle "
    "aspect saturation exposure hue flip blur gaussian_noise mixup cutmix mosaic mosaic_bound "
    "max_crop min_crop max_ratio min_ratio center random label_smooth_eps resize_step attention "
    "adversarial_lr max_chart_loss ema_alpha loss_scale dynamic_minibatch optimized_memory "
    "workspace_size_limit_mb use_cuda_graph cudnn_half weights_reject_freq equidistant_point "
    "badlabels_rejection_percentage num_sigmas_reject_badlabels clip";
constexpr char kLayerTrainingKeys[] =
    "stopbackward onlyforward dont_update burnin_update train_only_bn learning_rate smooth clip "
    "grad_centr assisted_excitation stream wait_stream";

// In place of a layer's index, for a section whose output cannot be read.
constexpr int kRefused = -1;
constexpr int kDetections = -2;

class CfgReader {
 public:
  CfgReader(DarknetCfg& cfg, std::optional<image::Size> size)
      : cfg_(cfg), network_(cfg.graph.network), size_(size) {}

  void ReadNet(CfgSection& section) {
    network_.input = {section.Integer("width"), section.Integer("height"),
                      section.Integer("channels", 3)};
    net_size_ = {network_.input.width, network_.input.height};
    network_.input.pad_value = 128;
    if (section.Integer("letter_box", 0) != 0) network_.input.fit = image::Fit::kLetterbox;
    section.Ignore(kNetTrainingKeys);
    section.RequireNeutral("time_steps", 1);
    section.RefuseUnreadKeys();
    previous_ = SetInput(section);
  }

  void ReadLayer(CfgSection& section) {
    using Reader = int (CfgReader::*)(CfgSection&);
    static const std::map<std::string, Reader> readers = {
        {"convolutional", &CfgReader::Convolution},
        {"conv", &CfgReader::Convolution},
        {"maxpool", &CfgReader::MaxPool},
        {"max", &CfgReader::MaxPool},
        {"upsample", &CfgReader::Upsample},
        {"route", &CfgReader::Route},
        {"shortcut", &CfgReader::Shortcut},
        {"dropout", &CfgReader::Dropout},
        {"cost", &CfgReader::Cost},
        {"crop", &CfgReader::Crop},
        {"reorg", &CfgReader::Reorg},
        {"avgpool", &CfgReader::AveragePool},
        {"avg", &CfgReader::AveragePool},
        {"connected", &CfgReader::Connected},
        {"conn", &CfgReader::Connected},
        {"softmax", &CfgReader::HeadSection},
        {"soft", &CfgReader::HeadSection},
        {"region", &CfgReader::HeadSection},
        {"yolo", &CfgReader::HeadSection}};
    if (const auto reader = readers.find(section.type()); reader != readers.end()) {
      section.Ignore(kLayerTrainingKeys);
      section.RequireNeutral("dontload dontloadscales numload truth", 0);
      previous_ = (this->*reader->second)(section);
      section.RefuseUnreadKeys();
    } else {
      section.Refuse("",
                     "unknown or unsupported section. docs/models.md lists the supported ones.");
      previous_ = kRefused;
    }
    outputs_.push_back(previous_);
  }

 private:
  int SetInput(CfgSection& section) {
    if (size_)
      std::tie(network_.input.width, network_.input.height) =
          std::pair(size_->width, size_->height);
    const absl::StatusOr<Layer> input = InputLayer(network_.input);
    if (!input.ok() && section.problems().empty()) {
      section.Refuse("", std::string{input.status().message()});
    }
    network_.layers = {input.value_or(Layer{})};
    return input.ok() ? 0 : kRefused;
  }

  // Whether a section can be built. One that follows a refused section is not, but has no problem
  // of its own to report.
  static bool Usable(CfgSection& section, const std::vector<int>& inputs) {
    if (std::ranges::count(inputs, kDetections) > 0) {
      section.Refuse("", "it reads a head's output. A [route] to an earlier layer may be missing.");
    }
    return section.problems().empty() && std::ranges::count(inputs, kRefused) == 0;
  }

  int Append(CfgSection& section, const std::string& kind, Layer layer) {
    if (!Usable(section, layer.inputs)) return kRefused;
    const absl::StatusOr<Shape> shape = OutputShape(network_.layers, layer);
    if (!shape.ok()) {
      section.Refuse("", std::string{shape.status().message()});
      return kRefused;
    }
    layer.shape = *shape;
    layer.name = absl::StrCat(kind, outputs_.size());  // Darknet's own number for it.
    network_.layers.push_back(std::move(layer));
    return static_cast<int>(network_.layers.size()) - 1;
  }

  // For a layer whose numbers are in the weights file.
  int AppendStored(CfgSection& section, const std::string& kind, Layer layer) {
    const bool batch_norm = section.Integer("batch_normalize", 0) != 0;
    const int index = Append(section, kind, std::move(layer));
    cfg_.stored.push_back({index, batch_norm, section.Where()});
    return index;
  }

  // The layers that `key` lists, counted from the first or, if negative, back from this one.
  std::vector<int> Sources(CfgSection& section, const std::string& key) {
    std::vector<int> sources;
    for (const int listed : section.Integers(key)) {
      const int64_t index = listed < 0 ? std::ssize(outputs_) + listed : listed;
      const bool known = index >= 0 && index < std::ssize(outputs_);
      if (!known) section.Refuse(key, absl::StrCat(listed, " is not an earlier layer"));
      sources.push_back(known ? outputs_[index] : kRefused);
    }
    return sources;
  }

  static void ReadActivation(CfgSection& section, const std::string& fallback, Layer& layer) {
    static const std::map<std::string, std::pair<Activation, float>> known = {
        {"linear", {Activation::kLinear, 0}},    {"leaky", {Activation::kLeaky, 0.1F}},
        {"relu", {Activation::kLeaky, 0}},       {"swish", {Activation::kSilu, 0}},
        {"logistic", {Activation::kSigmoid, 0}}, {"tanh", {Activation::kTanh, 0}},
        {"mish", {Activation::kMish, 0}}};
    const auto found = known.find(section.Word("activation", fallback));
    if (found == known.end()) {
      section.Refuse("activation",
                     "supported are linear, leaky, relu, swish, mish, logistic and tanh");
      return;
    }
    std::tie(layer.activation, layer.slope) = found->second;
  }

  static int ReadStride(CfgSection& section) {
    const int stride = section.Integer("stride", 1);
    section.RequireNeutral("stride_x stride_y", stride);
    section.RequireNeutral("antialiasing", 0);
    return stride;
  }

  int Convolution(CfgSection& section) {
    Layer layer{.op = Op::kConv, .inputs = {previous_}, .groups = section.Integer("groups", 1)};
    layer.shape.channels = section.Integer("filters", 1);
    const int size = section.Integer("size", 1);
    int padding = section.Integer("padding", 0);
    if (section.Integer("pad", 0) != 0) padding = size / 2;
    layer.window = {size, ReadStride(section), padding, padding};
    ReadActivation(section, "logistic", layer);
    section.RequireNeutral("dilation", 1);
    section.RequireNeutral(
        "binary xnor bin_output flipped cbn sway rotate stretch stretch_sway coordconv reverse", 0);
    return AppendStored(section, "conv", std::move(layer));
  }

  int MaxPool(CfgSection& section) {
    const int stride = ReadStride(section);
    const int size = section.Integer("size", stride);
    const int padding = section.Integer("padding", size - 1);
    section.RequireNeutral("maxpool_depth", 0);
    return Append(section, "maxpool",
                  {.op = Op::kMaxPool,
                   .inputs = {previous_},
                   .window = {size, stride, padding / 2, padding - padding / 2}});
  }

  int Upsample(CfgSection& section) {
    section.RequireNeutral("scale", 1);
    return Append(section, "upsample",
                  {.op = Op::kUpsample,
                   .inputs = {previous_},
                   .window = {.stride = section.Integer("stride", 2)}});
  }

  int Route(CfgSection& section) {
    std::vector<int> sources = Sources(section, "layers");
    const int groups = section.Integer("groups", 1);
    const int group = section.Integer("group_id", 0);
    if (group < 0 || group >= groups) section.Refuse("group_id", "must be from 0 to groups - 1");
    if (!Usable(section, sources)) return kRefused;
    for (size_t i = 0; groups > 1 && i < sources.size(); ++i) {
      const int channels = network_.layers[sources[i]].shape.channels;
      if (channels % groups != 0) {
        section.Refuse("groups", absl::StrCat("does not divide ", channels, " channels"));
      }
      sources[i] = Append(section, sources.size() == 1 ? "route" : absl::StrCat("part", i, "of"),
                          {.op = Op::kSlice,
                           .inputs = {sources[i]},
                           .shape = {.channels = channels / groups},
                           .first_channel = channels / groups * group});
    }
    if (sources.size() == 1) return sources[0];
    return Append(section, "route", {.op = Op::kConcat, .inputs = sources});
  }

  int Shortcut(CfgSection& section) {
    Layer layer{.op = Op::kAdd, .inputs = Sources(section, "from")};
    layer.inputs.insert(layer.inputs.begin(), previous_);
    ReadActivation(section, "linear", layer);
    section.RequireNeutral("alpha beta", 1);
    if (section.Word("weights_type", "none") != "none") {
      section.Refuse("weights_type", "weighted shortcuts are not supported");
    }
    return Append(section, "shortcut", std::move(layer));
  }

  int Dropout(CfgSection& section) {
    section.Ignore("probability dropblock dropblock_size_rel dropblock_size_abs");
    return previous_;
  }

  int Cost(CfgSection& section) {
    section.Ignore("type scale ratio noobj thresh");
    return previous_;
  }

  // Outside training it takes the middle of the image, which is a way of fitting it.
  int Crop(CfgSection& section) {
    section.Ignore("flip angle saturation exposure shift");
    image::FrameFormat& input = network_.input;
    input.width = section.Integer("crop_width");
    input.height = section.Integer("crop_height");
    const auto keeps = [&](int64_t eighths) {
      return 8 * int64_t{input.width} == eighths * net_size_.width &&
             8 * int64_t{input.height} == eighths * net_size_.height;
    };
    input.fit = keeps(8) ? image::Fit::kCrop : image::Fit::kInnerCrop;
    if (section.Integer("noadjust", 0) == 0) {
      network_.normalisation.mean.fill(127.5);
      network_.normalisation.deviation.fill(127.5);
    }
    if (outputs_.empty() && (keeps(8) || keeps(7))) return SetInput(section);
    section.Refuse("", "it must come first, and keep all or 7/8 of the width and height");
    return kRefused;
  }

  int Reorg(CfgSection& section) {
    if (section.Integer("stride", 1) != 2) section.Refuse("stride", "only 2 is supported");
    section.RequireNeutral("reverse flatten extra", 0);
    return Append(section, "reorg", {.op = Op::kReorg, .inputs = {previous_}});
  }

  int AveragePool(CfgSection& section) {
    if (!Usable(section, {previous_})) return kRefused;
    const Shape in = network_.layers[previous_].shape;
    return Append(
        section, "avgpool",
        {.op = Op::kDense, .inputs = {previous_}, .shape = {in.channels}, .groups = in.channels});
  }

  int Connected(CfgSection& section) {
    Layer layer{.op = Op::kDense, .inputs = {previous_}, .shape = {section.Integer("output", 1)}};
    ReadActivation(section, "logistic", layer);
    return AppendStored(section, "connected", std::move(layer));
  }

  int HeadSection(CfgSection& section) {
    const DarknetHead head = ReadHeadKeys(section, cfg_.notes);
    if (Usable(section, {previous_})) AttachHead(head, previous_, section, network_);
    return kDetections;
  }

  DarknetCfg& cfg_;
  Network& network_;
  const std::optional<image::Size> size_;
  image::Size net_size_;      // As [net] gives it.
  std::vector<int> outputs_;  // For each section after [net], the layer that holds its output.
  int previous_ = kRefused;
};

// The numbers of shortcuts and averages, which no file holds. A few lines of cfg can call for
// gigabytes of them, so the network must have been validated.
void AddImpliedWeights(DarknetCfg& cfg) {
  const Network& network = cfg.graph.network;
  std::vector<bool> stored(network.layers.size());
  for (const StoredLayer& entry : cfg.stored) stored[entry.layer] = true;
  cfg.graph.layers.resize(network.layers.size());
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const Layer& layer = network.layers[i];
    if (!layer.weighted() || stored[i]) continue;
    cfg.graph.layers[i] = layer.op == Op::kAdd
                              ? FloatLayer{std::vector<float>(network.Weights(layer), 1),
                                           std::vector<float>(layer.shape.channels, 0)}
                              : AverageOver(layer.shape.channels, network.Terms(layer));
  }
}

}  // namespace

absl::StatusOr<DarknetCfg> ReadDarknetCfg(const std::filesystem::path& path,
                                          std::optional<image::Size> size) {
  ASSIGN_OR_RETURN(std::vector<CfgSection> sections, CfgSection::ReadAll(path));
  if (sections.empty() || (sections[0].type() != "net" && sections[0].type() != "network")) {
    return Invalid(path.string(), ": a Darknet cfg starts with [net]");
  }
  DarknetCfg cfg{.path = path};
  CfgReader reader(cfg, size);
  std::vector<std::string> problems;
  for (CfgSection& section : sections) {
    &section == sections.data() ? reader.ReadNet(section) : reader.ReadLayer(section);
    problems.insert(problems.end(), section.problems().begin(), section.problems().end());
  }
  RETURN_IF_ERROR(ListProblems(std::move(problems)));
  if (cfg.graph.network.head.outputs.empty()) {
    return Invalid(
        path.string(),
        ": it has no [yolo], [region] or [softmax] section. The file may be incomplete.");
  }
  RETURN_IF_ERROR(About(path.string(), Validate(cfg.graph.network)));
  AddImpliedWeights(cfg);
  return cfg;
}

}  // namespace yolo::model
