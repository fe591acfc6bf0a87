#include "model/import/darknet_heads.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"

namespace yolo::model {
namespace {

// Keys that steer only training.
constexpr char kTrainingKeys[] =
    "jitter resize random max ignore_thresh truth_thresh iou_thresh iou_thresh_kind iou_loss "
    "iou_normalizer obj_normalizer cls_normalizer delta_normalizer max_delta label_smooth_eps "
    "objectness_smooth focal_loss counters_per_class show_details beta_nms bias_match rescore "
    "object_scale noobject_scale class_scale coord_scale mask_scale absolute thresh classfix "
    "noloss";

std::vector<double> ReadAnchors(CfgSection& section) {
  const std::vector<double> sides = section.Reals("anchors");
  const int count = section.Integer("num", 1);
  std::vector<int> mask(sides.size() / 2);
  std::iota(mask.begin(), mask.end(), 0);
  if (section.type() == "yolo" && section.Has("mask")) mask = section.Integers("mask");
  if (sides.empty()) return {};
  if (std::ssize(sides) != 2 * int64_t{count}) {
    section.Refuse("anchors", absl::StrCat(sides.size(), " numbers, but num=", count, " needs ",
                                           2 * int64_t{count}));
    return {};
  }
  std::vector<double> used;
  for (const int index : mask) {
    if (index < 0 || index >= count) {
      section.Refuse("mask", absl::StrCat("there is no anchor ", index));
      return {};
    }
    used.insert(used.end(), {sides[2 * index], sides[2 * index + 1]});
  }
  return used;
}

}  // namespace

DarknetHead ReadHeadKeys(CfgSection& section, std::vector<std::string>& notes) {
  section.Ignore(kTrainingKeys);
  if (section.type() != "yolo" && section.type() != "region") {
    section.RequireNeutral("groups temperature", 1);
    section.RequireNeutral("spatial", 0);
    return {};
  }
  DarknetHead head{hls::HeadKind::kYolo, section.Integer("classes", 20), ReadAnchors(section)};
  if (section.type() == "region") {
    head.anchors_in_cells = true;
    if (section.Integer("softmax", 0) != 0) head.kind = hls::HeadKind::kRegion;
    section.RequireNeutral("coords", 4);
    section.RequireNeutral("background log sqrt", 0);
    return head;
  }
  head.xy_scale = std::clamp(section.Real("scale_x_y", 1), 0.0, 1000.0);
  section.RequireNeutral("new_coords", 0);
  if (section.Word("nms_kind", "default") != "default" && notes.empty()) {
    notes.push_back(absl::StrCat(section.Where("nms_kind"),
                                 ": nms_kind is not applied. Boxes are suppressed by plain IoU, "
                                 "which each request sets."));
  }
  return head;
}

void AttachHead(const DarknetHead& head, int layer, CfgSection& section, Network& network) {
  const Shape& shape = network.layers[layer].shape;
  const bool classifies = head.kind == hls::HeadKind::kClassifier;
  const int classes = classifies ? shape.channels : head.classes;
  const int64_t anchors = std::ssize(head.anchor_sides) / 2;
  const int64_t needed = anchors * (hls::FirstClass(head.kind) + int64_t{classes});
  if (classifies && shape.pixels() != 1) {
    return section.Refuse("", "it must follow an [avgpool] or a [connected] section");
  }
  if (!classifies && shape.channels != needed) {
    return section.Refuse("classes",
                          absl::StrCat("with ", anchors, " anchors this needs filters=", needed,
                                       " in the layer before, which has ", shape.channels));
  }
  if (!network.head.outputs.empty() &&
      (std::ssize(network.labels) != classes || network.head.kind != head.kind)) {
    return section.Refuse("classes", absl::StrCat("an earlier head is of another kind, or has ",
                                                  network.labels.size()));
  }
  HeadOutput output{.layers = {layer},
                    .xy_scale = static_cast<int>(std::lround(head.xy_scale * hls::kOne))};
  const auto pixels = [&](double side, int frame_length, int cells) {
    return std::clamp(head.anchors_in_cells ? side * frame_length / cells : side, 0.0, 1e6);
  };
  for (int i = 0; i < anchors; ++i) {
    output.anchors.push_back(
        Anchor::InPixels(pixels(head.anchor_sides[2 * i], network.input.width, shape.width),
                         pixels(head.anchor_sides[2 * i + 1], network.input.height, shape.height)));
  }
  // As `darknet classifier predict` does.
  if (classifies && network.input.fit == image::Fit::kStretch)
    network.input.fit = image::Fit::kLetterbox;
  network.NumberClasses(classes);
  network.head.kind = head.kind;
  network.head.outputs.push_back(std::move(output));
}

}  // namespace yolo::model
