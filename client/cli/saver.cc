#include "client/cli/saver.h"

#include <semaphore.h>
#include <unistd.h>

#include <cmath>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "client/formats/format.h"
#include "image/draw/boxes.h"
#include "image/draw/encode.h"
#include "system/cpu_limit.h"
#include "system/files.h"
#include "system/status.h"

namespace yolo::client {
namespace {

namespace fs = std::filesystem;

std::string Ending(const fs::path& name) {
  return absl::AsciiStrToLower(name.extension().string());
}
bool NamesJpeg(const fs::path& name) { return Ending(name) == ".jpg" || Ending(name) == ".jpeg"; }

fs::path PictureName(fs::path name) {
  return NamesJpeg(name) || Ending(name) == ".png" ? name : name.replace_extension(".png");
}
fs::path LabelsName(fs::path name) { return name.replace_extension(".txt"); }

absl::Status MakeFolder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) return absl::OkStatus();
  return absl::ErrnoToStatus(error.value(), "cannot make the folder " + folder.string());
}

image::LabelledBox ToLabelledBox(const v1::Detection& detection) {
  const v1::Box& box = detection.box();
  return {.area = {.left = static_cast<int>(box.x()),
                   .top = static_cast<int>(box.y()),
                   .right = static_cast<int>(std::ceil(box.x() + box.width())),
                   .bottom = static_cast<int>(std::ceil(box.y() + box.height()))},
          .caption = absl::StrFormat("%s %.0f%%", detection.label(), 100 * detection.score()),
          .class_id = detection.class_id()};
}

absl::StatusOr<std::string> Draw(std::string_view encoded, const v1::DetectResponse& reply,
                                 bool as_jpeg) {
  // A picture can take hundreds of megabytes, and more of them than cores would be no faster.
  // POSIX's semaphore, because GCC 12's std::counting_semaphore can miss a wake-up.
  static sem_t free_cores;
  [[maybe_unused]] static const int once = sem_init(&free_cores, 0, UsableCores());
  TEMP_FAILURE_RETRY(sem_wait(&free_cores));
  const absl::Cleanup release = [] { sem_post(&free_cores); };

  ASSIGN_OR_RETURN(
      image::Picture picture,
      image::DecodePicture(encoded, int64_t{reply.image_width()} * reply.image_height()));
  std::vector<image::LabelledBox> boxes;
  for (const v1::Detection& detection : reply.detections()) {
    boxes.push_back(ToLabelledBox(detection));
  }
  RETURN_IF_ERROR(image::DrawBoxes(boxes, picture));
  return as_jpeg ? image::EncodeJpeg(picture) : image::EncodePng(std::move(picture));
}

}  // namespace

absl::StatusOr<Saver> Saver::Create(Kind kind, const fs::path& folder,
                                    const std::vector<Input>& inputs) {
  RETURN_IF_ERROR(MakeFolder(folder));
  return Saver(kind,
               ChooseOutputPaths(inputs, folder, kind == Kind::kLabels ? LabelsName : PictureName));
}

absl::Status Saver::Save(size_t input, std::string_view encoded,
                         const v1::DetectResponse& reply) const {
  const fs::path& path = outputs_[input].path;
  ASSIGN_OR_RETURN(const std::string contents, kind_ == Kind::kLabels
                                                   ? YoloLines(reply, /*with_scores=*/false)
                                                   : Draw(encoded, reply, NamesJpeg(path)));
  RETURN_IF_ERROR(MakeFolder(path.parent_path()));
  return WriteFileAtomically(path, {contents});
}

}  // namespace yolo::client
