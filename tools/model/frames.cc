#include "tools/model/frames.h"

#include <latch>

#include "image/prepare.h"
#include "system/files.h"
#include "system/status.h"
#include "tools/model/progress.h"

namespace yolo::tools {

absl::StatusOr<image::Frame> LoadFrame(const std::filesystem::path& path,
                                       const image::FrameFormat& format) {
  constexpr uint64_t kMaxImageBytes = uint64_t{1} << 30;
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMaxImageBytes));
  auto frame = image::Prepare(bytes, format);
  RETURN_IF_ERROR(About(path.string(), frame.status()));
  return frame;
}

absl::Status ForEachFrame(const std::string& doing, std::span<const std::filesystem::path> images,
                          const image::FrameFormat& format, WorkerPool& pool,
                          absl::FunctionRef<void(int, image::Frame)> body) {
  const int count = static_cast<int>(images.size());
  Progress progress(doing, count);
  std::vector<absl::Status> statuses(count);
  std::atomic<int> next = 0;
  const auto working = std::make_shared<std::latch>(pool.size());
  for (int worker = 0; worker < pool.size(); ++worker) {
    pool.Post([&, working] {
      for (int i = next++; i < count; i = next++) {
        absl::StatusOr<image::Frame> frame = LoadFrame(images[i], format);
        statuses[i] = frame.status();
        frame.ok() ? body(i, *std::move(frame)) : next.store(count);
        progress.Advance();
      }
      working->count_down();
    });
  }
  working->wait();
  for (const absl::Status& status : statuses) RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

}  // namespace yolo::tools
