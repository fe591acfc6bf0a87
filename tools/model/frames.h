// Taking image files through a model.
#ifndef YOLO_TOOLS_MODEL_FRAMES_H_
#define YOLO_TOOLS_MODEL_FRAMES_H_

#include <filesystem>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "image/frame.h"
#include "system/worker_pool.h"

namespace yolo::tools {

// A failure names the file.
absl::StatusOr<image::Frame> LoadFrame(const std::filesystem::path& path,
                                       const image::FrameFormat& format);

// Calls `body` with each image's index and frame, on the pool's workers, where it may run an
// engine. Shows a Progress of `doing`. Stops early if an image fails, and returns the first
// failure.
absl::Status ForEachFrame(const std::string& doing, std::span<const std::filesystem::path> images,
                          const image::FrameFormat& format, WorkerPool& pool,
                          absl::FunctionRef<void(int, image::Frame)> body);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_FRAMES_H_
