#include "model/import/darknet_cfg.h"

#include <cmath>
#include <map>
#include <numeric>

#include "absl/strings/str_join.h"
#include "kernels/hls/head_limits.h"
#include "model/import/cfg_section.h"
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
constexpr char kHeadTrainingKeys[] =
    "jitter resize random max ignore_thresh truth_thresh iou_thresh iou_thresh_kind iou_loss "
    "iou_normalizer obj_normalizer cls_normalizer delta_normalizer max_delta label_smooth_eps "
    "objectness_smooth focal_loss counters_per_class show_details beta_nms";

constexpr int kMaxProblemsShown = 20;
// In place of a layer's index, for a section whose output cannot be read.
constexpr int kRefused = -1;
constexpr int kDetections = -2;

class CfgReader {
 public:
  explicit CfgReader(DarknetCfg& cfg) : cfg_(cfg), network_(cfg.graph.network) {}

  void ReadNet(CfgSection& section) {
    network_.input = {section.Integer("width"), section.Integer("height"),
                      section.Integer("channels", 3)};
    network_.input_scale = 1.0F / 255;
    network_.input.pad_value = 128;
    if (section.Integer("letter_box", 0) != 0) network_.input.fit = image::Fit::kLetterbox;
    section.Ignore(kNetTrainingKeys);
    section.RequireNeutral("time_steps", 1);
    section.RefuseUnreadKeys();
    const absl::StatusOr<Layer> input = InputLayer(network_.input);
    if (!input.ok() && section.problems().empty()) {
      section.Refuse("", std::string(input.status().message()));
    }
    network_.layers.push_back(input.value_or(Layer{}));
    cfg_.graph.layers.emplace_back();
    previous_ = input.ok() ? 0 : kRefused;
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
        {"yolo", &CfgReader::Yolo}};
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
      section.Refuse("", std::string(shape.status().message()));
      return kRefused;
    }
    layer.shape = *shape;
    layer.name = absl::StrCat(kind, outputs_.size());  // Darknet's own number for it.
    network_.layers.push_back(std::move(layer));
    cfg_.graph.layers.emplace_back();
    return static_cast<int>(network_.layers.size()) - 1;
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
    const bool batch_norm = section.Integer("batch_normalize", 0) != 0;
    const int index = Append(section, "conv", std::move(layer));
    cfg_.stored.push_back({index, batch_norm, section.Where()});
    return index;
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
    const int index = Append(section, "shortcut", std::move(layer));
    if (index != kRefused) {
      const Layer& added = network_.layers[index];
      cfg_.graph.layers[index] = {std::vector<float>(network_.Weights(added), 1),
                                  std::vector<float>(added.shape.channels, 0)};
    }
    return index;
  }

  int Dropout(CfgSection& section) {
    section.Ignore("probability dropblock dropblock_size_rel dropblock_size_abs");
    return previous_;
  }

  static std::vector<Anchor> ReadAnchors(CfgSection& section) {
    const std::vector<double> sides = section.Reals("anchors");
    const int count = section.Integer("num", 1);
    std::vector<int> mask(sides.size() / 2);
    std::iota(mask.begin(), mask.end(), 0);
    if (section.Has("mask")) mask = section.Integers("mask");
    if (sides.empty()) return {};
    if (std::ssize(sides) != 2 * count) {
      section.Refuse("anchors",
                     absl::StrCat(sides.size(), " numbers, but num=", count, " needs ", 2 * count));
      return {};
    }
    std::vector<Anchor> anchors;
    for (const int index : mask) {
      if (index < 0 || index >= count) {
        section.Refuse("mask", absl::StrCat("there is no anchor ", index));
        return {};
      }
      anchors.push_back({static_cast<int>(std::lround(sides[2 * index] * hls::kSubpixels)),
                         static_cast<int>(std::lround(sides[2 * index + 1] * hls::kSubpixels))});
    }
    return anchors;
  }

  int Yolo(CfgSection& section) {
    const int classes = section.Integer("classes", 20);
    const double xy_scale = std::clamp(section.Real("scale_x_y", 1), 0.0, 1000.0);
    const HeadOutput output{previous_, ReadAnchors(section),
                            static_cast<int>(std::lround(xy_scale * hls::kOne))};
    section.Ignore(kHeadTrainingKeys);
    section.RequireNeutral("new_coords", 0);
    if (section.Word("nms_kind", "default") != "default" && cfg_.notes.empty()) {
      cfg_.notes.push_back(absl::StrCat(section.Where("nms_kind"),
                                        ": nms_kind is not applied. Boxes are suppressed by plain "
                                        "IoU, which each request sets."));
    }
    if (!Usable(section, {previous_})) return kDetections;

    const int channels = network_.layers[previous_].shape.channels;
    const int64_t needed = std::ssize(output.anchors) * (hls::kFirstClass + classes);
    if (channels != needed) {
      section.Refuse("classes", absl::StrCat("with ", output.anchors.size(),
                                             " anchors this needs filters=", needed,
                                             " in the layer before, which has ", channels));
    } else if (!network_.labels.empty() && std::ssize(network_.labels) != classes) {
      section.Refuse("classes", absl::StrCat("an earlier head has ", network_.labels.size()));
    } else {
      for (int c = static_cast<int>(network_.labels.size()); c < classes; ++c) {
        network_.labels.push_back(absl::StrCat(c));
      }
      network_.head.outputs.push_back(output);
    }
    return kDetections;
  }

  DarknetCfg& cfg_;
  Network& network_;
  std::vector<int> outputs_;  // For each section after [net], the layer that holds its output.
  int previous_ = kRefused;
};

}  // namespace

absl::StatusOr<DarknetCfg> ReadDarknetCfg(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(std::vector<CfgSection> sections, CfgSection::ReadAll(path));
  if (sections.empty() || (sections[0].type() != "net" && sections[0].type() != "network")) {
    return Invalid(path.string(), ": a Darknet cfg starts with [net]");
  }
  DarknetCfg cfg{.path = path};
  CfgReader reader(cfg);
  std::vector<std::string> problems;
  for (CfgSection& section : sections) {
    &section == sections.data() ? reader.ReadNet(section) : reader.ReadLayer(section);
    problems.insert(problems.end(), section.problems().begin(), section.problems().end());
  }
  if (std::ssize(problems) > kMaxProblemsShown) {
    problems[kMaxProblemsShown] =
        absl::StrCat("and ", problems.size() - kMaxProblemsShown, " more");
    problems.resize(kMaxProblemsShown + 1);
  }
  if (!problems.empty()) return Invalid(absl::StrJoin(problems, "\n"));
  if (cfg.graph.network.head.outputs.empty()) {
    return Invalid(path.string(), ": it has no [yolo] section. The file may be incomplete.");
  }
  RETURN_IF_ERROR(About(path.string(), Validate(cfg.graph.network)));
  return cfg;
}

}  // namespace yolo::model
