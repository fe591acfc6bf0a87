// `yolo-model inspect`: what a .yolo file holds.
#ifndef YOLO_TOOLS_MODEL_INSPECT_H_
#define YOLO_TOOLS_MODEL_INSPECT_H_

#include <array>
#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "model/network.h"

namespace yolo::tools {

struct InspectOptions {
  std::filesystem::path model;
  std::string board;  // To estimate cycles for, if any.
  int batch = 1;
  bool json = false;
};

// Prints to stdout.
absl::Status Inspect(const InspectOptions& options);

// "416x416 RGB, fit letterbox, padded with 128, mean 0, std 255"
std::string DescribeInput(const model::Network& network);
// "yolov8, 80 classes"
std::string DescribeHead(const model::Network& network);
// Of a column of the layers' names.
int NameWidth(const model::Network& network);

// As flags and JSON spell them, in the order of image::Fit.
inline constexpr std::array kFitNames = {"stretch", "letterbox", "top-left", "crop", "inner-crop"};
std::string FitName(image::Fit fit);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_INSPECT_H_
